// Real browsers, on the small benchmark in page/.
#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "support/record/recorded.h"

namespace tracelode::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class RecordSpeedometer : public testing::Test {
 protected:
  RecordSpeedometer() {
    std::filesystem::copy(TRACELODE_SOURCE_DIR "/tests/speedometer/page", folder_.PathOf("page"));
  }

  static Words CommandWith(const Words& words) {
    Words command = {TRACELODE_PROGRAM, "speedometer", "--dir", "page",         "-o", "out",
                     "--headless",      "--settle",    "0s",    "--iterations", "2"};
    command.insert(command.end(), words.begin(), words.end());
    return command;
  }

  int Run(const Words& words) { return folder_.Run(CommandWith(words)); }
  std::string Text(const std::string& name) const {
    return ReadFile(folder_.PathOf("out/" + name));
  }
  Json Read(const std::string& name) const { return Json::parse(Text(name)); }

  void WriteBrowser(const std::string& script) const {
    folder_.Write("browser", "#!/bin/sh\n" + script + "\n");
    folder_.Shell("chmod 755 browser");
  }

  // All that the command starts has the folder as its TMPDIR, or one inside that.
  bool HasLeftProcesses() const {
    return !folder_
                .Shell(fmt::format("grep -ls 'TMPDIR={}/[t]mp' /proc/[0-9]*/environ || true",
                                   folder_.TempFolder::path()))
                .empty();
  }

  void ExpectPagesOwnResults(const std::string& browser) const {
    SCOPED_TRACE(browser);
    const Json scores = FindBy(Read("scores.json")["browsers"], "name", browser);
    ASSERT_EQ(scores["cycles"], Json({1, 2}));
    for (const int number : {1, 2}) {
      const Json cycle = Read(fmt::format("{}/cycle-{:04}.json", browser, number));
      EXPECT_NEAR(scores["score"]["cycles"][number - 1],
                  std::stod(cycle["shown_score"].get<std::string>()), 1e-4);
      EXPECT_EQ(cycle["scored_intervals"], 12);
      EXPECT_EQ(cycle["missing_intervals"], 0);
    }
    const Json step =
        FindBy(FindBy(scores["suites"], "name", "Spin")["steps"], "name", "Spin/Long");
    EXPECT_GE(step["scored_ms"]["mean"], 120);
    EXPECT_GT(step["cpu_ms"]["mean"], 30);
    EXPECT_LT(step["cpu_ms"]["mean"], 2 * step["scored_ms"]["mean"].get<double>());
    double labelled = 0;
    for (const Json& series : step["labels_ms"]) labelled += series["mean"].get<double>();
    EXPECT_NEAR(labelled, step["scored_ms"]["mean"], 1e-6);
    EXPECT_GT(scores["labelled_share"], 0.8);

    const Json suite = Read(browser + "-perfherder.json")["suites"][0];
    EXPECT_NEAR(suite["value"], scores["score"]["mean"], 1e-9);
    EXPECT_EQ(FindBy(suite["subtests"], "name", "Spin/Long/Sync")["replicates"].size(), 4U);
    EXPECT_THAT(Read("manifest.json")["browsers"][browser]["version"].get<std::string>(),
                testing::ContainsRegex("^[0-9]+\\.[0-9]"));
  }

  // As "PROCESSES SAMPLES", and whether it has labels.
  std::tuple<size_t, int64_t, bool> ShapeOf(const std::string& profile) const {
    const std::string text = folder_.Shell("gzip -dc out/" + profile + ".json.gz");
    const Json parsed = Json::parse(text);
    std::set<std::string> processes;
    int64_t samples = 0;
    for (const Json& thread : parsed["threads"]) {
      processes.insert(thread["pid"].get<std::string>());
      samples += thread["samples"]["length"].get<int64_t>();
    }
    return {processes.size(), samples, text.find("\"JS interpreter\"") != std::string::npos};
  }

  Recorded folder_;
};

TEST_F(RecordSpeedometer, BothBrowsersTakeTurnsAndTheArchiveHasThePagesScores) {
  ASSERT_EQ(Run({"--browser", "firefox", "--browser", "chromium", "--cycles", "2"}), 0)
      << folder_.Log();
  EXPECT_THAT(folder_.Log(), testing::ContainsRegex("firefox, cycle 1 of 2: score .* left.*"
                                                    "chromium, cycle 1 .*firefox, cycle 2"));
  EXPECT_FALSE(HasLeftProcesses());
  ExpectPagesOwnResults("firefox");
  ExpectPagesOwnResults("chromium");
  EXPECT_THAT(Text("summary.html"),
              AllOf(HasSubstr("Stand-in &#60;benchmark&#62;"), HasSubstr("By label"),
                    Not(HasSubstr("time by function")), HasSubstr("firefox-esr-dbgsym"),
                    HasSubstr("from starts without them"), Not(HasSubstr("sandbox is off")),
                    Not(HasSubstr("[unnamed]")), Not(HasSubstr("JS interpreter"))));

  const Files first({folder_.PathOf("out/chromium/cycle-0001.tlode")});
  const Files second({folder_.PathOf("out/chromium/cycle-0002.tlode")});
  const Counts during = first.Folded({"--during", "Spin.Long-sync"});
  EXPECT_EQ(WeightOf(during, {"longStep"}), WeightOf(first.Folded(), {"longStep"}));
  EXPECT_GT(WeightOf(during, {"longStep"}), 50);
  EXPECT_EQ(WeightOf(during, {"betweenSteps"}), 0);

  const Words scored = {"--during", "*-sync", "--during", "*-async"};
  const auto [processes, samples, has_labels] = ShapeOf("chromium-raw");
  EXPECT_EQ(samples, Sum(first.Folded()) + Sum(second.Folded()));
  EXPECT_FALSE(has_labels);
  EXPECT_EQ(ShapeOf("chromium-labelled"), std::tuple(processes, samples, true));
  EXPECT_EQ(ShapeOf("chromium-compact"),
            std::tuple(1, Sum(first.Folded(scored)) + Sum(second.Folded(scored)), true));
}

TEST_F(RecordSpeedometer, ACrashAndAHangFailTheirCyclesAloneAndResumingRunsThose) {
  WriteBrowser(R"sh(echo >> starts
case $(wc -l < starts) in
  1) sleep 600 & exit 7 ;;
  2) trap '' TERM; sleep 600 & sleep 600 ;;
  *) exec chromium "$@" ;;
esac)sh");
  Words words = {"--browser", "chromium=./browser", "--suites", "Spin", "--cycles"};
  const auto run = [&](const Words& more) {
    Words all = words;
    all.insert(all.end(), more.begin(), more.end());
    return Run(all);
  };
  ASSERT_EQ(run({"2", "--timeout", "1s"}), 1) << folder_.Log();
  EXPECT_THAT(folder_.Log(),
              AllOf(HasSubstr("cycle 1 of 2: failed: the browser ended with status 7"),
                    HasSubstr("cycle 2 of 2: failed: the browser hung"),
                    HasSubstr("no cycle of chromium has finished")));
  EXPECT_FALSE(HasLeftProcesses());

  EXPECT_EQ(run({"1"}), 1);
  EXPECT_THAT(folder_.Log(), HasSubstr("go on with --resume"));
  EXPECT_EQ(run({"1", "--resume", "--vm"}), 2);
  ASSERT_EQ(run({"1", "--resume"}), 0) << folder_.Log();
  EXPECT_THAT(Text("summary.html"), AllOf(HasSubstr("status 7"), HasSubstr("finished 1 of 2")));
  const std::string kept = Text("chromium/cycle-0001.json");
  ASSERT_EQ(run({"2", "--resume"}), 0) << folder_.Log();
  EXPECT_EQ(Text("chromium/cycle-0001.json"), kept);
  EXPECT_EQ(folder_.Shell("wc -l < starts"), "6\n");
}

TEST_F(RecordSpeedometer, NoSignalLeavesTheBrowserRunning) {
  WriteBrowser("touch started; exec sleep 600");
  for (const int signal : {SIGINT, SIGKILL}) {
    BackgroundProgram program(CommandWith({"--browser", "firefox=./browser", "--resume"}),
                              folder_.TempFolder::path(), folder_.PathOf("log"),
                              RunAs::kOrdinaryUser);
    ASSERT_TRUE(Eventually([&] { return std::filesystem::remove(folder_.PathOf("started")); }));
    ASSERT_TRUE(HasLeftProcesses());
    kill(program.pid(), signal);
    EXPECT_EQ(program.Wait(), signal == SIGINT ? 1 : 128 + SIGKILL) << folder_.Log();
    EXPECT_TRUE(Eventually([&] { return !HasLeftProcesses(); }, 20));
    EXPECT_EQ(Read("manifest.json")["failures"].size(), 0U);
  }
}

TEST_F(RecordSpeedometer, AWrongSuiteEndsTheRunAndAThrowOnlyTheCycle) {
  EXPECT_EQ(Run({"--browser", "chromium", "--suites", "Spin,Spni"}), 1);
  EXPECT_THAT(folder_.Log(), HasSubstr("has no suite 'Spni'"));
  EXPECT_EQ(Run({"--browser", "chromium", "--suites", "Throw", "--cycles", "1"}), 1);
  EXPECT_THAT(folder_.Log(), HasSubstr("failed: the benchmark threw SyntaxError"));
}

TEST_F(RecordSpeedometer, GeckosStacksGetLabelsAndKeepTheSandbox) {
  ASSERT_EQ(Run({"--browser", "firefox", "--gecko", "--cycles", "1"}), 0) << folder_.Log();
  EXPECT_THAT(Text("summary.html"),
              AllOf(HasSubstr("from starts without them"), Not(HasSubstr("sandbox is off"))));
  EXPECT_EQ(Read("firefox/cycle-0001.json")["missing_intervals"], 0);
  const Json report =
      Files({folder_.PathOf("out/firefox")}).Report({"--compact", "--labels", "default"});
  EXPECT_EQ(FindBy(report["functions"], "label", "js::RunScript")["kind"], "label");
  for (const char* label : {"JS optimised", "Layout", "Style", "set Element.innerHTML"}) {
    EXPECT_GT(FindBy(report["functions"], "label", label)["total"], 0) << label;
  }
}

}  // namespace
}  // namespace tracelode::test
