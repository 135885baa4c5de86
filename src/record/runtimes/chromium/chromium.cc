#include "record/runtimes/chromium/chromium.h"

#include <algorithm>
#include <array>

#include "record/runtimes/chromium/chromium_etw.h"

namespace tracelode::record {
namespace {

bool HasNeighbour(const std::filesystem::path& program, const char* name) {
  std::error_code ignored;
  return std::filesystem::exists(program.parent_path() / name, ignored);
}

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

bool NamesChromiumProfile(const Launch& launch) {
  return launch.HasFlag("--user-data-dir") || launch.HasFlag("--temp-profile");
}

void UseChromiumProfile(const std::string& folder, Launch& launch) {
  launch.AddFlags({"--user-data-dir=" + folder, "--no-first-run", "--no-default-browser-check"});
}

bool PreparePrintedChromium(const RecordRequest& request, const std::string& profile_folder,
                            Launch& launch) {
  PrepareChromiumForEtw(request, /*is_browser_itself=*/true, launch);
  if (NamesChromiumProfile(launch)) return false;
  UseChromiumProfile(profile_folder, launch);
  return true;
}

bool PreparePrintedElectron(const RecordRequest& request, const std::string& /*profile_folder*/,
                            Launch& launch) {
  PrepareChromiumForEtw(request, /*is_browser_itself=*/false, launch);
  return false;
}

}  // namespace

const Runtime kChromiumRuntime = {.name = "chromium",
                                  .is_browser = true,
                                  // On Windows it needs flags.
                                  .joins_scripts = !kRecordsThroughEtw,
                                  .is_program = IsChromium,
                                  .start = StartChromium,
#ifndef _WIN32
                                  .diagnose = DiagnoseChromium,
#endif
                                  .prepare_printed = PreparePrintedChromium,
                                  .report_missing_events = ReportMissingChromiumEvents};

const Runtime kElectronRuntime = {.name = "electron",
                                  .is_browser = true,
                                  .is_program = IsElectron,
                                  .start = StartElectron,
                                  .prepare_printed = PreparePrintedElectron};

void GiveChromiumProfile(Launch& launch) {
  if (!NamesChromiumProfile(launch)) UseChromiumProfile(launch.AddFolder("profile"), launch);
}

}  // namespace tracelode::record
