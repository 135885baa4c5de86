#include "formats/perfetto/user_timing.h"

#include <utility>

namespace tracelode::perfetto {

void UserTimingSequence::Intern(const Message& interned) {
  enum Field : uint32_t { kId = 1, kCategories = 1, kEventNames = 2, kName = 2 };
  for (const Message& category : interned.Parts(kCategories)) {
    if (category.Text(kName) != "blink.user_timing") other_categories_.insert(category.Number(kId));
  }
  for (const Message& name : interned.Parts(kEventNames))
    names_[name.Number(kId)] = name.Text(kName);
}

std::optional<UserTiming> UserTimingSequence::Read(const Message& packet, TimeNs time) {
  enum PacketField : uint32_t { kTrackEvent = 11, kTrackDescriptor = 60 };
  enum EventField : uint32_t {
    kCategoryId = 3,
    kType = 9,
    kNameId = 10,
    kTrack = 11,
    kCategory = 22,
    kName = 23
  };
  enum Type : uint64_t { kBegin = 1, kEnd = 2, kInstant = 3 };
  if (packet.Has(kTrackDescriptor) && tid_ == kUnknownOsId) {
    enum DescriptorField : uint32_t { kPid = 1, kTid = 2, kThread = 4 };
    const Message thread = packet.Part(kTrackDescriptor).Part(kThread);
    if (thread.Has(kPid)) pid_ = static_cast<int32_t>(thread.Number(kPid));
    if (thread.Has(kTid)) tid_ = static_cast<OsId>(thread.Number(kTid));
  }
  if (!packet.Has(kTrackEvent)) return std::nullopt;

  const Message event = packet.Part(kTrackEvent);
  if (other_categories_.contains(event.Number(kCategoryId)) ||
      (event.Has(kCategory) && event.Text(kCategory) != "blink.user_timing")) {
    return std::nullopt;
  }
  UserTiming timing = {{time, time}, tid_, std::string(event.Text(kName)), pid_};
  if (const auto name = names_.find(event.Number(kNameId)); name != names_.end()) {
    timing.name = name->second;
  }
  // The browser's own marks, such as navigationStart, have no type.
  if (event.Number(kType) == kInstant) return timing;
  if (event.Number(kType) == kBegin) begun_[event.Number(kTrack)].push_back(std::move(timing));

  const auto open = begun_.find(event.Number(kTrack));
  if (event.Number(kType) != kEnd || open == begun_.end()) return std::nullopt;
  UserTiming measure = std::move(open.value().back());
  measure.time.end = time;
  open.value().pop_back();
  if (open->second.empty()) begun_.erase(open);
  return measure;
}

}  // namespace tracelode::perfetto
