#include "formats/perfetto/packet_reader.h"

#include <array>
#include <utility>

#include "base/containers/search.h"

namespace tracelode::perfetto {
namespace {

enum PacketField : uint32_t {
  kClockSnapshot = 6,
  kTimestamp = 8,
  kTrackEvent = 11,
  kInterned = 12,
  kSequenceFlags = 13,
  kFollowsLoss = 42,
  kClock = 58,
  kDefaults = 59,
  kTrackDescriptor = 60,
  kIsFirst = 87,
};

}  // namespace

PacketReader::PacketReader(ClockOrigins origins, std::shared_ptr<LiveCodeResolver> names)
    : origin_(origins.monotonic), names_(std::move(names)) {
  clocks_.AddSnapshot(std::to_array<ClockTimestamp>(
      {{ClockId::kMonotonic, origins.monotonic}, {ClockId::kBoot, origins.boot}}));
}

void PacketReader::Read(uint32_t sequence_id, Bytes bytes) {
  constexpr uint64_t kStateCleared = 1;
  const Message packet(bytes);
  Sequence& sequence = sequences_[sequence_id];
  if (!packet.is_sound() || (packet.Number(kFollowsLoss) != 0 && !packet.Has(kIsFirst))) {
    ++losses_;
    sequence.heap.NoteLoss();
    sequence.events.ForgetOpenEvents();
  }
  if (!packet.is_sound()) return;

  if ((packet.Number(kSequenceFlags) & kStateCleared) != 0) {
    sequence.code = {};
    sequence.events.ForgetInterned();
    sequence.heap.ForgetInterned();
  }
  for (const Message& defaults : packet.Parts(kDefaults)) {
    if (defaults.Has(kClock))
      sequence.default_clock = static_cast<ClockId>(defaults.Number(kClock));
  }
  if (packet.Has(kClockSnapshot)) ReadClocks(packet.Part(kClockSnapshot), sequence);
  for (const Message& interned : packet.Parts(kInterned)) {
    sequence.code.Intern(interned);
    sequence.events.Intern(interned);
    sequence.heap.Intern(interned);
  }

  const TimeNs time = TimeOf(packet, sequence);
  if (packet.Has(kTrackEvent)) return sequence.events.Read(packet.Part(kTrackEvent), time, events_);
  if (packet.Has(kTrackDescriptor))
    sequence.events.ReadDescriptor(packet.Part(kTrackDescriptor), thread_names_);
  if (names_) losses_ += sequence.code.Read(packet, time, *names_, moves_) ? 0 : 1;
  if (std::optional<OutsideCode> code = names_ ? std::nullopt : sequence.code.OutsideIn(packet)) {
    code->timestamp = origin_ + time;
    outside_code_.push_back(std::move(*code));
  }
  if (std::optional<IsolateTag> tag = sequence.code.TakeIsolateTag(packet)) {
    isolate_tags_.push_back(std::move(*tag));
  }
  if (std::optional<NativeSnapshot> snapshot = sequence.heap.Read(packet, time)) {
    snapshots_.push_back(std::move(*snapshot));
  }
  ReadMemoryTotals(packet, time, readings_);
}

void PacketReader::CloseOpenSlices(TimeNs time) {
  for (auto& [id, sequence] : sequences_) sequence.events.CloseOpenSlices(time, events_);
}

std::vector<NativeSnapshot> PacketReader::TakeOpenSnapshots() {
  std::vector<NativeSnapshot> snapshots;
  for (auto& [id, sequence] : sequences_) {
    if (std::optional<NativeSnapshot> open = sequence.heap.TakeOpen())
      snapshots.push_back(std::move(*open));
  }
  return snapshots;
}

void PacketReader::ReadClocks(const Message& snapshot, Sequence& sequence) {
  enum Field : uint32_t { kClocks = 1, kPrimaryClock = 2 };
  enum ClockField : uint32_t { kId = 1, kValue = 2, kIsIncremental = 3, kUnit = 4 };
  std::optional<IncrementalClock> incremental;
  std::vector<ClockTimestamp> absolute;
  for (const Message& clock : snapshot.Parts(kClocks)) {
    const auto id = static_cast<ClockId>(clock.Number(kId));
    const uint64_t unit_ns = std::max<uint64_t>(clock.Number(kUnit), 1);
    if (clock.Number(kIsIncremental) != 0) {
      incremental = {id, unit_ns};
    } else {
      absolute.push_back({id, clock.Number(kValue) * unit_ns});
    }
  }
  if (snapshot.Has(kPrimaryClock))
    primary_clock_ = static_cast<ClockId>(snapshot.Number(kPrimaryClock));
  if (!incremental) return clocks_.AddSnapshot(absolute);
  if (!absolute.empty()) incremental->latest = absolute.front();
  sequence.incremental = incremental;
}

TimeNs PacketReader::TimeOf(const Message& packet, Sequence& sequence) const {
  ClockTimestamp timestamp = {packet.Has(kClock) ? static_cast<ClockId>(packet.Number(kClock))
                                                 : sequence.default_clock.value_or(primary_clock_),
                              packet.Number(kTimestamp)};
  if (std::optional<IncrementalClock>& clock = sequence.incremental;
      clock && timestamp.clock == clock->id) {
    clock->latest.nanoseconds += timestamp.nanoseconds * clock->unit_ns;
    timestamp = clock->latest;
  }
  return TimeSince(origin_, clocks_.ToMonotonic(timestamp).value_or(timestamp.nanoseconds));
}

void PacketReader::ApplyMoves() {
  SortBy(moves_, &CodeMove::time);
  for (const CodeMove& move : moves_) names_->Move(move.time, move.from, move.to);
  moves_.clear();
}

}  // namespace tracelode::perfetto
