// A browser's slices, as Chrome logs them through ETW.
#include <fmt/core.h>

#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string ChromeSlice(const std::string& name, int begin_ms, int end_ms,
                        const std::string& fields = "") {
  const auto edge = [&](const char* phase, int time, const std::string& own_fields) {
    return fmt::format(
        "{0}ms event provider=Google.Chrome tid=1 name={1} Phase:str={2} Id:u64=7 "
        "Timestamp:us={0}ms {3}\n",
        time, name, phase, own_fields);
  };
  return edge("Begin", begin_ms, fields) + edge("End", end_ms, "");
}

// One task of 20 ms, in which `draw` forces a layout, and a short one.
std::string BrowserScenario() {
  return R"(
    0s interval period=1ms
    0s process.start pid=50 name=chrome.exe command=chrome.exe
    0s process.start pid=100 parent=50 name=chrome.exe command='chrome.exe --type=renderer'
    0s thread.start pid=100 tid=1 name=CrRendererMain
    0s thread.start pid=100 tid=2 name=Compositor
    0s image.load pid=100 base=0x400000 size=0x10000 path=C:\chrome.dll
    0s js.load pid=100 start=0x1000 size=0x100 name='JS:~draw https://example.com/app.js:3:14'
    12.5ms sample tid=1 stack=0x400010,0x1010
    13.5ms sample tid=1 stack=0x400010,0x1010,0x400020
    15.5ms sample tid=1 stack=0x400010,0x1010,0x400020,0x400030
    16.5ms sample tid=1 stack=0x400010,0x1010,0x400020,0x400040
    16.6ms sample tid=2 stack=0x400050
    18.5ms sample tid=1 stack=0x400010,0x1010,0x400020,0x400060
    25.5ms sample tid=1 stack=0x400010,0x400070
    28.5ms sample tid=1 stack=0x400010,0x400080
    41.5ms sample tid=1 stack=0x400010,0x400090
    60ms event provider=Google.Chrome tid=1 name=performance.measure Phase:str=Begin Id:u64=9 Timestamp:us=39ms measureName:str=Layout
    60ms event provider=Google.Chrome tid=1 name=performance.measure Phase:str=End Id:u64=9 Timestamp:us=45ms
  )" + ChromeSlice("RunTask", 10, 30) +
         ChromeSlice("EventDispatch", 11, 22, "type:str=click") + ChromeSlice("Layout", 15, 21) +
         ChromeSlice("MinorGC", 18, 19) + ChromeSlice("UpdateLayoutTree", 25, 27) +
         ChromeSlice("RunTask", 40, 43);
}

Counts RowsOf(const Json& report, const std::string& key) {
  Counts rows;
  for (const Json& row : report[key]) rows[row["name"]] = row["self"];
  return rows;
}

class SliceLabels : public testing::Test {
 protected:
  const Scenario trace_{BrowserScenario()};
};

TEST_F(SliceLabels, StandUnderTheScriptThatCausedThemOrElseAtTheRoot) {
  const std::string process = "chrome.exe renderer (100);";
  const std::string draw = process + "chrome.dll!0x10;draw https://example.com/app.js:3:14";
  EXPECT_EQ(trace_.Folded(), (Counts{{draw, 1},
                                     {draw + ";chrome.dll!0x20", 1},
                                     {draw + ";Layout;chrome.dll!0x20;chrome.dll!0x30", 1},
                                     {draw + ";Layout;chrome.dll!0x20;chrome.dll!0x40", 1},
                                     {draw + ";GC;chrome.dll!0x20;chrome.dll!0x60", 1},
                                     {process + "Style;chrome.dll!0x10;chrome.dll!0x70", 1},
                                     {process + "chrome.dll!0x10;chrome.dll!0x80", 1},
                                     {process + "chrome.dll!0x10;chrome.dll!0x90", 1},
                                     {process + "Compositing;chrome.dll!0x50", 1}}));
}

TEST_F(SliceLabels, EachSampleCountsUnderOneAndNativeCodeIsNoInterpreter) {
  const Counts expected = {{"JS interpreter", 1}, {"Native code called by scripts", 1},
                           {"Layout", 2},         {"GC", 1},
                           {"Style", 1},          {"Compositing", 1},
                           {"[unlabelled]", 2}};
  const Json report = trace_.Report({"--by", "label"});
  EXPECT_EQ(RowsOf(report, "labels"), expected);
  EXPECT_EQ(report["labels"].front()["name"], "Layout");
  EXPECT_EQ(RowsOf(trace_.Report({"--by", "label", "--labels", "default"}), "labels"), expected);
  EXPECT_EQ(RowsOf(trace_.Report({"--by", "module"}), "modules"),
            (Counts{{"chrome.dll", 8}, {"[generated code]", 1}}));
}

TEST_F(SliceLabels, ASavedTraceGetsNoneTwice) {
  EXPECT_EQ(FileOf(trace_.Saved()).Folded(), trace_.Folded());
  const Words all = {"--labels", "default"};
  EXPECT_EQ(FileOf(trace_.Saved(all)).Folded(all), trace_.Folded(all));
}

TEST_F(SliceLabels, APagesMeasureIsNoSliceWhateverItsName) {
  EXPECT_EQ(RowsOf(trace_.Report({"--by", "label", "--during", "Layout"}), "labels"),
            (Counts{{"[unlabelled]", 1}}));
  EXPECT_EQ(trace_.Report({"--during", "MinorGC"})["total"], 1);
}

TEST_F(SliceLabels, TheDefaultReportBeginsWithLabelsAndListsNoOffset) {
  EXPECT_THAT(
      trace_.Text("report"),
      AllOf(testing::ContainsRegex("Label\n[^\n]*Layout\n.*draw https.*chrome.dll!.unnamed"),
            Not(HasSubstr("0x"))));
  EXPECT_THAT(trace_.Text("report", {"--by", "function"}), HasSubstr("chrome.dll!0x30"));
}

TEST_F(SliceLabels, FramesCanBeMergedOrNarrowedToScripts) {
  const Json tree = trace_.Report({"--frames", "merged", "--callers", "Layout"});
  const Json& caller = tree["roots"][0]["children"][0];
  EXPECT_EQ(caller["name"], "draw");
  EXPECT_EQ(caller["children"][0]["label"], "chrome.dll![unnamed]");
  EXPECT_EQ(RowsOf(trace_.Report({"--frames", "scripts"}), "functions"),
            (Counts{{"draw", 5}, {"[no script]", 4}}));
  EXPECT_TRUE(IsRefused(trace_.Try("report", {"--frames", "some"}), 2, "not 'some'"));
  EXPECT_TRUE(IsRefused(trace_.Try("report", {"--by", "label", "--tree"}), 2, "--labels default"));
}

TEST_F(SliceLabels, TasksHaveTheirLabelsAndTheirScript) {
  const Json report = trace_.Report({"--tasks"});
  ASSERT_EQ(report["task_count"], 2);
  const Json& task = report["tasks"][0];
  EXPECT_EQ(task["duration_ns"], 20'000'000);
  EXPECT_EQ(task["script"], "draw https://example.com/app.js:3:14");
  EXPECT_EQ(task["entry"], "EventDispatch click");
  EXPECT_EQ(task["labels"][0], (Json{{"name", "Layout"}, {"time_ns", 2'000'000}}));
  EXPECT_EQ(FindBy(task["labels"], "name", "[not sampled]")["time_ns"], 13'000'000);
  EXPECT_EQ(trace_.Report({"--tasks", "--from", "35ms"})["task_count"], 1);
}

TEST_F(SliceLabels, ProcessesAreFoundByRoleAndByName) {
  EXPECT_EQ(trace_.Rows("SELECT role FROM processes ORDER BY pid"),
            Json::parse(R"([["browser"], ["renderer"]])"));
  EXPECT_EQ(trace_.Report({"--process", "renderer"})["total"], 9);
  EXPECT_EQ(trace_.Report({"--process", "chrome"})["total"], 9);
  EXPECT_EQ(trace_.Report({"--process", "browser"})["total"], 0);
}

TEST_F(SliceLabels, SqlAndScrubbingKeepTheirNamesAndDepths) {
  const std::string query = "SELECT name, depth, category FROM slices ORDER BY start_ns";
  const Json expected = Json::parse(R"([["RunTask", 0, "Task"],
      ["EventDispatch", 1, "Scripts and events"], ["Layout", 2, "Layout"], ["MinorGC", 3, "GC"],
      ["UpdateLayoutTree", 1, "Style"], ["RunTask", 0, "Task"]])");
  EXPECT_EQ(trace_.Rows(query), expected);
  EXPECT_EQ(FileOf(trace_.Saved({"--scrub"})).Rows(query), expected);
}

TEST_F(SliceLabels, ExportsCarryThemWithTheirCategories) {
  const auto exported = [&](const std::string& format) {
    return Json::parse(trace_.Text("export", {"--format", format, "-o", "-"}));
  };
  EXPECT_EQ(FindBy(exported("chrome")["traceEvents"], "name", "UpdateLayoutTree")["cat"], "Style");

  const Json profile = exported("firefox");
  const auto name_of = [&](const Json& category) {
    return profile["meta"]["categories"].at(category.get<size_t>())["name"];
  };
  const Json& thread = FindBy(profile["threads"], "name", "CrRendererMain");
  EXPECT_EQ(name_of(thread["markers"]["category"][2]), "Layout");
  const Json& shared = profile["shared"];
  Counts samples;
  for (const size_t stack : thread["samples"]["stack"]) {
    const size_t frame = shared["stackTable"]["frame"][stack];
    ++samples[name_of(shared["frameTable"]["category"][frame])];
  }
  EXPECT_EQ(samples["Layout"], 2);
  EXPECT_EQ(samples["GC"], 1);
}

TEST(SlicesOfFirefox, LabelItsUnnamedCodeAndCompareOnlyInWhatChromiumHasToo) {
  const Scenario firefox(WithApp(R"(
    0s interval period=1ms
    20ms event provider=Mozilla.FirefoxTraceLogger tid=1 name=DOMEvent StartTime:ticks=10ms EndTime:ticks=20ms Phase:u8=1
    20ms event provider=Mozilla.FirefoxTraceLogger tid=1 name=GCMinor StartTime:ticks=14ms EndTime:ticks=15ms Phase:u8=1
    10.5ms sample tid=1 stack=0x400010
    11.5ms sample tid=1 stack=0x400010,0x7000,0x7100
    12.5ms sample tid=1 stack=0x400010,0x7000,0x400020
    14.5ms sample tid=1 stack=0x400010,0x7000,0x400020
  )"));
  EXPECT_EQ(
      RowsOf(firefox.Report({"--by", "label"}), "labels"),
      (Counts{
          {"Scripts and events", 1}, {"JS", 1}, {"Native code called by scripts", 1}, {"GC", 1}}));

  const Scenario chromium(BrowserScenario());
  const Json rows = Json::parse(
      Tracelode({"diff", firefox.path(), chromium.path(), "--by", "label", "--all", "--json"})
          .out)["rows"];
  EXPECT_EQ(FindBy(rows, "name", "JS")["self"]["change"], 0);
  EXPECT_EQ(FindBy(rows, "name", "DOM, runtime, parsing and compiling")["self"]["change"], -1e6);
}

}  // namespace
}  // namespace tracelode::test
