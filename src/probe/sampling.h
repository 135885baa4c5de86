#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "base/containers/mix_bits.h"

namespace tracelode::probe {

// The gaps between the sampled bytes of one thread. They are exponential, so a block of any size is
// chosen with the chance 1 - exp(-size / mean), whatever came before it.
class SampleGaps {
 public:
  void Seed(uint64_t seed) { state_ = MixBits(seed); }

  uint64_t Next(uint64_t mean) {
    constexpr double kScale = 0x1p-53;
    state_ += 0x9E3779B97F4A7C15;
    const uint64_t bits = MixBits(MixBits(state_));
    const double uniform = static_cast<double>((bits >> 11) + 1) * kScale;
    return static_cast<uint64_t>(-Logarithm(uniform) * static_cast<double>(mean)) + 1;
  }

 private:
  // To nine digits. The probe must not bring libm into the program.
  static double Logarithm(double value) {
    constexpr double kOfTwo = 0.6931471805599453;
    constexpr uint64_t kFraction = (uint64_t{1} << 52) - 1;
    constexpr int64_t kBias = 1023;
    const auto bits = std::bit_cast<uint64_t>(value);
    const auto mantissa = std::bit_cast<double>((bits & kFraction) | kBias << 52);
    const double ratio = (mantissa - 1) / (mantissa + 1);
    double series = 0;
    for (int power = 17; power >= 1; power -= 2) series = series * ratio * ratio + 1.0 / power;
    const int64_t exponent = static_cast<int64_t>(bits >> 52) - kBias;
    return static_cast<double>(exponent) * kOfTwo + 2 * ratio * series;
  }

  uint64_t state_ = 0;
};

// The sampled blocks that are live, so that the frees of all others cost one load. All zeros is
// empty. Where a bucket has overflowed, every block passes for sampled, and the recorder decides.
class SampledBlocks {
 public:
  bool MayHold(uint64_t address) const {
    return counts_[BucketOf(address)].load(std::memory_order_relaxed) != 0;
  }

  void Add(uint64_t address) {
    const size_t bucket = BucketOf(address);
    for (std::atomic<uint64_t>& entry : addresses_[bucket]) {
      // An arena's reset leaves its blocks here.
      if (entry.load(std::memory_order_relaxed) == address) return;
      if (uint64_t empty = 0; entry.compare_exchange_strong(empty, address)) {
        ++counts_[bucket];
        return;
      }
    }
    counts_[bucket] |= kHasOverflowed;
  }

  // Returns whether the block may have been sampled.
  bool Remove(uint64_t address) {
    if (!MayHold(address)) return false;
    const size_t bucket = BucketOf(address);
    for (std::atomic<uint64_t>& entry : addresses_[bucket]) {
      if (entry.load(std::memory_order_relaxed) != address) continue;
      entry = 0;
      --counts_[bucket];
      return true;
    }
    return (counts_[bucket] & kHasOverflowed) != 0;
  }

 private:
  static constexpr int kBucketBits = 15;
  static constexpr uint8_t kHasOverflowed = 0x80;

  static size_t BucketOf(uint64_t address) {
    return address * 0x9E3779B97F4A7C15 >> (64 - kBucketBits);
  }

  std::array<std::atomic<uint8_t>, size_t{1} << kBucketBits> counts_;
  std::array<std::array<std::atomic<uint64_t>, 4>, size_t{1} << kBucketBits> addresses_;
};

}  // namespace tracelode::probe
