#include "record/runtimes/firefox/firefox.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "base/io/byte_source.h"
#include "base/text/text.h"

namespace tracelode::record {
namespace {

// A new profile would otherwise spend its first minute on welcome pages, updates and reports.
constexpr std::string_view kQuietPreferences = R"(user_pref("app.normandy.enabled", false);
user_pref("app.update.auto", false);
user_pref("browser.aboutwelcome.enabled", false);
user_pref("browser.newtab.preload", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.preonboarding.enabled", false);
user_pref("browser.shell.checkDefaultBrowser", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
user_pref("browser.startup.page", 0);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("datareporting.usage.uploadEnabled", false);
user_pref("extensions.update.enabled", false);
user_pref("termsofuse.bypassNotification", true);
)";

}  // namespace

// Firefox takes its flags with one dash or two, and in any case.
bool NamesFirefoxProfile(const Launch& launch) {
  return std::any_of(launch.words.begin() + 1, launch.words.end(), [](const std::string& word) {
    const std::string lower = AsciiLower(word);
    std::string_view flag = lower;
    if (!TakePrefix(flag, "--") && !TakePrefix(flag, "-")) return false;
    flag = TakeUntil(flag, '=');
    return flag == "profile" || flag == "p" || flag == "profilemanager";
  });
}

void UseFirefoxProfile(const std::string& folder, Launch& launch) {
  launch.AddFlags({"--no-remote", "--profile", folder});
}

bool IsFirefox(std::string_view name, const std::filesystem::path& program) {
  constexpr auto kHelpers =
      std::to_array<std::string_view>({"xpcshell", "js", "crashreporter", "pingsender", "updater",
                                       "plugin-container", "geckodriver", "glxtest", "vaapitest"});
  return IsNameOfProduct(name, "firefox") ||
         (IsRegularFile(
              PathText(program.parent_path() / (kRecordsThroughEtw ? "xul.dll" : "libxul.so"))) &&
          std::find(kHelpers.begin(), kHelpers.end(), name) == kHelpers.end());
}

std::optional<bool> HasJitdumpWriter(const std::filesystem::path& program) {
  // IONPERF is in every build, whether or not it is heeded.
  constexpr std::string_view kTelltale = "PERF_SPEW_DIR";
  const SharedSource library = TryOpenFile(PathText(program.parent_path() / "libxul.so"));
  if (!library) return std::nullopt;
  std::vector<uint8_t> buffer(size_t{1} << 20);
  for (uint64_t at = 0; at < library->size(); at += buffer.size() - kTelltale.size()) {
    if (AsText(library->ReadInto(at, buffer)).find(kTelltale) != std::string_view::npos)
      return true;
  }
  return false;
}

void GiveFirefoxProfile(const RecordRequest& request, Launch& launch) {
  if (NamesFirefoxProfile(launch)) return;
  const std::string profile = launch.AddFolder("profile");
  launch.AddFile("profile/user.js", std::string(kQuietPreferences) + request.firefox_preferences);
  UseFirefoxProfile(profile, launch);
}

void PrepareFirefox(const RecordRequest& request, Launch& launch) {
  GiveFirefoxProfile(request, launch);
  if (request.runs_gecko_profiler) {
    launch.SetVariable("MOZ_PROFILER_STARTUP", "1");
    // Its own native stacks would double the CPU time.
    launch.MergeVariable("MOZ_PROFILER_STARTUP_FEATURES",
                         request.heap_interval ? "js,memory,jsallocations" : "js", ',');
    launch.MergeVariable("MOZ_PROFILER_STARTUP_FILTERS", "GeckoMain,DOM Worker", ',');
    launch.SetVariable("MOZ_PROFILER_SHUTDOWN", launch.folder + "/gecko.json");
    launch.SetVariable("MOZ_UPLOAD_DIR", launch.folder);
    return;
  }
  // Content processes can write these files only if the user has turned their sandbox off.
  launch.SetVariable("IONPERF", "func");
  launch.SetVariable("PERF_SPEW_DIR", launch.folder);
  launch.SetVariable("MOZ_USE_PERFORMANCE_MARKER_FILE", "1");
  launch.SetVariable("MOZ_PERFORMANCE_MARKER_DIR", launch.folder);
}

std::optional<std::string> FindGeckoProfile(const Launch& launch, OsId pid) {
  for (const std::string& path :
       {fmt::format("{}/profile_0_{}.json", launch.environment.at("MOZ_UPLOAD_DIR"), pid),
        launch.environment.at("MOZ_PROFILER_SHUTDOWN")}) {
    if (IsRegularFile(path)) return path;
  }
  return std::nullopt;
}

std::function<bool()> GeckoProfileWatch(const Launch& launch, OsId pid) {
  using Clock = std::chrono::steady_clock;
  return [&launch, pid, size = uint64_t{0}, changed = Clock::now()]() mutable {
    const SharedSource file = TryOpenFile(FindGeckoProfile(launch, pid).value_or(""));
    if (!file || file->size() == 0) return false;
    if (std::exchange(size, file->size()) != file->size()) changed = Clock::now();
    // It saves the parent's profile first, and that stays if the other processes do not answer.
    constexpr uint64_t kTailSize = 4096;
    const std::vector<uint8_t> tail = file->Read(size - std::min(size, kTailSize), kTailSize);
    const bool has_all_processes =
        AsText(tail).find("profileGatheringLogEnd") != std::string_view::npos;
    const std::chrono::milliseconds patience(has_all_processes ? 100 : 20'000);
    return Clock::now() - changed > patience && AsText(tail).ends_with('}');
  };
}

}  // namespace tracelode::record
