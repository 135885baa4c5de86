#include "formats/etl/records/compact_switches.h"

#include <array>

namespace tracelode::etl {
namespace {

enum class PacketKind { kShortIdle, kIdle, kShort, kFull };

// One six-bit field holds either a wait reason, or a thread state plus the number of wait reasons.
// That number has grown with Windows.
uint8_t WaitReasonCount(uint32_t os_build) {
  if (os_build >= 26100) return 43;
  if (os_build >= 20348) return 42;
  if (os_build >= 16299) return 40;
  if (os_build >= 9200) return 39;
  return 37;
}

uint32_t Bits(uint32_t word, int first, int count) {
  return word >> first & ((1U << count) - 1);
}

void SetState(uint32_t state_or_reason, uint8_t reason_count, CompactSwitch& packet) {
  const bool is_waiting = state_or_reason < reason_count;
  packet.old_state =
      is_waiting ? ThreadState::kWaiting : static_cast<ThreadState>(state_or_reason - reason_count);
  packet.wait_reason = is_waiting ? static_cast<uint8_t>(state_or_reason) : 0;
}

}  // namespace

bool ParseCompactSwitches(Bytes payload, uint32_t os_build, std::vector<CompactSwitch>& switches) {
  const uint8_t reason_count = WaitReasonCount(os_build);
  ByteReader reader(payload);
  uint64_t ticks = reader.U64();
  const auto tids = reader.Read<std::array<uint32_t, 16>>();
  reader.Skip(tids.size());  // Base priorities.

  while (!reader.empty()) {
    CompactSwitch packet;
    switch (static_cast<PacketKind>(reader.rest().front() & 3)) {
      case PacketKind::kShortIdle:
        ticks += reader.U16() >> 2;
        break;
      case PacketKind::kIdle:
        ticks += reader.U32() >> 2;
        break;
      case PacketKind::kShort: {
        const uint32_t word = reader.U32();
        ticks += Bits(word, 15, 17);
        packet.old_tid = tids[Bits(word, 2, 4)];
        SetState(Bits(word, 9, 6), reason_count, packet);
        break;
      }
      case PacketKind::kFull: {
        ticks += reader.U32() >> 2;
        const uint32_t word = reader.U32();
        packet.old_tid = tids[Bits(word, 0, 4)];
        SetState(Bits(word, 4, 6), reason_count, packet);
        break;
      }
    }
    packet.ticks = static_cast<int64_t>(ticks);
    if (reader.ok()) switches.push_back(packet);
  }
  return reader.ok();
}

}  // namespace tracelode::etl
