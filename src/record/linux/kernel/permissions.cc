#include "record/linux/kernel/permissions.h"

#include <linux/capability.h>

#include "base/text/units.h"
#include "record/linux/kernel/perf_open.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {
namespace {

bool HasCapability(int number) {
  return (ParseHex(StatusField(getpid(), getpid(), "CapEff")).value_or(0) >> number & 1) != 0;
}

// Above 2, Debian's and Ubuntu's kernels admit only the host's CAP_SYS_ADMIN, which root in a
// container lacks. A seccomp filter refuses with another error.
bool IsRefusedBySetting(int64_t paranoid, int error) {
  return paranoid > 2 && (error == EACCES || geteuid() != 0);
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
  if (IsRefusedBySetting(*paranoid, own_processes_error))
    return fmt::format("kernel.perf_event_paranoid is {}", *paranoid);
  return fmt::format("perf_event_open fails ({})",
                     std::generic_category().message(own_processes_error));
}

std::string Permissions::Remedy() const {
  const std::optional<int64_t> paranoid = KernelSetting("perf_event_paranoid");
  if (!paranoid) return "Use a kernel with CONFIG_PERF_EVENTS.";
  if (IsRefusedBySetting(*paranoid, own_processes_error)) {
    return geteuid() != 0 ? "Use sudo, or run: sudo sysctl kernel.perf_event_paranoid=2"
                          : "On the host, run: sudo sysctl kernel.perf_event_paranoid=2; or start "
                            "this container with --cap-add SYS_ADMIN.";
  }
  return "If this is a container, start it with --cap-add PERFMON, or with a seccomp profile that "
         "allows the call.";
}

bool YamaAllowsReadingMemory(int64_t ptrace_scope) {
  return ptrace_scope == 0 || (ptrace_scope < 3 && HasCapability(CAP_SYS_PTRACE));
}

MemoryRule RuleAgainstReadingMemory(int64_t ptrace_scope) {
  const std::string setting = fmt::format("kernel.yama.ptrace_scope is {}", ptrace_scope);
  const std::string lower = "Use sudo, or run: sudo sysctl kernel.yama.ptrace_scope=0";
  if (ptrace_scope >= 3) {
    return {setting + ", which lets nobody read another process's memory until the next boot",
            "Let 'tracelode record' start the program."};
  }
  if (YamaAllowsReadingMemory(ptrace_scope)) {
    return {
        "a seccomp filter or a security module forbids process_vm_readv",
        "In a container, add --cap-add SYS_PTRACE. Or let 'tracelode record' start the program."};
  }
  return {setting + (ptrace_scope == 1 ? ", which lets you read only your own children's memory"
                                       : ", which lets only root read another process's memory"),
          geteuid() != 0 ? lower : "Start this container with --cap-add SYS_PTRACE."};
}

}  // namespace tracelode::record
