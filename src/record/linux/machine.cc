#include "record/machine.h"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/io/byte_source.h"
#include "base/os/system.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "record/linux/launch/account.h"
#include "record/request.h"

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

std::optional<std::string> FindProgram(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  std::string search_path = EnvironmentValue("PATH");
  if (search_path.empty()) search_path = "/usr/local/bin:/usr/bin:/bin";
  for (std::string_view folders = search_path; !folders.empty();) {
    const std::string_view folder = TakeUntil(folders, ':');
    std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
    if (IsRegularFile(path) && access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

std::map<std::string, std::string> OwnEnvironment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view value = *entry;
    const std::string_view name = TakeUntil(value, '=');
    variables.emplace(name, value);
  }
  return variables;
}

std::string OwnProgramPath() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

bool RunsCommandsAsRoot(const std::optional<std::string>& user) {
  const std::optional<Account> account = Account::ForCommand(user);
  return (account ? account->uid : geteuid()) == 0;
}

}  // namespace tracelode::record
