// With LD_PRELOAD set, Deno refuses to start a program unless it may run all. So the probes, which
// are loaded by now, leave that variable.

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace tracelode::probe {
namespace {

bool IsRestrictedDeno(int count, char** words) {
  const std::string_view program = count > 0 ? words[0] : "";
  return (program == "deno" || program.ends_with("/deno")) &&
         std::none_of(words + 1, words + count, [](std::string_view word) {
           return word == "-A" || word == "--allow-all" || word == "--allow-run" || word == "task";
         });
}

bool HasOnlyProbes(std::string_view libraries) {
  while (!libraries.empty()) {
    const std::string_view first(libraries.data(), std::min(libraries.find(':'), libraries.size()));
    if (!first.empty() && first.find("/libtracelode_") == first.npos) return false;
    libraries.remove_prefix(std::min(first.size() + 1, libraries.size()));
  }
  return true;
}

// glibc gives constructors the arguments of main().
[[gnu::constructor]] void HideProbesFromDeno(int count, char** words) {
  const char* libraries = std::getenv("LD_PRELOAD");
  if (libraries != nullptr && IsRestrictedDeno(count, words) && HasOnlyProbes(libraries))
    unsetenv("LD_PRELOAD");
}

}  // namespace
}  // namespace tracelode::probe
