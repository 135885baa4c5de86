#pragma once

#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <ctime>
#include <type_traits>

// The probe's use of the system. It makes bare system calls: the C library's wrappers are points of
// thread cancellation, and the program may have replaced them.
namespace tracelode::probe {

constexpr uint64_t kPageSize = 4096;

template <typename Value>
uint64_t AsWord(Value value) {
  if constexpr (std::is_null_pointer_v<Value>) {
    return 0;
  } else if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<uint64_t>(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

// Returns minus the cause on failure, and leaves errno as it was.
template <typename... Arguments>
int64_t SystemCall(int64_t number, Arguments... arguments) {
  const std::array<uint64_t, 6> words = {AsWord(arguments)...};
  asm volatile("mov %4, %%r10; mov %5, %%r8; mov %6, %%r9; syscall"
               : "+&a"(number)
               : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(words[3]), "r"(words[4]),
                 "r"(words[5])
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
}

inline uint64_t MonotonicTime() {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

// Up to a microsecond or two behind, for a third of the cost.
class CoarseClock {
 public:
  uint64_t Now() {
    constexpr uint64_t kMostCycles = 4096;
    const uint64_t cycles = __rdtsc();
    if (cycles - read_at_ > kMostCycles) {
      read_at_ = cycles;
      time_ = MonotonicTime();
    }
    return time_;
  }

 private:
  uint64_t read_at_ = 0;
  uint64_t time_ = 0;
};

// The kernel reads the signal set before it finds that the request means nothing.
inline bool IsReadable(uint64_t address) {
  constexpr size_t kSignalSetSize = 8;
  return address != 0 &&
         SystemCall(SYS_rt_sigprocmask, -1, address, nullptr, kSignalSetSize) == -EINVAL;
}

}  // namespace tracelode::probe
