#include "support/harness.h"

namespace tracelode::test {
namespace {

TEST(CpuProfile, TreeTimesAndKinds) {
  const FileOf trace(kCpuProfile);
  const std::string script = "v8 (-1);(anonymous) file:///a.js:1:5";
  EXPECT_EQ(trace.Folded(),
            (Counts{{script, 1}, {script + ";w wasm://wasm/1", 1}, {"v8 (-1);[truncated]", 1}}));
  const Json wasm = FindBy(trace.Report()["functions"], "name", "w");
  EXPECT_EQ(wasm["kind"], "wasm");
  EXPECT_EQ(wasm["self_time_ns"], 1'000'000);
  EXPECT_EQ(trace.Info()["idle_samples"], 1);
  EXPECT_EQ(trace.Info()["duration_ns"], 4'000'000);
  EXPECT_EQ(trace.Problems(), (Counts{{"malformed_records", 1}}));
}

TEST(CpuProfile, ThoseOfWorkersAreOneRecording) {
  const TempFolder folder;
  const Files trace({folder.Write("CPU.20240101.120000.77.0.001.cpuprofile", kCpuProfile),
                     folder.Write("CPU.20240101.120000.77.1.002.cpuprofile", kCpuProfile)});
  const Json processes = trace.Info()["processes"];
  ASSERT_EQ(processes.size(), 1U);
  EXPECT_EQ(processes[0]["pid"], 77);
  EXPECT_EQ(processes[0]["threads"].size(), 2U);
}

TEST(CpuProfile, ASampleInTheRootLeavesOneTree) {
  const TempFolder folder;
  const Files trace({folder.Write("12:30.cpuprofile", R"json({"nodes": [
    {"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2, 3]},
    {"id": 2, "callFrame": {"functionName": "a"}}, {"id": 3, "callFrame": {"functionName": "b"}}],
    "samples": [2, 1, 3], "timeDeltas": [1, 1, 1]})json")});
  EXPECT_EQ(trace.Folded({"--thread", "12:30*"}),
            (Counts{{"v8 (-1);a", 1}, {"v8 (-1);(root)", 1}, {"v8 (-1);b", 1}}));
}

}  // namespace
}  // namespace tracelode::test
