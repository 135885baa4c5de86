#include "record/linux/loop/temporary_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/text/glob.h"

namespace tracelode::record {

std::string ProcessLaunch::Variable(const std::string& variable) const {
  const auto found = environment.find(variable);
  return found == environment.end() ? "" : found->second;
}

TemporaryFiles TemporaryFiles::OfV8Unless(std::string flags) {
  std::replace(flags.begin(), flags.end(), '_', '-');
  const auto was_asked = [&](const char* flag) { return flags.find(flag) != std::string::npos; };
  TemporaryFiles files = {.has_v8_jitdump = !was_asked("--perf-prof"),
                          .has_v8_logs = !was_asked("--prof") && !was_asked("--log")};
  if (!was_asked("--perf-basic-prof")) files.perf_map_telltales.emplace_back(" Builtin:");
  return files;
}

void RemoveV8Logs(const std::string& folder, OsId pid) {
  const std::string glob = fmt::format("isolate-0x*-{}-v8.log", pid);
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (MatchesGlob(entry->path().filename().native(), glob))
      std::filesystem::remove(*entry, ignored);
  }
}

}  // namespace tracelode::record
