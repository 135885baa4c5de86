#include "record/runtimes/firefox/firefox.h"

#include <algorithm>
#include <array>

#include "base/io/byte_source.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "record/heap_problems.h"
#include "record/windows/etw/plan.h"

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

// Firefox takes its flags with one dash or two, and in any case.
bool NamesFirefoxProfile(Launch& launch) {
  const std::span<const std::string> words = launch.OwnWords();
  return std::any_of(words.begin(), words.end(), [](const std::string& word) {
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

bool PreparePrintedFirefox(const RecordRequest& request, const std::string& profile_folder,
                           Launch& launch) {
  PrepareFirefoxForEtw(request, launch);
  if (NamesFirefoxProfile(launch)) return false;
  UseFirefoxProfile(profile_folder, launch);
  return true;
}

void ReportMissingFirefoxEvents(const EtwOptions& options, Trace& trace) {
  if (options.records_heap) trace.problems.Add(kOwnMalloc, 1, options.heap_program);
}

}  // namespace

const Runtime kFirefoxRuntime = {.name = "firefox",
                                 .is_browser = true,
                                 .joins_scripts = !kRecordsThroughEtw,
                                 .is_program = IsFirefox,
                                 .start = StartFirefox,
#ifndef _WIN32
                                 .diagnose = DiagnoseFirefox,
#endif
                                 .prepare_printed = PreparePrintedFirefox,
                                 .report_missing_events = ReportMissingFirefoxEvents};

void GiveFirefoxProfile(const RecordRequest& request, Launch& launch) {
  if (NamesFirefoxProfile(launch)) return;
  const std::string profile = launch.AddFolder("profile");
  launch.AddFile("profile/user.js", std::string(kQuietPreferences) + request.firefox_preferences);
  UseFirefoxProfile(profile, launch);
}

void PrepareFirefoxForEtw(const RecordRequest& request, Launch& launch) {
  launch.SetVariable("ETW_ENABLED", "1");
  // These two give inline caches and interpreted functions frames of their own.
  launch.SetVariable("JIT_OPTION_enableICFramePointers", "true");
  launch.SetVariable("JIT_OPTION_emitInterpreterEntryTrampoline", "true");
  // Its first process is only a launcher.
  if (!launch.HasFlag("--wait-for-browser")) launch.AddFlags({"--wait-for-browser"});
  if (!launch.folder.empty()) GiveFirefoxProfile(request, launch);
}

}  // namespace tracelode::record
