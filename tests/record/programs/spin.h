#pragma once

#include <ctime>

// Keeps a function as it is written: not inlined, cloned or merged with another.
#ifdef __clang__
#define KEEP extern "C" __attribute__((noinline))
#else
#define KEEP extern "C" __attribute__((noipa))
#endif

inline double ThreadSeconds() {
  timespec now = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

// Uses that much CPU time in the calling function itself.
inline __attribute__((always_inline)) void Spin(double seconds) {
  for (const double end = ThreadSeconds() + seconds; ThreadSeconds() < end;) {
    for (int step = 0; step < 300'000; ++step) asm volatile("");
  }
}
