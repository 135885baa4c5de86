#include "record/linux/kernel/tracepoints.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mount.h>

#include "base/text/text.h"
#include "base/text/units.h"
#include "formats/perf/linux_calls.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {
namespace {

// A mount that is attached nowhere, so nothing is left behind.
Descriptor MountTracefs() {
  const Descriptor context(fsopen("tracefs", FSOPEN_CLOEXEC));
  if (fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0) return {};
  return Descriptor(fsmount(context.get(), FSMOUNT_CLOEXEC, 0));
}

std::optional<CallTracepoints> FindIn(const std::string& folder) {
  CallTracepoints found;
  for (const auto& [number, name] : perf::kVmCalls) {
    const auto id_of = [&, call = name](std::string_view moment) {
      return ParseDecimal(Trim(
          ReadSystemText(fmt::format("{}/events/syscalls/sys_{}_{}/id", folder, moment, call))));
    };
    const std::optional<uint64_t> entry = id_of("enter");
    const std::optional<uint64_t> exit = id_of("exit");
    if (entry && exit) {
      found.entries.push_back(*entry);
      found.returns.push_back(*exit);
    } else if (number != perf::kPkeyMprotectCall) {
      return std::nullopt;
    }
  }
  return found;
}

}  // namespace

std::optional<CallTracepoints> CallTracepoints::Find() {
  if (std::optional<CallTracepoints> found = FindIn("/sys/kernel/tracing")) return found;
  const Descriptor mount = MountTracefs();
  return mount.valid() ? FindIn(fmt::format("/proc/self/fd/{}", mount.get())) : std::nullopt;
}

}  // namespace tracelode::record
