// The messages are those of Perfetto's track_event.proto and debug_annotation.proto.
#include "formats/perfetto/track_events.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text/utf8.h"
#include "trace/engines/event_names.h"

namespace tracelode::perfetto {
namespace {

enum TrackEventField : uint32_t {
  kEventCategoryId = 3,
  kEventAnnotations = 4,
  kLegacyEvent = 6,
  kEventType = 9,
  kEventNameId = 10,
  kEventTrack = 11,
  kEventCategory = 22,
  kEventName = 23
};

enum class EventPhase : uint64_t { kOther, kBegin, kEnd, kInstant };

// Older macros give a letter and an id in place of a type and a track.
std::pair<EventPhase, uint64_t> PhaseAndTrackOf(const Message& event) {
  enum Field : uint32_t { kPhase = 2, kId = 6, kLocalId = 10, kGlobalId = 11 };
  if (event.Has(kEventType) && event.Number(kEventType) != 0)
    return {static_cast<EventPhase>(event.Number(kEventType)), event.Number(kEventTrack)};
  const Message legacy = event.Part(kLegacyEvent);
  const uint64_t track = ~(legacy.Number(kId) ^ legacy.Number(kLocalId) ^ legacy.Number(kGlobalId));
  switch (legacy.Number(kPhase)) {
    case 'b':
      return {EventPhase::kBegin, track};
    case 'e':
      return {EventPhase::kEnd, track};
    case 'R':
      return {EventPhase::kInstant, track};
    default:
      return {EventPhase::kOther, track};
  }
}

// V8 wraps each call from Blink, and splits its compilers and collectors into many phases.
bool RepeatsOuterSlice(std::string_view name, SliceCategory category, SliceCategory outer) {
  return category == outer && (IsLabel(category) || name.starts_with("v8."));
}

}  // namespace

std::string_view TrackEvent::Text(std::string_view key) const {
  for (const Field& field : fields) {
    if (const auto* text = std::get_if<std::string>(&field.value); text && field.key == key)
      return *text;
  }
  return {};
}

MarkerEvent TrackEvent::AsMarker(ThreadIndex thread, StringPool& strings) const {
  MarkerEvent marker = {
      .thread = thread,
      .provider =
          strings.Intern(category == SliceCategory::kNone ? kUserTimingProvider : kChromiumEvents),
      .name = strings.Intern(NarrowToUtf8(AsBytes(name))),
      .category = category};
  for (const Field& field : fields) {
    if (const auto* text = std::get_if<std::string>(&field.value)) {
      marker.fields.push_back({strings.Intern(field.key), strings.Intern(*text)});
    } else {
      marker.fields.push_back({strings.Intern(field.key), std::get<int64_t>(field.value)});
    }
  }
  return marker;
}

void TrackEventSequence::Intern(const Message& interned) {
  enum Table : uint32_t { kCategories = 1, kEventNames = 2, kAnnotationNames = 3 };
  enum Field : uint32_t { kId = 1, kName = 2 };
  for (const Message& category : interned.Parts(kCategories)) {
    if (IsUserTimingCategory(category.Text(kName)))
      user_timing_categories_.insert(category.Number(kId));
  }
  for (const Message& name : interned.Parts(kEventNames)) {
    names_[name.Number(kId)] = {std::string(name.Text(kName)),
                                CategoryOfChromiumEvent(name.Text(kName))};
  }
  for (const Message& key : interned.Parts(kAnnotationNames))
    field_keys_[key.Number(kId)] = KeptFieldKey(key.Text(kName));
}

void TrackEventSequence::ForgetInterned() {
  user_timing_categories_.clear();
  names_.clear();
  field_keys_.clear();
}

void TrackEventSequence::ReadDescriptor(const Message& track, std::vector<ThreadName>& names) {
  enum Field : uint32_t { kThread = 4, kPid = 1, kTid = 2, kThreadName = 5 };
  const Message thread = track.Part(kThread);
  if (!thread.Has(kTid)) return;
  const auto tid = static_cast<OsId>(thread.Number(kTid));
  if (thread.Has(kThreadName)) names.push_back({tid, NarrowToUtf8(thread.BytesOf(kThreadName))});
  // A sequence describes its own thread first.
  if (tid_ != kUnknownOsId) return;
  tid_ = tid;
  if (thread.Has(kPid)) pid_ = static_cast<int32_t>(thread.Number(kPid));
}

void TrackEventSequence::Read(const Message& event, TimeNs time,
                              std::vector<TrackEvent>& finished) {
  const auto [phase, track] = PhaseAndTrackOf(event);
  if (phase == EventPhase::kBegin) {
    std::vector<OpenEvent>& open = open_[track];
    const SliceCategory outer = open.empty() ? SliceCategory::kNone : open.back().innermost;
    TrackEvent begun = Describe(event, time, outer);
    // The stages of a frame have the names of a thread's slices, such as Commit.
    if (track != 0 && NestsOnThread(begun.category)) begun = {};
    const SliceCategory innermost = begun.name.empty() ? outer : begun.category;
    open.push_back({std::move(begun), innermost});
  } else if (phase == EventPhase::kEnd) {
    const auto open = open_.find(track);
    if (open == open_.end() || open->second.empty()) return;
    TrackEvent ended = std::move(open.value().back().event);
    open.value().pop_back();
    if (track != 0 && open->second.empty()) open_.erase(open);
    ended.time.end = time;
    if (!ended.name.empty()) finished.push_back(std::move(ended));
  } else if (phase == EventPhase::kInstant) {
    TrackEvent instant = Describe(event, time, SliceCategory::kNone);
    // The browser's own marks, such as navigationStart, have no type, and the console's instants
    // are its messages.
    const bool is_mark =
        event.Number(kEventType) != 0 && !instant.name.starts_with("ConsoleMessage::");
    const bool is_kept =
        instant.category == SliceCategory::kNone ? is_mark : !NestsOnThread(instant.category);
    if (is_kept && !instant.name.empty()) finished.push_back(std::move(instant));
  }
}

void TrackEventSequence::CloseOpenSlices(TimeNs time, std::vector<TrackEvent>& finished) {
  for (auto& [track, events] : std::exchange(open_, {})) {
    for (OpenEvent open : events) {
      if (open.event.category == SliceCategory::kNone || open.event.time.begin >= time) continue;
      open.event.time.end = time;
      finished.push_back(std::move(open.event));
    }
  }
}

bool TrackEventSequence::IsUserTiming(const Message& event) const {
  return user_timing_categories_.contains(event.Number(kEventCategoryId)) ||
         IsUserTimingCategory(event.Text(kEventCategory));
}

TrackEvent TrackEventSequence::Describe(const Message& event, TimeNs time,
                                        SliceCategory outer) const {
  const auto interned = names_.find(event.Number(kEventNameId));
  const std::string_view name =
      interned == names_.end() ? event.Text(kEventName) : interned->second.text;
  TrackEvent described = {.time = {time, time}, .pid = pid_, .tid = tid_};
  if (!IsUserTiming(event)) {
    const SliceCategory category =
        interned == names_.end() ? CategoryOfChromiumEvent(name) : interned->second.category;
    if (category == SliceCategory::kNone || RepeatsOuterSlice(name, category, outer)) return {};
    described.category = category;
    if (!IsLabel(category)) {
      for (const Message& annotation : event.Parts(kEventAnnotations))
        ReadFields(annotation, 0, described);
    }
  }
  const bool is_request = described.category == SliceCategory::kRequest && name == "ResourceLoad";
  described.name = is_request ? kRequestSlice : name;
  return described;
}

// Blink puts an event's details into one dictionary.
void TrackEventSequence::ReadFields(const Message& annotation, int depth, TrackEvent& event) const {
  enum Field : uint32_t {
    kKeyId = 1,
    kUnsigned = 3,
    kSigned = 4,
    kString = 6,
    kKey = 10,
    kEntries = 11
  };
  if (depth == 0) {
    for (const Message& entry : annotation.Parts(kEntries)) ReadFields(entry, 1, event);
  }
  const auto interned = field_keys_.find(annotation.Number(kKeyId));
  const std::string_view key =
      interned == field_keys_.end() ? KeptFieldKey(annotation.Text(kKey)) : interned->second;
  if (key.empty()) return;
  if (!annotation.Text(kString).empty())
    event.fields.push_back({key, AsFieldText(annotation.Text(kString))});
  for (const uint32_t type : {kUnsigned, kSigned}) {
    if (annotation.Has(type))
      event.fields.push_back({key, static_cast<int64_t>(annotation.Number(type))});
  }
}

}  // namespace tracelode::perfetto
