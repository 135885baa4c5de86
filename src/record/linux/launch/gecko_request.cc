#include "record/linux/launch/gecko_request.h"

#include <csignal>

#include "base/text/units.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {

bool AskForGeckoProfile(OsId pid) {
  if (CommandLineOf(pid).find("-contentproc") != std::string::npos ||
      ReadProcFile(pid, "maps").find("/libxul.so") == std::string::npos) {
    return false;
  }
  // Until it has its handler, the signal would end it.
  const uint64_t handled = ParseHex(StatusField(pid, pid, "SigCgt")).value_or(0);
  return (handled >> (SIGUSR2 - 1) & 1) != 0 && kill(static_cast<pid_t>(pid), SIGUSR2) == 0;
}

}  // namespace tracelode::record
