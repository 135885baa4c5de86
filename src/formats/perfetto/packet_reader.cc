#include "formats/perfetto/packet_reader.h"

#include <utility>

#include "base/search.h"

namespace tracelode::perfetto {
namespace {

enum PacketField : uint32_t {
  kClockSnapshot = 6,
  kTimestamp = 8,
  kInterned = 12,
  kSequenceFlags = 13,
  kFollowsLoss = 42,
  kClock = 58,
  kDefaults = 59,
  kIsFirst = 87,
};

}  // namespace

void PacketReader::Read(uint32_t sequence_id, Bytes bytes) {
  constexpr uint64_t kStateCleared = 1;
  const Message packet(bytes);
  Sequence& sequence = sequences_[sequence_id];
  if (!packet.is_sound() || (packet.Number(kFollowsLoss) != 0 && !packet.Has(kIsFirst))) {
    ++losses_;
    sequence.heap.NoteLoss();
  }
  if (!packet.is_sound()) return;

  if ((packet.Number(kSequenceFlags) & kStateCleared) != 0) {
    sequence.code = {};
    sequence.user_timing.ForgetInterned();
    sequence.heap.ForgetInterned();
  }
  for (const Message& defaults : packet.Parts(kDefaults)) {
    if (defaults.Has(kClock)) sequence.usual_clock = defaults.Number(kClock);
  }
  if (packet.Has(kClockSnapshot)) ReadClocks(packet.Part(kClockSnapshot), sequence);
  for (const Message& interned : packet.Parts(kInterned)) {
    sequence.code.Intern(interned);
    sequence.user_timing.Intern(interned);
    sequence.heap.Intern(interned);
  }

  const TimeNs time = TimeOf(packet, sequence);
  if (names_) losses_ += sequence.code.Read(packet, time, *names_, moves_) ? 0 : 1;
  if (std::optional<OutsideCode> code = names_ ? std::nullopt : sequence.code.OutsideIn(packet)) {
    code->timestamp = origins_.monotonic + time;
    outside_code_.push_back(std::move(*code));
  }
  if (std::optional<IsolateTag> tag = sequence.code.TakeIsolateTag(packet)) {
    isolate_tags_.push_back(std::move(*tag));
  }
  if (std::optional<UserTiming> timing = sequence.user_timing.Read(packet, time)) {
    timings_.push_back(std::move(*timing));
  }
  if (std::optional<NativeSnapshot> snapshot = sequence.heap.Read(packet, time)) {
    snapshots_.push_back(std::move(*snapshot));
  }
  ReadMemoryTotals(packet, time, readings_);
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
  enum Field : uint32_t { kClocks = 1, kId = 1, kReading = 2, kIsStepped = 3, kUnit = 4 };
  SteppedClock stepped;
  for (const Message& clock : snapshot.Parts(kClocks)) {
    if (clock.Number(kIsStepped) != 0) {
      stepped.id = clock.Number(kId);
      stepped.unit_ns = std::max<uint64_t>(clock.Number(kUnit), 1);
    } else if (stepped.base_clock == 0) {
      stepped.base_clock = clock.Number(kId);
      stepped.reading = clock.Number(kReading);
    }
  }
  if (stepped.id != 0) sequence.stepped = stepped;
}

TimeNs PacketReader::TimeOf(const Message& packet, Sequence& sequence) const {
  constexpr uint64_t kBootClock = 6;
  uint64_t clock = packet.Has(kClock) ? packet.Number(kClock) : sequence.usual_clock;
  uint64_t reading = packet.Number(kTimestamp);
  if (std::optional<SteppedClock>& stepped = sequence.stepped; stepped && clock == stepped->id) {
    reading = stepped->reading += reading * stepped->unit_ns;
    clock = stepped->base_clock;
  }
  return TimeSince(clock == kBootClock ? origins_.boot : origins_.monotonic, reading);
}

void PacketReader::ApplyMoves() {
  SortBy(moves_, &CodeMove::time);
  for (const CodeMove& move : moves_) names_->Move(move.time, move.from, move.to);
  moves_.clear();
}

}  // namespace tracelode::perfetto
