#include "speedometer/browser.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "record/machine.h"
#include "record/runtimes/chromium/chromium.h"
#include "record/runtimes/firefox/firefox.h"
#include "record/runtimes/runtime.h"

namespace tracelode::speedometer {
namespace {

constexpr std::string_view kOfflinePreferences = R"(user_pref("app.normandy.api_url", "");
user_pref("app.update.disabledForTesting", true);
user_pref("browser.region.update.enabled", false);
user_pref("browser.safebrowsing.downloads.enabled", false);
user_pref("browser.safebrowsing.malware.enabled", false);
user_pref("browser.safebrowsing.phishing.enabled", false);
user_pref("browser.search.update", false);
user_pref("browser.topsites.contile.enabled", false);
user_pref("dom.max_script_run_time", 0);
user_pref("dom.push.connection.enabled", false);
user_pref("extensions.getAddons.cache.enabled", false);
user_pref("extensions.systemAddon.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.trr.mode", 5);
user_pref("toolkit.telemetry.server", "");
user_pref("toolkit.telemetry.unified", false);
)";

record::FoundProgram FindBrowser(const std::string& word) {
  // Distributions give the same browser different names.
  const std::map<std::string, std::string> other_names = {
      {"firefox", "firefox-esr"}, {"chromium", "chromium-browser"}, {"chrome", "google-chrome"}};
  std::optional<record::FoundProgram> found = record::LookUpProgram(word);
  if (!found && other_names.contains(word)) found = record::LookUpProgram(other_names.at(word));
  if (!found) throw Error(fmt::format("cannot find the browser {}", word));
  return *found;
}

// A script can have any name, and then the user's name for it decides.
bool IsFirefox(const record::FoundProgram& program, const std::string& name) {
  if (program.runtime == &record::kFirefoxRuntime) return true;
  if (program.runtime == &record::kChromiumRuntime) return false;
  const std::string lower = AsciiLower(name);
  if (lower.find("firefox") != std::string::npos) return true;
  if (lower.find("chrom") != std::string::npos) return false;
  throw UsageError(fmt::format(
      "cannot tell which browser {0} is; write --browser firefox={0} or --browser chromium={0}",
      program.path));
}

std::string NameOfProgram(std::string_view word) {
  std::string name(BaseName(word));
  if (AsciiLower(name).ends_with(".exe")) name.resize(name.size() - 4);
  std::replace_if(
      name.begin(), name.end(), [](char letter) { return !IsAsciiAlphanumeric(letter); }, '-');
  return IsBrowserName(name) ? name : "browser";
}

void PrepareFirefox(const Browser& browser, record::RecordRequest& request) {
  request.runtime = &record::kFirefoxRuntime;
  request.firefox_preferences = kOfflinePreferences;
  request.command.insert(request.command.end(), {"--width", "1280", "--height", "900"});
  if (!browser.has_sandbox) request.environment["MOZ_DISABLE_CONTENT_SANDBOX"] = "1";
  request.environment["MOZ_CRASHREPORTER_DISABLE"] = "1";
}

void PrepareChromium(const Browser& browser, record::RecordRequest& request) {
  request.runtime = &record::kChromiumRuntime;
  request.command.insert(
      request.command.end(),
      {"--window-size=1280,900", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
       "--no-proxy-server", "--disable-background-networking", "--disable-component-update",
       "--disable-sync", "--disable-quic", "--disable-backgrounding-occluded-windows",
       "--password-store=basic"});
  if (!browser.has_sandbox) request.command.emplace_back("--no-sandbox");
}

}  // namespace

bool IsBrowserName(std::string_view name) {
  constexpr size_t kLongest = 40;
  const auto is_plain = [](char letter) {
    return IsAsciiAlphanumeric(letter) || letter == '-' || letter == '_' || letter == '.';
  };
  return !name.empty() && name.size() <= kLongest && IsAsciiAlphanumeric(name.front()) &&
         std::all_of(name.begin(), name.end(), is_plain);
}

std::vector<Browser> FindBrowsers(const std::vector<std::string>& words, const Settings& settings,
                                  const RunPlan& plan) {
  std::vector<Browser> browsers;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    const bool has_name = equals != std::string::npos && IsBrowserName(word.substr(0, equals));
    const record::FoundProgram program = FindBrowser(has_name ? word.substr(equals + 1) : word);
    const std::string stem = has_name ? word.substr(0, equals) : NameOfProgram(word);

    Browser browser = {stem, program.path, IsFirefox(program, stem)};
    const auto has_same_name = [&](const Browser& other) {
      return AsciiLower(other.name) == AsciiLower(browser.name);
    };
    for (int number = 2; std::any_of(browsers.begin(), browsers.end(), has_same_name); ++number) {
      browser.name = fmt::format("{}-{}", stem.substr(0, 32), number);
    }
    browser.is_scored_apart = settings.has_engine_events && !record::kRecordsThroughEtw;
    // Without its own profiler or ETW, Firefox gives its marks only in a file, which it cannot
    // write from its sandbox.
    browser.has_sandbox = browser.is_firefox
                              ? settings.has_engine_events || settings.runs_gecko_profiler ||
                                    record::kRecordsThroughEtw
                              : !record::RunsCommandsAsRoot(plan.user);
    browsers.push_back(std::move(browser));
  }
  return browsers;
}

record::RecordRequest RequestFor(const Browser& browser, const Settings& settings,
                                 const RunPlan& plan, const std::string& url) {
  record::RecordRequest request = {
      .command = {browser.program},
      .rate = settings.rate,
      .has_waits = settings.has_waits,
      .user = plan.user,
      .has_engine_events = settings.has_engine_events,
      .runs_gecko_profiler = settings.runs_gecko_profiler && browser.is_firefox,
      .records_vm = settings.records_vm,
      .heap_interval = settings.heap_interval,
      .symbols = plan.symbols,
      .foreign_tasks = plan.foreign_tasks,
      .leaves_no_process = true};
  if (settings.is_headless) request.command.emplace_back("--headless");
  (browser.is_firefox ? PrepareFirefox : PrepareChromium)(browser, request);
  request.command.push_back(url);
  return request;
}

}  // namespace tracelode::speedometer
