// The messages are those of Perfetto's track_event.proto and track_descriptor.proto.
#include "formats/perfetto/file_events.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/text/utf8.h"
#include "formats/perfetto/packet_fields.h"

namespace tracelode::perfetto {
namespace {

using trace_events::TraceEvent;

// Older macros give a letter, an id and a duration in place of a type and a track.
void ReadLegacyEvent(const Message& legacy, TraceEvent& read) {
  enum Field : uint32_t {
    kPhase = 2,
    kDuration = 3,
    kId = 6,
    kLocalId = 10,
    kGlobalId = 11,
    kPid = 18,
    kTid = 19
  };
  read.phase = static_cast<char>(legacy.Number(kPhase));
  if (legacy.Has(kDuration)) read.duration = TimeSince(0, legacy.Number(kDuration) * 1000);
  if (legacy.Has(kPid)) read.pid = static_cast<int32_t>(legacy.Number(kPid));
  if (legacy.Has(kTid)) read.tid = static_cast<int32_t>(legacy.Number(kTid));
  read.id = legacy.Number(kId) ^ legacy.Number(kLocalId) ^ legacy.Number(kGlobalId);
  read.track =
      Hash()(std::tuple(legacy.Has(kGlobalId) ? kUnknownOsId : read.pid, read.id, read.categories));
}

}  // namespace

FileEvents::FileEvents(SnapshotImport& import) : import_(import), events_(import) {
  FollowArgs(args_pattern_, args_, import.trace().strings);
}

void FileEvents::Read(const Message& packet, uint64_t timestamp) {
  enum Table : uint32_t { kCategories = 1, kEventNames = 2 };
  enum Field : uint32_t { kEventDefaults = 11, kDefaultTrack = 11, kReferenceTime = 6 };
  Sequence& sequence = sequences_[packet.Number(kPacketSequence)];
  if (ClearsState(packet)) sequence = {};
  for (const Message& interned : packet.Parts(kInterned)) {
    InternTexts(interned, kCategories, sequence.categories);
    InternTexts(interned, kEventNames, sequence.names);
    sequence.annotations.Intern(interned);
  }
  if (const Message defaults = packet.Part(kDefaults).Part(kEventDefaults);
      defaults.Has(kDefaultTrack))
    sequence.default_track = defaults.Number(kDefaultTrack);
  if (packet.Has(kProcessDescriptor)) ReadProcess(packet.Part(kProcessDescriptor));
  if (packet.Has(kThreadDescriptor)) {
    sequence.thread = ReadThread(packet.Part(kThreadDescriptor));
    sequence.microseconds = packet.Part(kThreadDescriptor).Number(kReferenceTime);
  }
  if (packet.Has(kTrackDescriptor)) {
    ReadTrack(packet.Part(kTrackDescriptor));
    // A sequence describes its own thread first.
    if (sequence.thread.tid == kUnknownOsId)
      sequence.thread = OwnerOf(packet.Part(kTrackDescriptor).Number(1));
  }
  if (packet.Has(kTrackEvent)) ReadEvent(packet.Part(kTrackEvent), timestamp, sequence);
}

FileEvents::Owner FileEvents::ReadProcess(const Message& process) {
  enum Field : uint32_t { kPid = 1, kName = 6 };
  const Owner owner = {static_cast<int32_t>(process.Number(kPid))};
  if (process.Has(kName)) import_.NameProcess(owner.pid, NarrowToUtf8(process.BytesOf(kName)));
  return owner;
}

FileEvents::Owner FileEvents::ReadThread(const Message& thread) {
  enum Field : uint32_t { kPid = 1, kTid = 2, kName = 5 };
  const Owner owner = {static_cast<int32_t>(thread.Number(kPid)),
                       static_cast<OsId>(thread.Number(kTid))};
  if (thread.Has(kName))
    import_.NameThread(owner.pid, owner.tid, NarrowToUtf8(thread.BytesOf(kName)));
  return owner;
}

void FileEvents::ReadTrack(const Message& descriptor) {
  enum Field : uint32_t {
    kUuid = 1,
    kName = 2,
    kProcess = 3,
    kThread = 4,
    kParent = 5,
    kCounter = 8,
    kStaticName = 10
  };
  enum CounterField : uint32_t { kUnit = 3, kMultiplier = 4, kIsIncremental = 5 };
  constexpr uint64_t kBytesUnit = 3;
  Track& track = tracks_[descriptor.Number(kUuid)];
  track.name = descriptor.Text(descriptor.Has(kName) ? kName : kStaticName);
  track.parent = descriptor.Number(kParent);
  if (descriptor.Has(kProcess)) track.owner = ReadProcess(descriptor.Part(kProcess));
  if (descriptor.Has(kThread)) track.owner = ReadThread(descriptor.Part(kThread));
  const Message counter = descriptor.Part(kCounter);
  track.is_bytes = counter.Number(kUnit) == kBytesUnit;
  track.is_incremental = counter.Number(kIsIncremental) != 0;
  track.unit = static_cast<double>(std::max<uint64_t>(counter.Number(kMultiplier), 1));
  track.level = 0;
}

void FileEvents::ReadEvent(const Message& event, uint64_t timestamp, Sequence& sequence) {
  enum Field : uint32_t {
    kDelta = 1,
    kCategoryId = 3,
    kAnnotations = 4,
    kLegacy = 6,
    kType = 9,
    kNameId = 10,
    kTrack = 11,
    kAbsoluteTime = 16,
    kCategory = 22,
    kName = 23
  };
  enum Type : uint64_t { kBegin = 1, kEnd = 2, kInstant = 3, kCount = 4 };
  if (event.Has(kDelta)) timestamp = (sequence.microseconds += event.Number(kDelta)) * 1000;
  if (event.Has(kAbsoluteTime)) timestamp = event.Number(kAbsoluteTime) * 1000;

  const std::optional<uint64_t> uuid =
      event.Has(kTrack) ? event.Number(kTrack) : sequence.default_track;
  const Owner writer = sequence.default_track ? OwnerOf(*sequence.default_track) : sequence.thread;
  Owner owner = uuid ? OwnerOf(*uuid) : writer;
  if (owner.pid == kUnknownOsId || (owner.tid == kUnknownOsId && owner.pid == writer.pid))
    owner = writer;
  const auto track = uuid ? tracks_.find(*uuid) : tracks_.end();
  const bool is_on_thread =
      !uuid || (track != tracks_.end() && track->second.owner.tid != kUnknownOsId);

  const Message legacy = event.Part(kLegacy);
  const uint64_t name_id = event.Has(kNameId) ? event.Number(kNameId) : legacy.Number(1);
  TraceEvent read = {
      .name = event.Has(kName) ? event.Text(kName) : InternedText(sequence.names, name_id),
      .categories = event.Has(kCategory)
                        ? event.Text(kCategory)
                        : InternedText(sequence.categories, event.Number(kCategoryId)),
      .pid = owner.pid,
      .tid = owner.tid,
      .timestamp = timestamp,
      .track = uuid.value_or(0)};
  constexpr std::array<uint32_t, 4> kFlowFields = {36, 42, 47, 48};
  if (import_.is_alone() &&
      std::any_of(kFlowFields.begin(), kFlowFields.end(), std::bind_front(&Message::Has, &event)))
    import_.trace().problems.Add(kUnreadData, 1, "flow events");
  args_.Clear();
  for (const Message& annotation : event.Parts(kAnnotations))
    sequence.annotations.Follow(annotation, args_pattern_);
  switch (event.Number(kType)) {
    case kBegin:
      read.phase = is_on_thread ? 'B' : 'b';
      break;
    case kEnd:
      read.phase = is_on_thread ? 'E' : 'e';
      break;
    case kInstant:
      read.phase = 'I';
      break;
    case kCount:
      if (track != tracks_.end()) ReadCount(event, track->second, read);
      break;
    default:
      ReadLegacyEvent(legacy, read);
  }
  events_.Add(read, args_);
}

void FileEvents::ReadCount(const Message& event, Track& track, TraceEvent& read) {
  enum Field : uint32_t { kValue = 30, kRealValue = 44 };
  const double value = event.Has(kRealValue)
                           ? std::bit_cast<double>(event.Number(kRealValue))
                           : static_cast<double>(static_cast<int64_t>(event.Number(kValue)));
  const double level = (track.is_incremental ? track.level : 0) + value * track.unit;
  if (std::isfinite(level)) track.level = level;
  read.phase = 'C';
  read.name = track.name;
  args_.fields = {
      {import_.trace().strings.Intern(track.is_bytes ? "bytes" : "value"), track.level}};
}

FileEvents::Owner FileEvents::OwnerOf(uint64_t track) const {
  constexpr int kMostAncestors = 32;
  for (int step = 0; step < kMostAncestors; ++step) {
    const auto found = tracks_.find(track);
    if (found == tracks_.end()) break;
    if (found->second.owner.pid != kUnknownOsId) return found->second.owner;
    track = found->second.parent;
  }
  return {};
}

}  // namespace tracelode::perfetto
