#pragma once

#include <cstdint>

#include "base/io/protobuf.h"

namespace tracelode::perfetto {

// The fields of TracePacket that several readers use.
enum PacketField : uint32_t {
  kProcessTree = 2,
  kClockSnapshot = 6,
  kTimestamp = 8,
  kProcessStats = 9,
  kPacketSequence = 10,
  kTrackEvent = 11,
  kInterned = 12,
  kSequenceFlags = 13,
  kTraceConfig = 33,
  kFollowsLoss = 42,
  kProcessDescriptor = 43,
  kThreadDescriptor = 44,
  kDeflatedPackets = 50,
  kClock = 58,
  kDefaults = 59,
  kTrackDescriptor = 60,
  kPerfSample = 66,
  kIsFirst = 87,
  kZstdPackets = 133,
};

// Whether the sequence's interned data and defaults begin anew with this packet.
inline bool ClearsState(const Message& packet) {
  return (packet.Number(kSequenceFlags) & 1) != 0;
}

}  // namespace tracelode::perfetto
