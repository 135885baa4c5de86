#include "support/random_changes.h"

namespace tracelode::test {
namespace {

constexpr const char* kCpuProfile = R"json({"nodes": [
{"id": 1, "callFrame": {"functionName": "(root)", "lineNumber": -1}, "children": [2, 3]},
{"id": 2, "callFrame": {"functionName": "(idle)", "lineNumber": -1}},
{"id": 3, "callFrame": {"functionName": "", "url": "file:///a.js", "lineNumber": 0, "columnNumber": 4}, "children": [4]},
{"id": 4, "callFrame": {"functionName": "w", "url": "wasm://wasm/1", "lineNumber": 0, "columnNumber": 57}},
{"id": 5, "callFrame": {"functionName": "circle"}, "children": [5]}],
"startTime": 5000, "endTime": 9000, "samples": [4, 2, 3, 5], "timeDeltas": [100, 1000, 500, 1500]})json";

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
  ExpectToSurviveChanges(kCpuProfile, 100);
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

}  // namespace
}  // namespace tracelode::test
