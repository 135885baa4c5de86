// Real Windows builds of Node, under Wine, with the mock in place of ETW.

#include <filesystem>

#include "support/record/recorded.h"
#include "support/record/wine_recorder.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

class LongWineNode : public WineRecorder, public testing::WithParamInterface<int> {
 protected:
  void SetUp() override {
    const std::string node =
        fmt::format("{}/build/windows-node/{}", TRACELODE_SOURCE_DIR, GetParam());
    if (!std::filesystem::exists(node + "/node.exe"))
      GTEST_SKIP() << "./dev test --full installs it with micromamba";
    Run(
        fmt::format("mkdir node && cp '{}/node.exe' '{}/../node_shim/winmm.dll' node && "
                    "cp '{}'/tests/record/programs/*.js .",
                    node, kMockedPrograms, TRACELODE_SOURCE_DIR));
  }

  std::string Record(const std::string& words) const {
    std::string said =
        Run(R"(WINEPATH="$WINEPATH;$PWD/node" tracelode record --no-symbols )" + words);
    EXPECT_THAT(said, HasSubstr("status 0\n"));
    return said;
  }
};

// Each function runs inside a measure of its own name. Only those functions have no URL.
TEST_P(LongWineNode, NamesCodeThatIsCollectedAndWouldBeMoved) {
  for (const std::string starter : {"", "cmd /c "}) {
    Record(fmt::format("-- {}node churn.js", starter));
    const Json counts = Output().Rows(
        "SELECT sum(f.name = m.name), sum(f.kind = 'unknown'), "
        "sum(f.name != m.name AND f.kind = 'js' AND ifnull(f.url, '') = '') FROM samples a "
        "JOIN markers m ON a.time_ns BETWEEN m.start_ns AND m.end_ns "
        "JOIN stacks s ON s.id = a.stack_id JOIN functions f ON f.id = s.function_id",
        {"--no-symbols"})[0];
    const int right = counts[0];
    const int wrong = counts[2];
    // Without a flag on its own command line, Node 20 runs builtins that it does not report.
    const int missing = GetParam() == 20 && !starter.empty() ? 0 : counts[1].get<int>();
    EXPECT_GT(right, 300) << starter;
    EXPECT_LE((wrong + missing) * 100, right) << starter << counts;
  }
}

TEST_P(LongWineNode, GivesEachThreadItsMeasuresAndHeap) {
  folder_.Write("app.js", R"(
    const { Worker, isMainThread } = require('worker_threads');
    globalThis.kept = [];
    function keepInMain() { for (let i = 0; i < 256; i++) kept.push(new Array(8192).fill(i)); }
    function keepInWorker() { for (let i = 0; i < 128; i++) kept.push(new Array(8192).fill(i)); }
    (isMainThread ? keepInMain : keepInWorker)();
    performance.measure(isMainThread ? 'main' : 'worker');
    if (isMainThread) new Worker(__filename, { execArgv: process.execArgv });
    setInterval(() => {}, 1000);)");
  Record("--heap --duration 6s -- node app.js");
  const Counts live =
      Output().Folded({"--no-symbols", "--metric", "heap-live", "--allocator", "js"});
  EXPECT_THAT(WeightOf(live, {"keepInMain"}), IsWithin(3 << 20, 16 << 20));
  EXPECT_THAT(WeightOf(live, {"keepInWorker"}), IsWithin(2 << 20, 8 << 20));
  EXPECT_EQ(Output().Rows("SELECT count(DISTINCT name), count(DISTINCT thread_id) FROM markers "
                          "WHERE provider = 'UserTiming'"),
            Json::parse("[[2, 2]]"));
  for (const char* problem : {"jit_rundown_conflicts", "js_heap_unread", "lost_js_heap_profiles"})
    EXPECT_EQ(Output().Problems().count(problem), 0U) << problem;
}

TEST_P(LongWineNode, ChangesNothingThatTheProgramSees) {
  folder_.Write("app.js", R"(
    const { spawn, execSync } = require('child_process');
    const { Worker, isMainThread, workerData } = require('worker_threads');
    const flag = process.version.startsWith('v20') ? '--experimental-permission' : '--permission';
    const run = (flags, then) =>
        spawn(process.execPath, [...flags, '-p', '"child: " + process.execArgv.length'],
              { stdio: 'inherit' }).on('exit', then);
    if (isMainThread) {
      console.log(`parent: ${process.execArgv.length} flags`);
      execSync(`node ${flag} -e 1`, { stdio: 'inherit' });
      new Worker(__filename, { workerData: 'outer' }).on('exit', () =>
          run([], () => run([flag], (status) => process.exit(status))));
    } else if (workerData === 'outer') {
      new Worker(__filename, { execArgv: process.execArgv });
    })");
  EXPECT_THAT(Record("-- node app.js"),
              testing::ContainsRegex("parent: 0 flags\n(.|\n)*child: 2\n(.|\n)*child: 3\n"));
  folder_.Write("job.cmd", fmt::format("@node --{}permission -e 1\r\n",
                                       GetParam() == 20 ? "experimental-" : ""));
  Record("-- job.cmd");
}

TEST_P(LongWineNode, AnExitOfItsOwnLeavesNoHeapUnread) {
  Record("--heap -- node -e 1");
  EXPECT_EQ(Output().Problems()["js_heap_unread"], 0);
}

INSTANTIATE_TEST_SUITE_P(LongVersions, LongWineNode, testing::Values(20, 22));

}  // namespace
}  // namespace tracelode::test
