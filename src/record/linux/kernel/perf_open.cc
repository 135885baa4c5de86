#include "record/linux/kernel/perf_open.h"

#include <sched.h>
#include <sys/syscall.h>

#include <cstring>
#include <set>
#include <thread>

#include "base/text/text.h"
#include "base/text/units.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {

Descriptor OpenEvent(perf_event_attr attributes, OsId tid, int cpu) {
  return Descriptor(static_cast<int>(syscall(
      SYS_perf_event_open, &attributes, static_cast<pid_t>(tid), cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

perf_event_attr QuietEvent() {
  perf_event_attr attributes = {
      .type = PERF_TYPE_SOFTWARE, .size = sizeof(attributes), .config = PERF_COUNT_SW_DUMMY};
  attributes.disabled = attributes.exclude_kernel = attributes.exclude_hv = true;
  attributes.use_clockid = true;
  attributes.clockid = CLOCK_MONOTONIC;
  return attributes;
}

bool IsAccepted(const perf_event_attr& attributes) {
  return OpenEvent(attributes, kThisProcess, -1).valid();
}

// A container's /sys may list other CPUs than those that it has. The scheduler tells the truth:
// asked for all, it grants those that any of our processes can get.
std::vector<int> OnlineCpus() {
  std::set<int> cpus;
  const std::string text = ReadSystemText("/sys/devices/system/cpu/online");
  for (std::string_view list = Trim(text); !list.empty();) {
    std::string_view range = TakeUntil(list, ',');
    const uint64_t first = ParseDecimal(TakeUntil(range, '-')).value_or(0);
    for (uint64_t cpu = first; cpu <= ParseDecimal(range).value_or(first); ++cpu) {
      cpus.insert(static_cast<int>(cpu));
    }
  }
  // In a thread of its own, since the command must inherit our affinity as it is.
  std::thread([&] {
    std::array<cpu_set_t, 8> mask{};
    std::memset(mask.data(), 0xFF, sizeof(mask));
    sched_setaffinity(0, sizeof(mask), mask.data());
    if (sched_getaffinity(0, sizeof(mask), mask.data()) != 0) return;
    for (size_t cpu = 0; cpu < mask.size() * CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET_S(cpu, sizeof(mask), mask.data())) cpus.insert(static_cast<int>(cpu));
    }
  }).join();
  return {cpus.begin(), cpus.end()};
}

}  // namespace tracelode::record
