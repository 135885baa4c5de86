#include <unistd.h>

#include <csignal>

#include "support/record/known_phases.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kEndlessScript = R"(
function endless() { let sum = 0; for (let i = 0; i < 1e7; i++) sum = (sum + i) | 0; return sum; }
performance.mark('begun');
for (;;) endless();)";

bool HasPerfMap(const Json& process) {
  return access(("/tmp/perf-" + process["pid"].dump() + ".map").c_str(), F_OK) == 0;
}

TEST(RecordNode, KnownChainsWithTheSharesOfV8sOwnProfiler) {
  Recorded trace({"phases.js"});
  ASSERT_EQ(trace.Record({"--report", "--", "node", "--cpu-prof", "--cpu-prof-name=v8.cpuprofile",
                          "phases.js"}),
            0)
      << trace.Log();
  EXPECT_THAT(trace.Log(),
              testing::AllOf(HasSubstr("added NODE_OPTIONS="), HasSubstr("fibonacci")));
  const Counts stacks = trace.Folded();
  ExpectKnownCallChains(stacks);
  EXPECT_GT(WeightOf(stacks, {"^>_start", "phaseRegExp", "[a-z]+\\d+>$"}), 0);
  EXPECT_LE(trace.Problems()["truncated_stacks"], Sum(stacks) / 50);
  EXPECT_LE(trace.Problems()["unnamed_frames"], Sum(stacks) / 200);
  EXPECT_EQ(FindBy(trace.Report()["functions"], "name", "wasmLoop")["kind"], "wasm");

  const Counts theirs = Files({trace.PathOf("v8.cpuprofile")}).Folded();
  const auto share = [](const Counts& counts, const std::string& phase) {
    return 100 * WeightOf(counts, {phase}) / WeightOf(counts, {"main"});
  };
  for (const std::string phase : {"phaseScript", "phaseWasm", "phaseSort", "phaseRegExp"}) {
    EXPECT_THAT(share(stacks, phase), IsWithin(5, share(theirs, phase))) << phase;
    // The markers are on the samples' clock.
    const Counts during = trace.Folded({"--during", phase});
    EXPECT_GE(WeightOf(during, {phase}), WeightOf(stacks, {phase}) * 97 / 100) << phase;
    EXPECT_EQ(FindBy(trace.Info()["marker_names"], "name", phase)["intervals"], 20);
  }
  EXPECT_EQ(FindBy(trace.Info()["marker_names"], "name", "done")["intervals"], 0);

  const std::string loop_line = trace.Shell("grep -n 'step < 200' phases.js | cut -d: -f1");
  const Json by_line = trace.Report({"--lines"});
  EXPECT_EQ(FindBy(by_line["functions"], "name", "scramble")["line"], std::stoi(loop_line));
  EXPECT_THAT(trace.Listing(), ElementsAre("phases.js", "v8.cpuprofile"));
  EXPECT_FALSE(HasPerfMap(trace.Info()["processes"][0]));
}

TEST(RecordNode, DefaultLabelsFindTheTiersTheCollectorAndTheParser) {
  Recorded trace;
  trace.Write("app.js", R"(
function during(name, work) {
  const start = performance.now();
  for (let i = 0, before = process.cpuUsage(); process.cpuUsage(before).user < 300e3; i++) work(i);
  performance.measure(name, { start });
}
function spin() { let sum = 0; for (let i = 0; i < 1e6; i++) sum += Math.sqrt(i); return sum; }
const source = 'x = [1, 2, x * 3];'.repeat(2000);
during('GC', () => gc());
during('JS parsing', (i) => new Function('x', source + i));
during('JS optimised', spin);)");
  ASSERT_EQ(trace.Record({"--", "node", "--expose-gc", "app.js"}), 0);
  for (const char* label : {"GC", "JS parsing", "JS optimised"}) {
    const Json report = trace.Report({"--labels", "default", "--during", label});
    EXPECT_GT(FindBy(report["functions"], "label", label)["total"], report["total"].get<int>() / 2)
        << label;
  }
}

TEST(RecordNode, BaselineCodeGetsNoLineThatItWasNotAt) {
  Recorded trace;
  trace.Write("app.js", R"(function spin() {
  for (let i = 0; i < 3e7; i++);
  return 1;
}
spin();)");
  ASSERT_EQ(trace.Record({"--", "node", "--always-sparkplug", "--no-opt", "app.js"}), 0);
  EXPECT_GT(FindBy(trace.Report()["functions"], "name", "spin")["self_by_tier"]["baseline"], 10);
  for (const auto& [stack, weight] : trace.Folded({"--lines"})) {
    EXPECT_THAT(stack, testing::Not(testing::ContainsRegex("app.js:[34](;|$)")));
  }
}

TEST(RecordNode, UnderAScriptWithWorkersAndTheUsersOwnOptions) {
  Recorded trace;
  trace.Write("app.js", R"(
const { Worker, isMainThread } = require('worker_threads');
function inWorker() {
  for (const before = process.cpuUsage(); process.cpuUsage(before).user < 300e3;) for (let i = 0; i < 1e6; i++);
  performance.mark('worked');
}
if (isMainThread) { console.log('title', process.title); process.chdir('..'); new Worker(__filename); } else inWorker();)");
  trace.Write("start.sh", "cd sub && node ../app.js");
  trace.Shell("mkdir -m 777 sub");
  ASSERT_EQ(trace.Run({"env", "NODE_OPTIONS=--title=mine", TRACELODE_PROGRAM, "record", "--", "sh",
                       "start.sh"},
                      RunAs::kThisUser),
            0);
  EXPECT_THAT(trace.Log(), HasSubstr("title mine"));
  EXPECT_GT(WeightOf(trace.Folded(), {"inWorker"}), 50);
  const Json marker = FindBy(trace.Info({"--markers"})["markers"], "provider", "UserTiming");
  EXPECT_NE(marker["tid"], marker["pid"]);
  EXPECT_GT(WeightOf(trace.Folded({"--thread", marker["tid"].dump()}), {"inWorker"}), 50);
  EXPECT_EQ(trace.Shell("ls sub"), "");
  EXPECT_THAT(trace.Listing(), ElementsAre("app.js", "start.sh", "sub"));
}

TEST(RecordNode, KilledInAReadOnlyFolderKeepsItsNames) {
  for (const char* folder : {".", "/"}) {
    Recorded trace;
    BackgroundProgram& recorder =
        trace.StartRecording({"--", "env", "-C", folder, "node", "-e", kEndlessScript});
    ASSERT_TRUE(trace.EventuallyHas([](const Json& info) { return info["samples"] > 800; }));
    const Json node = FindBy(trace.Info()["processes"], "name", "node");
    kill(node["pid"], SIGKILL);
    EXPECT_EQ(recorder.Wait(), 128 + SIGKILL);
    EXPECT_GT(WeightOf(trace.Folded(), {"^>_start", "endless>$"}), 500);
    // Node 18 does not report the stub through which it calls its compiler.
    const bool is_node_18 = trace.Shell("node --version").starts_with("v18.");
    EXPECT_LE(trace.Problems()["unnamed_frames"], is_node_18 ? 19 : 0);
    EXPECT_EQ(CountUserTimings(trace.Info()), 1);
    EXPECT_THAT(trace.Listing(), testing::IsEmpty());
    EXPECT_FALSE(HasPerfMap(node));
  }
}

TEST(RecordNode, WithoutFlagsOnlyWasmIsUnnamed) {
  Recorded trace({"phases.js"});
  ASSERT_EQ(trace.Record({"--runtime", "none", "--", "node", "phases.js", "3"}), 0);
  EXPECT_THAT(trace.Log(), testing::Not(HasSubstr("added")));
  const Counts stacks = trace.Folded();
  EXPECT_GT(WeightOf(stacks, {"^>_start", "main", "phaseScript", "fibonacci>$"}), 0);
  EXPECT_THAT(trace.Problems()["unnamed_frames"],
              IsWithin(Sum(stacks) / 20, WeightOf(stacks, {"phaseWasm"})));
}

TEST(RecordNode, AScriptsOwnOptionsAreAddedToOurs) {
  Recorded trace;
  trace.Write("app.js",
              "performance.mark(String(require('v8').getHeapStatistics().heap_size_limit < 1e9));");
  ASSERT_EQ(trace.Record({"--", "sh", "-c", "NODE_OPTIONS=--max-old-space-size=256 node app.js"}),
            0);
  EXPECT_EQ(FindBy(trace.Info()["marker_names"], "name", "true")["count"], 1);
}

TEST(RecordNode, LeavesOnlyTheFilesThatTheUserAskedFor) {
  const auto left_by = [](const std::string& command) {
    Recorded trace({"phases.js"});
    EXPECT_EQ(trace.Record({"--", "sh", "-c", command}), 0);
    return trace.Shell("ls | grep -o '[.]dump$\\|v8[.]log$' | xargs");
  };
  EXPECT_EQ(left_by("node --perf-prof phases.js 2"), ".dump\n");
  EXPECT_EQ(left_by("NODE_OPTIONS=\"$NODE_OPTIONS --perf-prof\" node phases.js 2"), ".dump\n");
  EXPECT_EQ(left_by("node --log-function-events phases.js 2"), "v8.log\n");
  EXPECT_EQ(left_by("node phases.js 2 --log debug"), "\n");
}

TEST(RecordNode, ThatStartsAfterTheRecordingTidiesUpItself) {
  Recorded trace;
  ASSERT_EQ(trace.Record({"--", "sh", "-c",
                          "(until [ -e go ]; do sleep 0.1; done; sleep 0.3; node -p process.pid > "
                          "pid; mv pid ran) &"}),
            0);
  EXPECT_THAT(trace.Log(), HasSubstr("running, which the recording does not wait for"));
  trace.Write("go", "");
  EXPECT_TRUE(Eventually([&] { return trace.Listing() == Words{"go", "ran"}; }, 30));
  EXPECT_FALSE(HasPerfMap({{"pid", std::stoi(ReadFile(trace.PathOf("ran")))}}));
}

TEST(NodeMarks, AreSavedWhereTheMethodsAreReadOnlyAsInNode18) {
  const TempFolder folder;
  folder.Write("marks.txt", "");
  folder.Write("main.cjs", R"(
    const methods = Object.getPrototypeOf(performance);
    Object.defineProperty(methods, 'mark', { value: methods.mark, writable: false, configurable: true });
    require('./node_marks.cjs');
    performance.mark('started');)");
  folder.Shell("cp '" TRACELODE_SOURCE_DIR
               "/src/record/runtimes/node/node_marks.cjs' . && node main.cjs");
  EXPECT_THAT(ReadFile(folder.PathOf("marks.txt")), testing::EndsWith(" started\n"));
}

}  // namespace
}  // namespace tracelode::test
