#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/byte_source.h"
#include "base/text.h"
#include "record/linux/account.h"
#include "record/recorder.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {
namespace {

std::string ProcessorName() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string text; std::getline(file, text);) {
    std::string_view line = text;
    if (Trim(TakeUntil(line, ':')) == "model name") return NarrowToUtf8(AsBytes(Trim(line)));
  }
  return "unknown processor";
}

}  // namespace

Machine DescribeMachine() {
  utsname system = {};
  uname(&system);
  return {fmt::format("{} {}", system.sysname, system.release), ProcessorName(),
          static_cast<uint64_t>(sysconf(_SC_NPROCESSORS_ONLN)),
          static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)), system.nodename};
}

std::optional<FoundProgram> LookUpProgram(const std::string& name) {
  const std::optional<std::string> path = FindProgram(name);
  if (!path || !IsRegularFile(*path)) return std::nullopt;
  return FoundProgram{std::filesystem::absolute(*path).lexically_normal(), Recognise({*path})};
}

bool RunsCommandsAsRoot(const std::optional<std::string>& user) {
  const std::optional<Account> account = Account::ForCommand(user);
  return (account ? account->uid : geteuid()) == 0;
}

}  // namespace tracelode::record
