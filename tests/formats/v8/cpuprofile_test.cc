#include "support/harness.h"

namespace tracelode::test {
namespace {

TEST(CpuProfile, TreeTimesAndKinds) {
  const FileOf trace(kCpuProfile);
  const std::string script = "v8 (-1);(anonymous) file:///a.js:1:5";
  EXPECT_EQ(trace.Folded(), (Counts{{script, 1'500'000},
                                    {script + ";w wasm://wasm/1", 1'000'000},
                                    {"v8 (-1);[truncated]", 900'000}}));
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

TEST(CpuProfile, IsKnownByItsStructureWhateverItsNamesAndOrder) {
  for (const std::string name : {"meta", "libs", "traceEvents", "selfSize", "head"}) {
    const FileOf trace(
        R"({"timeDeltas": [1, 1], "samples": [7, 7], "other": [{"nodes": [[]]}], "nodes": [
      {"callFrame": {"functionName": ")" +
        name + R"("}, "id": 7, "positionTicks": [{"id": 9}]},
      {"children": [7], "callFrame": {"functionName": "caf\u00e9"}, "id": 3}]})");
    EXPECT_EQ(trace.Folded(), (Counts{{"v8 (-1);café;" + name, 2}}));
  }
}

TEST(CpuProfile, ValuesAcrossTheReadersBuffersArriveWhole) {
  constexpr int kSampleCount = 200'000;
  std::string samples = "12345";
  std::string deltas = "250";
  for (int sample = 1; sample < kSampleCount; ++sample) {
    samples += ",12345";
    deltas += ",250";
  }
  const std::string text =
      R"({"nodes": [{"id": 12345, "callFrame": {"functionName": "f"}}], "samples": [)" + samples +
      R"(], "timeDeltas": [)" + deltas + "]}";
  EXPECT_EQ(FileOf(text).Folded(), (Counts{{"v8 (-1);f", kSampleCount}}));
  EXPECT_TRUE(IsRefused(FileOf(text.substr(0, text.size() - 1)).Try("info"), 1, "cut short"));
}

TEST(CpuProfile, TheOldFormMayHaveOnlyHitCounts) {
  const FileOf trace(R"json({"head": {"functionName": "(root)", "hitCount": 0, "children": [
    {"children": [{"functionName": "g", "url": "a.js", "lineNumber": 9, "columnNumber": 2, "hitCount": 5}],
     "functionName": "f", "url": "a.js", "lineNumber": 3, "columnNumber": 1, "hitCount": 2}]}})json");
  EXPECT_EQ(trace.Folded(),
            (Counts{{"v8 (-1);f a.js:3:1", 2}, {"v8 (-1);f a.js:3:1;g a.js:9:2", 5}}));
}

TEST(CpuProfile, TheLineOfAnInlinedCalleeIsNotLentToItsCallersFile) {
  const FileOf trace(R"json({"nodes": [
    {"id": 1, "callFrame": {"functionName": "outer", "url": "a.js", "lineNumber": 1, "columnNumber": 0}, "children": [2],
     "positionTicks": [{"line": 44, "ticks": 2}, {"line": 6, "ticks": 1}]},
    {"id": 2, "callFrame": {"functionName": "step", "url": "b.js", "lineNumber": 42, "columnNumber": 0}}],
    "samples": [1, 1, 1], "timeDeltas": [1, 1, 1]})json");
  EXPECT_EQ(trace.Folded({"--lines"}),
            (Counts{{"v8 (-1);outer a.js:6", 1}, {"v8 (-1);outer a.js:2:1", 2}}));
}

// `times` are the members that give the samples of the functions "busy" (2) and "blocked" (3).
std::string ProfileWithTimes(const std::string& times) {
  return R"json({"nodes": [{"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2, 3]},
    {"id": 2, "callFrame": {"functionName": "busy"}},
    {"id": 3, "callFrame": {"functionName": "blocked"}}], "startTime": 0, )json" +
         times + "}";
}

TEST(CpuProfile, SamplesWeighTheTimeToTheNext) {
  const FileOf trace(ProfileWithTimes(
      R"("endTime": 10000000, "samples": [2, 2, 3], "timeDeltas": [0, 500000, 500000])"));
  const Counts times = {{"v8 (-1);busy", 1'000'000'000}, {"v8 (-1);blocked", 9'000'000'000}};
  EXPECT_EQ(trace.Folded(), times);
  EXPECT_EQ(FileOf(trace.Saved()).Folded(), times);

  const Json report = trace.Report();
  EXPECT_EQ(report["unit"], "ns");
  EXPECT_EQ(report["total_samples"], 3);
  EXPECT_EQ(report["functions"][0]["name"], "blocked");
  EXPECT_EQ(report["functions"][0]["self_time_ns"], 9'000'000'000);
  EXPECT_EQ(trace.Report({"--tree"})["roots"][0]["children"][0]["name"], "blocked");

  const Json firefox = Json::parse(trace.Text("export", {"--format", "firefox", "-o", "-"}));
  EXPECT_EQ(firefox["threads"][0]["samples"]["weight"], Json::parse("[500, 500, 9000]"));
  const Outcome diff = Tracelode({"diff", trace.path(), trace.path(), "--json"});
  EXPECT_EQ(Json::parse(diff.out)["total"]["after"], 10e9);
}

TEST(CpuProfile, SamplesOutOfOrderAreSortedFirst) {
  const FileOf trace(ProfileWithTimes(
      R"("endTime": 5000, "samples": [2, 2, 3, 2], "timeDeltas": [1000, 2000, -1000, 2000])"));
  EXPECT_EQ(trace.Rows("SELECT DISTINCT period_ns FROM samples"), Json::parse("[[1000000]]"));
  EXPECT_EQ(trace.Folded(), (Counts{{"v8 (-1);busy", 3}, {"v8 (-1);blocked", 1}}));
}

}  // namespace
}  // namespace tracelode::test
