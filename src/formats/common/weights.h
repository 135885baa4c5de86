#pragma once

#include <cstdint>

namespace tracelode {

// A larger weight is damage, and a .tlode file could not hold it.
constexpr int64_t kLargestWeight = 1'000'000'000'000'000'000;

}  // namespace tracelode
