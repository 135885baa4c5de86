#pragma once

#include <cstddef>
#include <cstdint>

#include "base/io/byte_reader.h"

namespace tracelode::etl {

// An .etl file is a run of buffers. Each holds records of one CPU.
struct BufferHeader {
  static constexpr uint32_t kSize = 72;
  // The most that ETW lets a session ask for.
  static constexpr uint32_t kLargestBuffer = 16 << 20;

  enum Flag : uint16_t {
    kEventsLost = 0x02,
    kBufferLost = 0x04,
    kWideCpuIndex = 0x20,
    kCompressed = 0x40,
  };

  uint32_t size = 0;    // On disk. Both sizes include this header.
  uint32_t filled = 0;  // Where the records end, after decompression.
  uint16_t cpu = 0;
  uint16_t flags = 0;
  uint16_t type = 0;

  // Fields beyond the end of `bytes` are zero.
  static BufferHeader Parse(Bytes bytes) {
    BufferHeader header = {LoadOrZero<uint32_t>(bytes, 0), LoadOrZero<uint32_t>(bytes, 48),
                           LoadOrZero<uint16_t>(bytes, 40), LoadOrZero<uint16_t>(bytes, 52),
                           LoadOrZero<uint16_t>(bytes, 54)};
    if (!header.Has(kWideCpuIndex)) header.cpu &= 0xFF;
    return header;
  }

  bool Has(Flag flag) const { return (flags & flag) != 0; }

  bool HasPossibleSizes() const {
    return size >= kSize && size <= kLargestBuffer && filled >= kSize &&
           filled <= (Has(kCompressed) ? kLargestBuffer : size);
  }
};

}  // namespace tracelode::etl
