#pragma once

#include <cstdint>
#include <ctime>

#include "trace/model/time.h"

namespace tracelode::record {

inline uint64_t ReadClock(clockid_t clock) {
  timespec now = {};
  clock_gettime(clock, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

}  // namespace tracelode::record
