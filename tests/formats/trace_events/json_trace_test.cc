#include "support/foreign_files.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

TEST(JsonTrace, SamplesGetTheLabelsOfTheirSlices) {
  const FileOf trace(kChromeTrace);
  const std::string click = "Renderer shop.example (7);click https://shop.example/a.js:10:1";
  EXPECT_EQ(trace.Folded(), (Counts{{click, 3'000'000}, {click + ";Layout", 3'000'000}}));
  EXPECT_EQ(FindBy(trace.Report({"--lines"})["functions"], "line", 12)["self"], 3'000'000);
  const Json info = trace.Info();
  EXPECT_EQ(info["format"], "trace-events");
  EXPECT_EQ(info["idle_samples"], 2);
  EXPECT_EQ(FindBy(info["processes"], "pid", 7)["role"], "renderer");
  EXPECT_EQ(FileOf(trace.Saved()).Folded(), trace.Folded());
}

TEST(JsonTrace, IntervalsArePairedWhateverTheirOrder) {
  EXPECT_EQ(FileOf(kChromeTrace)
                .Rows("SELECT name, provider, start_ns / 1000, end_ns / 1000 FROM markers "
                      "WHERE end_ns > start_ns ORDER BY start_ns"),
            Json::parse(R"([["RunTask", "Chromium", 0, 10000], ["Layout", "UserTiming", 500, 2500],
                            ["Request", "Chromium", 1000, 5000], ["Layout", "Chromium", 4000, 7000],
                            ["Hangs", "TraceEvent", 6000, 10000]])"));
}

TEST(JsonTrace, TheBrowsersOwnMarksAreNotThePages) {
  EXPECT_EQ(
      FileOf(kChromeTrace).Rows("SELECT provider FROM markers WHERE name = 'navigationStart'"),
      Json::parse(R"([["blink.user_timing"]])"));
}

TEST(JsonTrace, CountersAndWhatIsNotRead) {
  const FileOf trace(kChromeTrace);
  EXPECT_EQ(
      trace.Rows("SELECT name, max(value) FROM counters GROUP BY name ORDER BY name"),
      Json::parse(
          R"([["cache.hits", 3], ["cache.misses", 1], ["documents", 1], ["dom-nodes", 30], ["js-heap", 4096]])"));
  EXPECT_EQ(trace.Problems(), (Counts{{"unread_data", 1}}));
  EXPECT_THAT(trace.Text("info"), HasSubstr("screenshots"));
  EXPECT_TRUE(IsRefused(FileOf(R"([{"ph": "s", "name": "a", "ts": 1}])").Try("report"), 1,
                        "does not read: flow events"));
}

TEST(JsonTrace, WithoutSamplesTheSlicesAreWeighed) {
  // Times count from 1970, the ids are names, and the list is not closed, as the format allows.
  const FileOf trace(
      R"([{"ph": "X", "name": "inner", "pid": "build", "tid": 1, "ts": 1700000000000002, "dur": 3.5},
                         {"ph": "X", "name": "outer", "pid": "build", "tid": 1, "ts": 1700000000000000, "dur": 10},)");
  EXPECT_EQ(trace.Report()["metric"], "slice-time");
  EXPECT_EQ(trace.Folded(),
            (Counts{{"build (4294967296);outer", 6500}, {"build (4294967296);outer;inner", 3500}}));
  EXPECT_EQ(trace.Problems(), Counts());
  EXPECT_THAT(trace.Text("report", {"--metric", "cpu"}), HasSubstr("try --metric slice-time"));
}

TEST(JsonTrace, ACutFileGivesTheEventsBeforeTheCut) {
  const std::string whole = kChromeTrace;
  const FileOf trace(whole.substr(0, whole.find("\"Hangs\"")));
  EXPECT_EQ(trace.Info()["samples"], 4);
  EXPECT_EQ(trace.Problems()["truncated_file"], 1);
}

TEST(JsonTrace, ASecondProfilerOfOneThreadIsNotCountedTwice) {
  Json twice = Json::parse(kChromeTrace);
  for (Json event : Json(twice["traceEvents"])) {
    event["id"] = "0x2";
    if (event["ph"] == "P") twice["traceEvents"].push_back(event);
  }
  EXPECT_EQ(FileOf(twice.dump()).Folded(), FileOf(kChromeTrace).Folded());
}

TEST(JsonTrace, WithoutSamplesALoopIsIdleAndATaskHasItsSlices) {
  const FileOf trace(R"([
    {"ph": "X", "name": "RunLoop::Run", "pid": 1, "tid": 2, "ts": 1000, "dur": 90000},
    {"ph": "X", "name": "RunTask", "pid": 1, "tid": 2, "ts": 2000, "dur": 10000},
    {"ph": "X", "name": "FunctionCall", "pid": 1, "tid": 2, "ts": 3000, "dur": 8000},
    {"ph": "X", "name": "Layout", "pid": 1, "tid": 2, "ts": 4000, "dur": 5000}])");
  EXPECT_EQ(trace.Report()["total"], 10'000'000);
  EXPECT_EQ(trace.Report({"--tasks", "--thread", "2"})["tasks"][0]["labels"], Json::parse(R"([
    {"name": "Layout", "time_ns": 5000000}, {"name": "Scripts and events", "time_ns": 3000000},
    {"name": "[unlabelled]", "time_ns": 2000000}])"));
}

}  // namespace
}  // namespace tracelode::test
