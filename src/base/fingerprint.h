#pragma once

#include <cstdint>

#include "base/byte_reader.h"

namespace tracelode {

// A 128-bit digest that stands in for its bytes. Among a billion different inputs, the chance of
// any two sharing one by accident is below 10^-20. It is not cryptographic.
struct Fingerprint {
  uint64_t low = 0;
  uint64_t high = 0;

  uint64_t Key() const { return low; }
  bool operator==(const Fingerprint&) const = default;
};

Fingerprint FingerprintOf(Bytes bytes);

}  // namespace tracelode
