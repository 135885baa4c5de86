#include "record/runtimes/runtime.h"

#include <algorithm>
#include <array>

#include "base/io/byte_source.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "record/machine.h"
#include "record/runtimes/bun/bun.h"
#include "record/runtimes/chromium/chromium.h"
#include "record/runtimes/deno/deno.h"
#include "record/runtimes/firefox/firefox.h"
#include "record/runtimes/java/java.h"
#include "record/runtimes/node/node.h"
#include "record/runtimes/python/python.h"

namespace tracelode::record {
namespace {

// Electron has Chromium's files too, so it comes first.
constexpr std::array kRuntimes = {
    &kNodeRuntime, &kElectronRuntime, &kChromiumRuntime, &kFirefoxRuntime,
#ifndef _WIN32
    &kDenoRuntime, &kBunRuntime,      &kPythonRuntime,   &kJavaRuntime,
#endif
    &kNoRuntime};

// These would refuse a browser's flags, or take them for their own.
bool RunsScripts(const std::string& program) {
  constexpr auto kNodePrograms =
      std::to_array<std::string_view>({"node", "nodejs", "npm", "npx", "pnpm", "yarn"});
  const Runtime& runtime = RecogniseProgram(program);
  return (&runtime != &kAnyProgram && !runtime.is_browser) ||
         std::count(kNodePrograms.begin(), kNodePrograms.end(), BaseName(program)) > 0;
}

}  // namespace

const Runtime& RecogniseProgram(const std::string& program) {
  std::error_code ignored;
  const std::filesystem::path real = std::filesystem::canonical(AsPath(program), ignored);
  std::string name = AsciiLower(BaseName(program));
  if (name.ends_with(".exe")) name.resize(name.size() - 4);
  for (const Runtime* runtime : kRuntimes) {
    if (runtime->is_program != nullptr && runtime->is_program(name, real)) return *runtime;
  }
  return kAnyProgram;
}

const Runtime kNoRuntime = {.name = "none"};
const Runtime kAnyProgram;

std::span<const Runtime* const> AllRuntimes() {
  return kRuntimes;
}

const Runtime& RuntimeOf(const RecordRequest& request, Launch& launch) {
  const Runtime& recognised = RecogniseProgram(launch.program);
  if (request.runtime == nullptr) return recognised;
  if (!request.runtime->is_browser || recognised.is_browser) return *request.runtime;
  if (!kRecordsThroughEtw && RunsScripts(launch.program)) return recognised;
  const auto browser =
      std::find_if(launch.words.begin(), launch.words.end(), [&](const std::string& word) {
        const std::optional<FoundProgram> found = LookUpProgram(word);
        return found && found->runtime == request.runtime;
      });
  if (browser != launch.words.end()) launch.flag_position = browser - launch.words.begin() + 1;
  return *request.runtime;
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

std::optional<std::string> FindAnyProgram(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::optional<std::string> path = FindProgram(name)) return path;
  }
  return std::nullopt;
}

std::optional<bool> FileHasText(const std::filesystem::path& path, std::string_view text) {
  const SharedSource file = TryOpenFile(PathText(path));
  if (!file) return std::nullopt;
  std::vector<uint8_t> buffer(size_t{1} << 20);
  for (uint64_t at = 0; at < file->size(); at += buffer.size() - text.size()) {
    if (AsText(file->ReadInto(at, buffer)).find(text) != std::string_view::npos) return true;
  }
  return false;
}

std::optional<FoundProgram> LookUpProgram(const std::string& name) {
  const std::optional<std::string> path = FindProgram(name);
  if (!path || !IsRegularFile(*path)) return std::nullopt;
  return FoundProgram{PathText(std::filesystem::absolute(AsPath(*path)).lexically_normal()),
                      &RecogniseProgram(*path)};
}

}  // namespace tracelode::record
