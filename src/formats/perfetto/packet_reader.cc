#include "formats/perfetto/packet_reader.h"

#include <utility>

#include "base/search.h"

namespace tracelode::perfetto {

void PacketReader::Read(uint32_t sequence_id, Bytes bytes) {
  enum Field : uint32_t {
    kTimestamp = 8,
    kInterned = 12,
    kSequenceFlags = 13,
    kFollowsLoss = 42,
    kClock = 58,
    kDefaults = 59,
    kIsFirst = 87,
  };
  constexpr uint64_t kStateCleared = 1;
  constexpr uint64_t kBootClock = 6;

  const Message packet(bytes);
  if (!packet.is_sound()) {
    ++losses_;
    return;
  }
  losses_ += packet.Number(kFollowsLoss) != 0 && !packet.Has(kIsFirst) ? 1 : 0;
  Sequence& sequence = sequences_[sequence_id];
  if ((packet.Number(kSequenceFlags) & kStateCleared) != 0) {
    sequence.code = {};
    sequence.user_timing.ForgetInterned();
  }
  for (const Message& defaults : packet.Parts(kDefaults)) {
    if (defaults.Has(kClock)) sequence.usual_clock = defaults.Number(kClock);
  }
  for (const Message& interned : packet.Parts(kInterned)) {
    sequence.code.Intern(interned);
    sequence.user_timing.Intern(interned);
  }

  const uint64_t clock = packet.Has(kClock) ? packet.Number(kClock) : sequence.usual_clock;
  const TimeNs time = TimeSince(clock == kBootClock ? origins_.boot : origins_.monotonic,
                                packet.Number(kTimestamp));
  losses_ += sequence.code.Read(packet, time, *names_, moves_) ? 0 : 1;
  if (std::optional<UserTiming> timing = sequence.user_timing.Read(packet, time)) {
    timings_.push_back(std::move(*timing));
  }
}

void PacketReader::ApplyMoves() {
  SortBy(moves_, &CodeMove::time);
  for (const CodeMove& move : moves_) names_->Move(move.time, move.from, move.to);
  moves_.clear();
}

}  // namespace tracelode::perfetto
