#include "record/runtimes/runtime.h"

#include <algorithm>
#include <array>

#include "base/io/byte_source.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "record/machine.h"
#include "record/runtimes/chromium/chromium.h"
#include "record/runtimes/firefox/firefox.h"
#include "record/runtimes/node/node.h"

namespace tracelode::record {
namespace {

// Electron has Chromium's files too, so it comes first.
constexpr std::array kRuntimes = {&kNodeRuntime, &kElectronRuntime, &kChromiumRuntime,
                                  &kFirefoxRuntime, &kNoRuntime};

const Runtime& Recognise(const std::string& program) {
  std::error_code ignored;
  const std::filesystem::path real = std::filesystem::canonical(AsPath(program), ignored);
  std::string name = AsciiLower(BaseName(program));
  if (name.ends_with(".exe")) name.resize(name.size() - 4);
  for (const Runtime* runtime : kRuntimes) {
    if (runtime->is_program != nullptr && runtime->is_program(name, real)) return *runtime;
  }
  return kAnyProgram;
}

}  // namespace

const Runtime kNoRuntime = {.name = "none"};
const Runtime kAnyProgram;

std::span<const Runtime* const> AllRuntimes() {
  return kRuntimes;
}

const Runtime& RuntimeOf(const RecordRequest& request, const Launch& launch) {
  return request.runtime != nullptr ? *request.runtime : Recognise(launch.program);
}

std::vector<const Runtime*> RuntimesUnder(const Runtime& command) {
  if (&command == &kNoRuntime) return {};
  if (command.is_browser) return {&command};
  std::vector<const Runtime*> runtimes;
  std::copy_if(
      kRuntimes.begin(), kRuntimes.end(), std::back_inserter(runtimes),
      [&](const Runtime* runtime) { return runtime == &command || runtime->joins_scripts; });
  return runtimes;
}

bool IsNameOfProduct(std::string_view name, std::string_view product) {
  constexpr auto kEndings = std::to_array<std::string_view>(
      {"", "-stable", "-beta", "-dev", "-unstable", "-canary", "-nightly", "-esr", "-bin",
       "-devedition", "-developer-edition", "-trunk", "-wayland", "-x11"});
  return TakePrefix(name, product) &&
         std::find(kEndings.begin(), kEndings.end(), name) != kEndings.end();
}

std::optional<FoundProgram> LookUpProgram(const std::string& name) {
  const std::optional<std::string> path = FindProgram(name);
  if (!path || !IsRegularFile(*path)) return std::nullopt;
  return FoundProgram{PathText(std::filesystem::absolute(AsPath(*path)).lexically_normal()),
                      &Recognise(*path)};
}

}  // namespace tracelode::record
