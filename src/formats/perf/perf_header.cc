#include "formats/perf/perf_header.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "formats/perf/linux_calls.h"
#include "unwind/architecture.h"

namespace tracelode::perf {
namespace {

struct Section {
  uint64_t offset = 0;
  uint64_t size = 0;
};

std::optional<EventRole> RoleOfTracepoint(std::string_view name) {
  if (name == "raw_syscalls:sys_enter") return EventRole::kCallEntry;
  if (name == "raw_syscalls:sys_exit") return EventRole::kCallReturn;
  const bool is_entry = TakePrefix(name, "syscalls:sys_enter_");
  if (!is_entry && !TakePrefix(name, "syscalls:sys_exit_")) return std::nullopt;
  name = name.substr(0, name.find_first_of(":/"));
  if (std::none_of(kVmCalls.begin(), kVmCalls.end(),
                   [&](const NamedCall& call) { return call.name == name; }))
    return std::nullopt;
  return is_entry ? EventRole::kCallEntry : EventRole::kCallReturn;
}

std::string TakeString(ByteReader& reader) {
  const std::string_view padded = AsText(reader.Take(reader.U32()));
  return NarrowToUtf8(AsBytes(padded.substr(0, padded.find('\0'))));
}

}  // namespace

PerfHeader::PerfHeader(const Input& input) {
  constexpr size_t kPipeHeaderSize = 16;
  constexpr size_t kFileHeaderSize = 104;
  constexpr uint64_t kLargestSection = uint64_t{64} << 20;
  const ByteSource& file = *input.source;
  const auto read = [&](const Section& section) {
    return file.Read(section.offset, std::min(section.size, kLargestSection));
  };
  const std::vector<uint8_t> header = file.Read(0, kFileHeaderSize);
  data_begin_ = kPipeHeaderSize;
  data_end_ = file.size();
  if (LoadOrZero<uint64_t>(header, 8) == kPipeHeaderSize) return;

  const auto entry_size = LoadOrZero<uint64_t>(header, 16);
  const std::vector<uint8_t> entries = read(LoadOrZero<Section>(header, 24));
  if (header.size() < kFileHeaderSize || entry_size <= sizeof(Section) ||
      entries.size() < entry_size) {
    throw Error(
        fmt::format("{} is a perf.data file whose header is cut off or damaged", input.name));
  }
  uint64_t id_budget = kLargestSection;
  for (ByteReader reader(entries); reader.remaining() >= entry_size;) {
    const Bytes attributes = reader.Take(entry_size - sizeof(Section));
    auto ids = reader.Read<Section>();
    ids.size = std::min(ids.size, id_budget);
    id_budget -= ids.size;
    AddEvent(attributes, read(ids));
  }

  // perf fills in the size when it ends, and writes the features after the data then.
  const auto data = LoadOrZero<Section>(header, 40);
  data_begin_ = std::min(data.offset, file.size());
  is_cut_ = data.size == 0 || data.size > file.size() - data_begin_;
  if (is_cut_) return;
  data_end_ = data_begin_ + data.size;
  const auto features = LoadOrZero<uint64_t>(header, 72);
  for (uint64_t feature = 0, position = data_end_; feature < 64; ++feature) {
    if ((features >> feature & 1) == 0) continue;
    const auto section = LoadOrZero<Section>(file.Read(position, sizeof(Section)), 0);
    position += sizeof(Section);
    is_cut_ |= position > file.size() || section.offset + section.size > file.size();
    AddFeature(feature, read(section));
  }
}

void PerfHeader::AddToolRecord(Bytes record) {
  enum Type : uint32_t { kAttributes = 64, kBuildId = 67, kFeature = 80 };
  const uint32_t type = LoadOrZero<RecordHeader>(record, 0).type;
  const Bytes body = SliceOf(record, sizeof(RecordHeader));
  if (type == kAttributes) {
    const auto size = LoadOrZero<uint32_t>(body, 4);
    AddEvent(SliceOf(body, 0, size), SliceOf(body, size));
  }
  if (type == kBuildId) AddBuildId(record);
  if (type == kFeature) AddFeature(LoadOrZero<uint64_t>(body, 0), SliceOf(body, 8));
}

const EventLayout* PerfHeader::EventOf(Bytes record) const {
  if (events_.empty()) return nullptr;
  if (events_.size() == 1) return &events_.front();
  // All events of a file have their id in the same place.
  const auto known = event_by_id_.find(events_.front().OriginOf(record).event_id);
  if (known != event_by_id_.end()) return &events_[known->second];
  const auto by_last_word = event_by_id_.find(LoadOrZero<uint64_t>(record, record.size() - 8));
  return &events_[by_last_word == event_by_id_.end() ? 0 : by_last_word->second];
}

const EventLayout* PerfHeader::EventWithId(uint64_t id) const {
  const auto known = event_by_id_.find(id);
  return known == event_by_id_.end() ? nullptr : &events_[known->second];
}

std::string PerfHeader::BuildIdOf(const std::string& path) const {
  const auto known = build_ids_.find(path);
  return known == build_ids_.end() ? "" : known->second;
}

void PerfHeader::Describe(Recording& recording, uint64_t origin) const {
  recording.host = host_;
  recording.system = release_.empty() ? "" : "Linux " + release_;
  recording.cpu_count = cpu_count_;
  if (wall_clock_ == 0) return;
  recording.start = WallTime::OfUnixNanoseconds(wall_clock_ - event_clock_ + origin);
}

void PerfHeader::AddEvent(Bytes attributes, Bytes ids) {
  for (ByteReader reader(ids); reader.remaining() >= sizeof(uint64_t);) {
    event_by_id_[reader.U64()] = events_.size();
  }
  EventLayout layout(attributes);
  // A second way to measure time would count it twice. Each kind of core has its own cycles.
  if (layout.role() == EventRole::kTime && !first_timer_) {
    first_timer_ = layout;
  } else if (layout.role() == EventRole::kTime && !layout.IsPartnerOf(*first_timer_)) {
    layout.set_role(EventRole::kOther);
  }
  if (layout.role() != EventRole::kTime)
    layout.set_counted_as(fmt::format("event-{}", events_.size() + 1));
  events_.push_back(layout);
}

void PerfHeader::AddFeature(uint64_t feature, Bytes content) {
  enum Feature : uint64_t {
    kBuildIds = 2,
    kHost = 3,
    kRelease = 4,
    kMachine = 6,
    kCpus = 7,
    kEventNames = 12,
    kFolderFormat = 24,
    kClocks = 29,
  };
  ByteReader reader(content);
  if (feature == kHost) host_ = TakeString(reader);
  if (feature == kRelease) release_ = TakeString(reader);
  if (feature == kMachine) {
    const bool is_foreign = TakeString(reader) != unwind::kMachineName;
    for (EventLayout& event : events_) event.set_is_foreign(is_foreign);
  }
  if (feature == kCpus) cpu_count_ = LoadOrZero<uint32_t>(content, 4);
  if (feature == kEventNames) NameEvents(reader);
  if (feature == kFolderFormat) has_parts_ = LoadOrZero<uint64_t>(content, 0) != 0;
  if (feature == kClocks) {
    wall_clock_ = LoadOrZero<uint64_t>(content, 8);
    event_clock_ = LoadOrZero<uint64_t>(content, 16);
  }
  while (feature == kBuildIds && !reader.empty()) {
    const size_t size = LoadOrZero<RecordHeader>(reader.rest(), 0).size;
    AddBuildId(reader.Take(std::max(size, sizeof(RecordHeader))));
  }
}

void PerfHeader::AddBuildId(Bytes record) {
  constexpr size_t kLongestId = 20;
  constexpr uint16_t kHasSize = 1 << 15;
  ByteReader reader(record);
  const bool has_size = (reader.Read<RecordHeader>().misc & kHasSize) != 0;
  reader.Skip(4);  // The process.
  const Bytes id = reader.Take(kLongestId);
  const size_t size = LoadOrZero<uint8_t>(reader.Take(4), 0);
  const std::string path(reader.CString());
  if (reader.ok()) build_ids_[path] = HexOf(SliceOf(id, 0, has_size ? size : kLongestId));
}

void PerfHeader::NameEvents(ByteReader& reader) {
  const size_t count = std::min<size_t>(reader.U32(), events_.size());
  const uint32_t attributes_size = reader.U32();
  for (size_t i = 0; i < count && reader.ok(); ++i) {
    reader.Skip(attributes_size);
    const uint64_t id_count = reader.U32();
    const std::string name = TakeString(reader);
    reader.Skip(id_count * sizeof(uint64_t));
    EventLayout& event = events_[i];
    if (name == "sched:sched_switch") event.set_role(EventRole::kSwitchStack);
    if (const std::optional<EventRole> role = RoleOfTracepoint(name)) event.set_role(*role);
    // Events of one name would be summed, though they may count the same thing twice.
    const bool is_taken =
        std::any_of(events_.begin(), events_.end(),
                    [&](const EventLayout& other) { return other.counted_as() == name; });
    if (event.role() != EventRole::kTime && !name.empty() && !is_taken) event.set_counted_as(name);
  }
}

}  // namespace tracelode::perf
