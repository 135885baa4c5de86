#pragma once

#include <atomic>
#include <cstdint>

#include "probe/calls/call_ring.h"
#include "probe/calls/timed_functions.h"

// Times calls of the C library, and reports some of them with their stack. That is how an ordinary
// user learns who is behind time in the kernel, and behind a wait. It uses no signal and no lock.
namespace tracelode::probe {

// An argument or result. Wrappers pass on all registers that may hold one, whatever the prototype.
using Word = uint64_t;

// A shorter call of a library function has made no system call.
constexpr uint64_t kShortestLibraryCall = uint64_t{1} << 11;
// A call of this length, about 25 µs, may have waited.
constexpr uint64_t kShortestWait = uint64_t{1} << 16;

extern constinit std::atomic<bool> is_timing;
extern constinit std::array<std::atomic<void*>, kTimedFunctions.size()> next_functions;

void* FindNextFunction(uint16_t function);
void ReportCall(uint16_t function, uint64_t entry_cycles, uint64_t return_cycles);
// For good, in this process and its forks. They lose their access to the ring.
void StopTiming();

template <typename... Words>
[[gnu::always_inline]] inline Word CallNext(uint16_t function, Words... arguments) {
  void* next = next_functions[function].load(std::memory_order_relaxed);
  // Another library's constructor may run before the probe's.
  if (next == nullptr) [[unlikely]] {
    next = FindNextFunction(function);
  }
  return reinterpret_cast<Word (*)(Words...)>(next)(arguments...);
}

template <typename... Words>
[[gnu::always_inline]] inline Word CallTimed(uint16_t function, uint64_t shortest,
                                             Words... arguments) {
  if (!is_timing.load(std::memory_order_relaxed)) return CallNext(function, arguments...);
  // This saves the frame pointer on the stack. The recorder cannot read a blocked thread's
  // registers, and needs that one to unwind generated code.
  asm volatile("" : : : "rbp");
  const uint64_t entry_cycles = __builtin_ia32_rdtsc();
  const Word result = CallNext(function, arguments...);
  const uint64_t return_cycles = __builtin_ia32_rdtsc();
  const uint64_t length = return_cycles - entry_cycles;
  const bool passed_grid = (entry_cycles ^ return_cycles) >= kCallGridCycles;
  if (length >= (passed_grid ? shortest : kShortestWait)) [[unlikely]] {
    ReportCall(function, entry_cycles, return_cycles);
  }
  return result;
}

}  // namespace tracelode::probe
