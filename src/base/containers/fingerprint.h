#pragma once

#include <cstdint>

#include "base/io/byte_reader.h"

namespace tracelode {

// A 96-bit digest that stands in for its bytes. Two given inputs share one with a chance of at
// most 2^-64, unless someone chose them to: it is not cryptographic.
struct [[gnu::packed, gnu::aligned(4)]] Fingerprint {
  uint64_t low = 0;
  uint32_t high = 0;

  uint64_t Key() const {
    return low;
  }
  bool operator==(const Fingerprint& other) const {
    return low == other.low && high == other.high;
  }
};

// Never equal to a default-made one.
Fingerprint FingerprintOf(Bytes bytes);

}  // namespace tracelode
