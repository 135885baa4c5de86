#pragma once

#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include <cerrno>
#include <cstdint>
#include <ctime>

// The probe's use of the system. It makes bare system calls: the C library's wrappers are points of
// thread cancellation, and the program may have replaced them.
namespace tracelode::probe {

constexpr uint64_t kPageSize = 4096;

// Returns minus the cause on failure, and leaves errno as it was.
template <typename... Arguments>
int64_t SystemCall(int64_t number, Arguments... arguments) {
  const int before = errno;
  const int64_t result = syscall(number, arguments...);
  const int cause = errno;
  errno = before;
  return result == -1 ? -cause : result;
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
