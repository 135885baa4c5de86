#include "record/linux/perf_open.h"

#include <sys/syscall.h>

#include "base/text.h"
#include "base/units.h"
#include "record/linux/proc_files.h"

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

std::vector<int> OnlineCpus() {
  std::vector<int> cpus;
  const std::string text = ReadSystemText("/sys/devices/system/cpu/online");
  for (std::string_view list = Trim(text); !list.empty();) {
    std::string_view range = TakeUntil(list, ',');
    const uint64_t first = ParseDecimal(TakeUntil(range, '-')).value_or(0);
    for (uint64_t cpu = first; cpu <= ParseDecimal(range).value_or(first); ++cpu) {
      cpus.push_back(static_cast<int>(cpu));
    }
  }
  for (int cpu = 0; text.empty() && cpu < sysconf(_SC_NPROCESSORS_ONLN); ++cpu) cpus.push_back(cpu);
  return cpus;
}

}  // namespace tracelode::record
