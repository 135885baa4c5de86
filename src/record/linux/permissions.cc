#include "record/linux/permissions.h"

#include <linux/capability.h>

#include "base/units.h"
#include "record/linux/perf_open.h"
#include "record/linux/proc_files.h"

namespace tracelode::record {
namespace {

bool HasCapability(int number) {
  return (ParseHex(StatusField(getpid(), getpid(), "CapEff")).value_or(0) >> number & 1) != 0;
}

}  // namespace

Permissions Permissions::Probe() {
  perf_event_attr attributes = QuietEvent();
  if (!IsAccepted(attributes)) return {errno};
  const bool sees_all_processes =
      OpenEvent(attributes, kAllProcesses, OnlineCpus().front()).valid();
  attributes.exclude_kernel = false;
  return {0, IsAccepted(attributes), sees_all_processes};
}

std::optional<CallTracepoints> Permissions::UsableCallTracepoints() {
  std::optional<CallTracepoints> found = CallTracepoints::Find();
  if (!found) return std::nullopt;
  // These are the two conditions. Trying would cost 50 ms, which closing a tracepoint takes.
  const bool has_capability = HasCapability(CAP_PERFMON) || HasCapability(CAP_SYS_ADMIN);
  return has_capability || KernelSetting("perf_event_paranoid").value_or(0) < 0 ? found
                                                                                : std::nullopt;
}

std::string Permissions::Obstacle() const {
  const std::optional<int64_t> paranoid = KernelSetting("perf_event_paranoid");
  if (!paranoid) return "this kernel has no perf events";
  if (*paranoid > 2 && geteuid() != 0)
    return fmt::format("kernel.perf_event_paranoid is {}", *paranoid);
  return fmt::format("perf_event_open fails ({})",
                     std::generic_category().message(own_processes_error));
}

std::string Permissions::Remedy() const {
  const std::optional<int64_t> paranoid = KernelSetting("perf_event_paranoid");
  if (!paranoid) return "Use a kernel with CONFIG_PERF_EVENTS.";
  if (*paranoid > 2 && geteuid() != 0)
    return "Use sudo, or run: sudo sysctl kernel.perf_event_paranoid=2";
  return "If this is a container, start it with --cap-add PERFMON, or with a seccomp profile that "
         "allows the call.";
}

}  // namespace tracelode::record
