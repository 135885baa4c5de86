#pragma once

#include <cstdint>
#include <string_view>

#include "trace/model/trace.h"

namespace tracelode {

// A larger weight is damage, and a .tlode file could not hold it.
constexpr int64_t kLargestWeight = 1'000'000'000'000'000'000;

// For the units of pprof and speedscope. 0 for one that is no time.
constexpr TimeNs NanosecondsIn(std::string_view unit) {
  if (unit == "nanoseconds") return 1;
  if (unit == "microseconds") return 1000;
  if (unit == "milliseconds") return kMillisecond;
  return unit == "seconds" ? kSecond : 0;
}

}  // namespace tracelode
