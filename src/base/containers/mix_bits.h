#pragma once

#include <cstdint>

namespace tracelode {

// Spreads every input bit over the low bits that hash tables use. Addresses and Windows ids have
// constant low bits, and std::hash leaves integers as they are.
constexpr uint64_t MixBits(uint64_t value) {
  value *= 0x9E3779B97F4A7C15;
  value ^= value >> 32;
  value *= 0xD6E8FEB86659FD93;
  return value ^ (value >> 32);
}

}  // namespace tracelode
