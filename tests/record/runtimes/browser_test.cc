#include <fmt/core.h>

#include <chrono>
#include <csignal>
#include <regex>

#include "record/runtimes/chromium/chromium_etw.h"
#include "support/etl/scenario.h"
#include "support/record/browsers.h"
#include "support/record/known_phases.h"
#include "support/record/recorded_page.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

class PhasesPage : public RecordedPage {
 public:
  PhasesPage() : RecordedPage("phases.js") {}

  // Of the process that ran the script.
  pid_t PagePid() const {
    return FindBy(Info({"--markers", "--no-symbols"})["markers"], "name", "phaseScript")["pid"];
  }
};

bool HasAllMarkers(const Json& info) {
  return CountUserTimings(info) >= 81;
}

void ExpectPhaseMarkers(const Files& trace) {
  for (const std::string phase : {"phaseScript", "phaseWasm", "phaseSort"}) {
    EXPECT_EQ(FindBy(trace.Info({"--no-symbols"})["marker_names"], "name", phase)["intervals"], 20);
    EXPECT_GE(WeightOf(trace.Folded({"--no-symbols", "--during", phase}), {phase}),
              WeightOf(trace.Folded({"--no-symbols"}), {phase}) * 90 / 100);
  }
}

TEST(RecordChromium, KnownChainsWithTheSandboxOn) {
  PhasesPage trace;
  Words chromium = ChromiumCommand(trace.url());
  chromium.insert(chromium.begin() + 1, {"--js-flags=--no-maglev", "--enable-features=Unheard"});
  trace.RecordUntilDone({}, chromium);
  ASSERT_TRUE(trace.EventuallyHas(HasAllMarkers));
  const std::string status = ReadFile("/proc/" + std::to_string(trace.PagePid()) + "/status");
  EXPECT_THAT(status,
              testing::AllOf(HasSubstr("Seccomp:\t2"), testing::ContainsRegex("NSpid:\t[0-9]+\t")));
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();

  const Counts stacks = trace.Folded({"--no-symbols"});
  ExpectKnownCallChains(stacks);
  EXPECT_GT(WeightOf(stacks, {"^>_start", "phaseRegExp", "[a-z]+\\d+>$"}), 0);
  ExpectPhaseMarkers(trace);
  ProblemCounts problems = trace.Problems();
  EXPECT_LE(problems["truncated_stacks"], Sum(stacks) / 50);
  EXPECT_LE(problems["unnamed_frames"] + problems["v8_flag_missing"], Sum(stacks) / 200);
  EXPECT_EQ(problems["lost_jit_names"], 0);

  const std::string renderer =
      FindBy(trace.Info({"--no-symbols"})["processes"], "pid", trace.PagePid())["command_line"];
  EXPECT_THAT(renderer,
              testing::AllOf(HasSubstr("--type=renderer"), HasSubstr("--no-maglev"),
                             HasSubstr("Unheard"), testing::Not(HasSubstr("--no-sandbox"))));
  EXPECT_THAT(trace.Listing(), testing::ElementsAre("page.html", "phases.js"));
}

TEST(RecordChromium, NamesSurviveCollectionsAndACrash) {
  PhasesPage trace;
  trace.Write("page.html", R"(<script>
function survivor() { let sum = 0; for (let i = 0; i < 1e5; i++) sum = (sum + i) | 0; return sum; }
function step(round) {
  for (let i = 0; i < 200; i++) new Function('return ' + Math.random())();
  for (let i = 0; i < 300; i++) survivor();
  gc();
  if (round < 15) setTimeout(step, 0, round + 1); else fetch('/done');
}
setTimeout(step, 500, 0);</script>)");
  Words chromium = ChromiumCommand(trace.url());
  chromium.insert(
      chromium.begin() + 1,
      "--js-flags=--expose-gc --compact-on-every-full-gc --no-turbo-inlining --no-maglev-inlining");
  BackgroundProgram& recorder = trace.RecordUntilDone({}, chromium);
  const Json browser =
      FindBy(trace.Info({"--no-symbols"})["processes"], "parent_pid", recorder.pid());
  kill(-browser["pid"].get<pid_t>(), SIGKILL);
  ASSERT_EQ(recorder.Wait(), 128 + SIGKILL);

  EXPECT_GT(WeightOf(trace.Folded({"--no-symbols"}), {"step>survivor"}), 30);
  EXPECT_LE(trace.Problems()["unnamed_frames"], 5);
  EXPECT_TRUE(Eventually([&] { return trace.Listing() == Words{"page.html", "phases.js"}; }));
}

TEST(RecordChromium, AScriptThatRunsAtOnceHasItsNamesAndMarks) {
  Recorded trace;
  trace.Write("at once.html", R"(<script>
function early() { let sum = 0; for (let i = 0; i < 3e6; i++) sum += Math.sqrt(i); return sum; }
performance.mark('first');
for (let round = 0; round < 150; round++) globalThis.kept = early();
performance.mark('last');</script>)");
  Words command = ChromiumCommand("at once.html");
  command.insert(command.begin() + 1, "--user-data-dir=home/mine");
  command.insert(command.begin(), "--");
  trace.StartRecording(command);
  ASSERT_TRUE(trace.EventuallyHas([](const Json& info) {
    return info["marker_names"].dump().find("\"last\"") != std::string::npos;
  }));
  ASSERT_EQ(trace.Interrupt(), 0);
  EXPECT_EQ(FindBy(trace.Info({"--no-symbols"})["marker_names"], "name", "first")["count"], 1);
  EXPECT_GT(WeightOf(trace.Folded({"--no-symbols"}), {"early"}), 100);
  EXPECT_LE(trace.Problems()["unnamed_frames"], 5);
}

// A script stands in for a browser that finds its profile in use.
TEST(RecordBrowser, ThatOnlyHandsOnItsUrlIsNoticed) {
  Recorded trace;
  trace.Shell("printf '#!/bin/sh\\necho \"got $*.\"' > google-chrome && chmod 755 google-chrome");
  ASSERT_EQ(trace.Record({"--", "./google-chrome", "--user-data-dir=mine", "about:blank"}), 0);
  EXPECT_THAT(trace.Log(),
              testing::AllOf(HasSubstr("--user-data-dir=mine about:blank."),
                             HasSubstr("the running copy"), testing::Not(HasSubstr("/profile"))));
  EXPECT_EQ(trace.Problems()["browser_handed_off"], 1);
}

TEST(RecordBrowser, GetsATemporaryProfileButElectronKeepsItsData) {
  Recorded trace;
  trace.Shell(
      "mkdir -p app/resources && touch app/resources/app.asar && printf '#!/bin/sh\\necho \"got "
      "$*.\"' > app/editor && "
      "chmod 755 app/editor && cp app/editor firefox");
  ASSERT_EQ(trace.Record({"--", "app/editor", "notes.txt"}), 0);
  EXPECT_THAT(trace.Log(),
              testing::AllOf(testing::ContainsRegex("got .*--perfetto-code-logger.* notes.txt"),
                             testing::Not(HasSubstr("--user-data-dir"))));
  ASSERT_EQ(trace.Record({"--", "./firefox", "about:blank"}), 0);
  EXPECT_THAT(trace.Log(),
              testing::ContainsRegex("got --no-remote --profile [^ ]*/profile about:blank"));
  ASSERT_EQ(trace.Record({"--", "./firefox", "-P", "work"}), 0);
  EXPECT_THAT(trace.Log(),
              testing::AllOf(HasSubstr("got -P work."), testing::Not(HasSubstr("SANDBOX"))));
}

TEST(RecordFirefox, WholeStacksAndAnExplanationForTheirNames) {
  PhasesPage trace;
  trace.RecordUntilDone({}, FirefoxCommand(trace.url(), trace.PathOf("home/profile")));
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();
  const Json info = trace.Info({"--no-symbols"});
  ProblemCounts problems = trace.Problems();
  EXPECT_GT(info["samples"], 1000);
  EXPECT_LE(problems["truncated_stacks"], info["samples"].get<int64_t>() * 4 / 100);
  EXPECT_GT(problems["firefox_jit_unnamed"], 300);
  // A third of the script's time is under Wasm, whose entry realigns the stack.
  const Counts stacks = trace.Folded({"--no-symbols"});
  int64_t cut_in_script = 0;
  for (const auto& [stack, weight] : stacks) {
    if (stack.find("[truncated]") != std::string::npos && stack.find(";0x") != std::string::npos)
      cut_in_script += weight;
  }
  EXPECT_LT(cut_in_script, problems["firefox_jit_unnamed"] / 20);
  EXPECT_THAT(ProblemMessage(info, "firefox_jit_unnamed"), HasSubstr("--gecko"));
}

TEST(RecordFirefox, GeckoGivesScriptStacksAndCountsNothingTwice) {
  PhasesPage trace;
  trace.RecordUntilDone({"--gecko"}, FirefoxCommand(trace.url(), trace.PathOf("home/profile")));
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();
  ExpectKnownCallChains(trace.Folded({"--no-symbols"}));
  ExpectPhaseMarkers(trace);
  EXPECT_FALSE(trace.Problems().contains("firefox_jit_unnamed"));

  // A thread cannot have more than one sample for each millisecond.
  const Json info = trace.Info(
      {"--no-symbols", "--during", "phaseScript", "--thread", std::to_string(trace.PagePid())});
  EXPECT_LE(info["samples"],
            FindBy(info["marker_names"], "name", "phaseScript")["duration_ns"].get<int64_t>() /
                    1'000'000 +
                40);
}

TEST(LongRecordFirefox, MarkerFileWhereTheUserTurnsTheSandboxOff) {
  const Variable sandbox("MOZ_DISABLE_CONTENT_SANDBOX", "1");
  PhasesPage trace;
  trace.RecordUntilDone({"--no-engine-events"},
                        FirefoxCommand(trace.url(), trace.PathOf("home/profile")));
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();
  EXPECT_EQ(FindBy(trace.Info({"--no-symbols"})["marker_names"], "name", "phaseWasm")["intervals"],
            20);
}

TEST(LongRecordChromium, HandOffToARunningCopy) {
  PhasesPage trace;
  Words chromium = ChromiumCommand(trace.url());
  // With --headless, it would refuse the profile instead.
  std::erase(chromium, "--headless");
  chromium.insert(chromium.begin() + 1, {"--ozone-platform=headless", "--no-first-run",
                                         "--user-data-dir=" + trace.PathOf("home/shared")});
  const BackgroundProgram running(chromium, trace.PathOf(""), trace.PathOf("running.log"),
                                  RunAs::kOrdinaryUser);
  ASSERT_TRUE(Eventually([&] { return trace.Has("home/shared/SingletonSocket"); }));
  chromium.insert(chromium.begin(), "--");
  trace.Record(chromium);
  EXPECT_EQ(trace.Problems()["browser_handed_off"], 1) << trace.Log();
}

// The real browser writes what it would on Windows. Its perf map says where its Wasm code is, and a
// synthetic ETW trace has a sample there.
TEST(RecordChromiumTrace, NamesWasmAndBuiltinsAndGivesHeapsBesideEtw) {
  const PhasesPage folder;
  record::Launch launch = {"chromium", ChromiumCommand(folder.url())};
  launch.folder = folder.PathOf(".");
  // As on Windows, processes then know their own ids.
  launch.AddFlags({"--no-sandbox", "--user-data-dir=profile",
                   "--js-flags=--perf-basic-prof --perf-basic-prof-path=."});
  record::AskForChromiumTrace(4096, launch);
  const std::chrono::nanoseconds start = std::chrono::steady_clock::now().time_since_epoch();
  BackgroundProgram browser(launch.words, launch.folder, folder.PathOf("log"), RunAs::kThisUser);
  ASSERT_TRUE(Eventually([&] {
    const std::optional<std::string> path = record::FindChromiumTrace(launch);
    return folder.is_done() && path && ReadFile(*path).find("wasmLoop") != std::string::npos;
  }));
  kill(-browser.pid(), SIGKILL);
  browser.Wait();

  std::smatch found;
  const std::string line = folder.Shell("grep -H wasmLoop-1- perf-*.map | tail -1");
  ASSERT_TRUE(std::regex_search(line, found, std::regex(R"(perf-(\d+).map:(?:0x)?(\w+))"))) << line;
  const std::string builtin = folder.Shell(fmt::format(
      "sed -n 's/^\\(0x\\)\\?\\(\\w*\\) \\w* Builtin:MergeAt$/\\2/p' perf-{}.map | head -1",
      found.str(1)));
  const int64_t start_us = (start - kScenarioUptime).count() / 1000;
  const Scenario etw(
      fmt::format("session start={0}us\n{0}us process.start pid={1} name=chrome.exe\n"
                  "{0}us thread.start pid={1} tid=8\n{2}us sample tid=8 stack=0x{4},0x{3}\n",
                  start_us, found.str(1), start_us + 200'000'000, found.str(2),
                  fmt::format("{:x}", std::stoull(builtin, nullptr, 16) + 8)));
  const Files trace({etw.path(), *record::FindChromiumTrace(launch)});
  const Json function = trace.Report({"--no-symbols"})["functions"].at(0);
  EXPECT_EQ(function["name"], "wasmLoop");
  EXPECT_EQ(function["kind"], "wasm");
  EXPECT_EQ(WeightOf(trace.Folded({"--no-symbols"}), {"MergeAt>wasmLoop"}), 1);
  EXPECT_GT(Sum(trace.Folded({"--no-symbols", "--metric", "heap-peak", "--allocator", "malloc"})),
            0);
}

}  // namespace
}  // namespace tracelode::test
