#include "formats/perfetto/packet_reader.h"

#include <array>
#include <utility>

#include "base/containers/search.h"
#include "formats/perfetto/packet_fields.h"

namespace tracelode::perfetto {
namespace {

bool FollowsLoss(const Message& packet) {
  return !packet.is_sound() || (packet.Number(kFollowsLoss) != 0 && !packet.Has(kIsFirst));
}

}  // namespace

PacketReader::PacketReader(ClockOrigins origins, std::shared_ptr<LiveCodeResolver> names)
    : origin_(origins.monotonic), is_recording_(true), names_(std::move(names)) {
  clocks_.AddSnapshot(std::to_array<ClockTimestamp>(
      {{ClockId::kMonotonic, origins.monotonic}, {ClockId::kBoot, origins.boot}}));
}

void PacketReader::Read(uint32_t sequence_id, Bytes bytes) {
  const Message packet(bytes);
  const TimeNs time = ReadAllButEvents(sequence_id, packet);
  TrackEventSequence& events = sequences_[sequence_id].events;
  if (FollowsLoss(packet)) events.ForgetOpenEvents();
  if (!packet.is_sound()) return;
  if (ClearsState(packet)) events.ForgetInterned();
  for (const Message& interned : packet.Parts(kInterned)) events.Intern(interned);
  if (packet.Has(kTrackEvent)) events.Read(packet.Part(kTrackEvent), time, events_);
  if (packet.Has(kTrackDescriptor))
    events.ReadDescriptor(packet.Part(kTrackDescriptor), thread_names_);
}

TimeNs PacketReader::ReadAllButEvents(uint32_t sequence_id, const Message& packet) {
  Sequence& sequence = sequences_[sequence_id];
  // In a file, the first packet of a sequence says that it may follow a loss.
  const bool is_first_in_file = !std::exchange(sequence.has_packets, true) && !is_recording_;
  if (FollowsLoss(packet) && !(is_first_in_file && packet.is_sound())) {
    ++losses_;
    sequence.heap.NoteLoss();
  }
  if (!packet.is_sound()) return 0;

  if (ClearsState(packet)) {
    sequence.code = {};
    sequence.heap.ForgetInterned();
  }
  for (const Message& defaults : packet.Parts(kDefaults)) {
    sequence.code.SetDefaults(defaults);
    if (defaults.Has(kClock))
      sequence.default_clock = static_cast<ClockId>(defaults.Number(kClock));
  }
  if (packet.Has(kClockSnapshot)) ReadClocks(packet.Part(kClockSnapshot), sequence);
  for (const Message& interned : packet.Parts(kInterned)) {
    sequence.code.Intern(interned);
    sequence.heap.Intern(interned);
  }

  const TimeNs time = TimeOf(packet, sequence);
  if (packet.Has(kTrackEvent)) return time;
  if (names_) losses_ += sequence.code.Read(packet, time, *names_, moves_) ? 0 : 1;
  if (std::optional<OutsideCode> code = names_ ? std::nullopt : sequence.code.OutsideIn(packet)) {
    code->timestamp = origin_ + time;
    outside_code_.push_back(std::move(*code));
  }
  if (std::optional<IsolateTag> tag = sequence.code.TakeIsolateTag()) {
    isolate_tags_.push_back(std::move(*tag));
  }
  if (std::optional<NativeSnapshot> snapshot = sequence.heap.Read(packet, time)) {
    snapshots_.push_back(std::move(*snapshot));
  }
  ReadMemoryTotals(packet, time, readings_);
  return time;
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
