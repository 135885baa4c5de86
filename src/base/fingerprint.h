#pragma once

#include <array>
#include <cstdint>

#include "base/byte_reader.h"

namespace tracelode {

// A 96-bit digest that stands in for its bytes. Two given inputs share one with a chance of at
// most 2^-64, unless someone chose them to: it is not cryptographic.
struct Fingerprint {
  std::array<uint32_t, 3> words{};

  uint64_t Key() const { return uint64_t{words[1]} << 32 | words[0]; }
  bool operator==(const Fingerprint& other) const {
    return Key() == other.Key() && words[2] == other.words[2];
  }
};

// Never equal to a default-made one.
Fingerprint FingerprintOf(Bytes bytes);

}  // namespace tracelode
