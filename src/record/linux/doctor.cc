#include <sys/resource.h>

#include "base/text/units.h"
#include "record/diagnosis.h"
#include "record/linux/kernel/perf_events.h"
#include "record/linux/kernel/permissions.h"
#include "record/linux/probe/call_probe.h"
#include "record/linux/proc/proc_files.h"
#include "record/request.h"
#include "record/runtimes/runtime.h"

namespace tracelode::record {
namespace {

using Verdict = Finding::Verdict;

std::string SudoOrSetting(std::string_view setting) {
  return fmt::format("Use sudo, or run: sudo sysctl kernel.{}", setting);
}

Finding KernelFrames(const Permissions& permissions) {
  if (!permissions.sees_kernel) {
    return {"Kernel frames", Verdict::kNo,
            IsCallProbeInstalled()
                ? "Time in the kernel counts, under the call that led there or as [kernel]."
                : "Time in the kernel counts as [kernel], since the call probe is not installed.",
            SudoOrSetting("perf_event_paranoid=1")};
  }
  if (KernelMappings().empty()) {
    return {"Kernel frames", Verdict::kLimited,
            "They are sampled, but their addresses are hidden, so they have no names.",
            "Run: sudo sysctl kernel.kptr_restrict=0"};
  }
  return {"Kernel frames", Verdict::kYes, "They are sampled and named."};
}

Finding WaitStacks(const Permissions& permissions) {
  if (permissions.sees_kernel) return {"Stacks of waits", Verdict::kYes, "Each wait has its own."};
  const bool may_read_children = KernelSetting("yama/ptrace_scope").value_or(0) <= 1;
  return {
      "Stacks of waits", Verdict::kLimited,
      may_read_children
          ? "A command's calls of the C library have their own, and so do all long waits."
          : "Only a command's calls of the C library have one, as no process's memory may be read.",
      SudoOrSetting("perf_event_paranoid=1")};
}

Finding VirtualMemory() {
  if (Permissions::UsableCallTracepoints())
    return {"--vm", Verdict::kYes, "The kernel's tracepoints show every call."};
  return {"--vm", Verdict::kLimited,
          "A preloaded probe sees a command's calls, but not those of its C library or inside a "
          "sandbox.",
          "Use sudo, on a kernel with CONFIG_FTRACE_SYSCALLS."};
}

Finding Buffers(const Permissions& permissions) {
  constexpr size_t kAmpleBuffer = size_t{4} << 20;
  // With the other buffers, in KiB for each CPU.
  const std::string remedy = SudoOrSetting("perf_event_mlock_kb=8192");
  try {
    const PerfEvents events({kUsualRate, permissions.sees_kernel, /*has_waits=*/true});
    const std::string detail =
        fmt::format("{} for each CPU. At {} Hz, a sample copies {} of stack.",
                    FormatBytes(events.sample_buffer_size()), kUsualRate,
                    FormatBytes(events.stack_copy_size()));
    if (events.sample_buffer_size() >= kAmpleBuffer || geteuid() == 0)
      return {"Buffers", Verdict::kYes, detail};
    return {"Buffers", Verdict::kLimited, detail + " A busy machine may lose samples.", remedy};
  } catch (const Error& error) {
    return {"Buffers", Verdict::kNo, fmt::format("None: {}.", error.what()), remedy};
  }
}

Finding Rate() {
  const int64_t limit = KernelSetting("perf_event_max_sample_rate").value_or(kHighestRate);
  if (limit >= kHighestRate)
    return {"Rate", Verdict::kYes, fmt::format("Up to {} Hz.", FormatCount(kHighestRate))};
  return {"Rate", Verdict::kLimited, fmt::format("The kernel allows {} Hz.", FormatCount(limit)),
          fmt::format("Run: sudo sysctl kernel.perf_event_max_sample_rate={}", kHighestRate)};
}

}  // namespace

std::vector<Finding> Diagnose() {
  const Permissions permissions = Permissions::Probe();
  if (permissions.own_processes_error != 0) {
    return {{"Your own programs", Verdict::kNo,
             fmt::format("Nothing can be recorded: {}.", permissions.Obstacle()),
             permissions.Remedy()}};
  }
  std::vector<Finding> findings = {{"Your own programs", Verdict::kYes,
                                    fmt::format("kernel.perf_event_paranoid is {}.",
                                                KernelSetting("perf_event_paranoid").value_or(0))},
                                   permissions.sees_all_processes
                                       ? Finding{"All processes", Verdict::kYes, "--all works."}
                                       : Finding{"All processes", Verdict::kNo, "--all is refused.",
                                                 SudoOrSetting("perf_event_paranoid=0")},
                                   KernelFrames(permissions),
                                   WaitStacks(permissions),
                                   VirtualMemory(),
                                   Buffers(permissions),
                                   Rate()};
  for (const Runtime* runtime : AllRuntimes()) {
    if (runtime->diagnose == nullptr) continue;
    if (std::optional<Finding> finding = runtime->diagnose()) findings.push_back(*finding);
  }
  return findings;
}

}  // namespace tracelode::record
