#include "record/linux/launch/trial_run.h"

#include <sys/mman.h>

#include <csignal>

#include "base/error.h"
#include "record/linux/launch/target.h"
#include "record/linux/os/clock.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {

std::optional<std::string> TrialRun(Launch launch, const std::optional<Account>& user) {
  constexpr size_t kLongestOutput = 4096;
  const Descriptor output(memfd_create("tracelode-trial", MFD_CLOEXEC));
  if (!output.valid()) return std::nullopt;
  launch.output = output.get();
  Target target(launch, user, /*has_own_session=*/true);
  try {
    target.Start();
  } catch (const Error&) {
    return std::nullopt;
  }
  for (const uint64_t start = ReadClock(CLOCK_MONOTONIC); !target.HasEnded(); usleep(1000)) {
    if (ReadClock(CLOCK_MONOTONIC) - start > 3 * kSecond) kill(target.pid(), SIGKILL);
  }
  if (target.status() != 0) return std::nullopt;
  return ReadSystemText("/proc/self/fd/" + std::to_string(output.get()), kLongestOutput);
}

}  // namespace tracelode::record
