#include "record/runtimes/chromium/chromium.h"

#include <algorithm>
#include <array>

namespace tracelode::record {
namespace {

bool HasNeighbour(const std::filesystem::path& program, const char* name) {
  std::error_code ignored;
  return std::filesystem::exists(program.parent_path() / name, ignored);
}

}  // namespace

bool IsChromium(std::string_view name, const std::filesystem::path& program) {
  // These are usually scripts, far from the browser's files.
  constexpr auto kNames = std::to_array<std::string_view>(
      {"chromium", "chromium-browser", "chrome", "google-chrome", "chrome-headless-shell",
       "chromium-headless-shell", "microsoft-edge", "brave-browser", "brave", "msedge"});
  const bool is_helper = name.find("driver") != std::string_view::npos ||
                         name.find("crashpad") != std::string_view::npos || name == "d8" ||
                         name.ends_with("tests");
  return std::any_of(kNames.begin(), kNames.end(),
                     [&](std::string_view product) { return IsNameOfProduct(name, product); }) ||
         (HasNeighbour(program, "v8_context_snapshot.bin") && !is_helper);
}

bool IsElectron(std::string_view name, const std::filesystem::path& program) {
  return name == "electron" || HasNeighbour(program, "resources/app.asar") ||
         HasNeighbour(program, "resources/default_app.asar") ||
         HasNeighbour(program, "resources/app/package.json");
}

void PrepareChromium(Launch& launch) {
  PrepareElectron(launch);
  // It leaves folders there when a signal ends it.
  launch.ReplaceVariable("TMPDIR", launch.folder);
  GiveChromiumProfile(launch);
}

bool NamesChromiumProfile(const Launch& launch) {
  return launch.HasFlag("--user-data-dir") || launch.HasFlag("--temp-profile");
}

void UseChromiumProfile(const std::string& folder, Launch& launch) {
  launch.AddFlags({"--user-data-dir=" + folder, "--no-first-run", "--no-default-browser-check"});
}

void GiveChromiumProfile(Launch& launch) {
  if (!NamesChromiumProfile(launch)) UseChromiumProfile(launch.AddFolder("profile"), launch);
}

void PrepareElectron(Launch& launch) {
  // V8 does not report the code that a collection moves, so it must move none.
  launch.MergeFlag(
      "--js-flags",
      "--perfetto-code-logger --interpreted-frames-native-stack --no-compact-code-space", ' ');
  launch.MergeFlag("--enable-features", "EnablePerfettoSystemTracing", ',');
}

}  // namespace tracelode::record
