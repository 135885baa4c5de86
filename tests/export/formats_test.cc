// consumers.test.mjs loads these formats in their real readers.
#include <fmt/core.h>

#include <numeric>

#include "support/etl/call_scenario.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string Exported(const Files& trace, const std::string& format, Words options = {}) {
  options.insert(options.end(), {"--format", format, "-o", "-", "--no-symbols"});
  return trace.Text("export", options);
}

Json ExportedJson(const Files& trace, const std::string& format, const Words& options = {}) {
  return Json::parse(Exported(trace, format, options));
}

// The weights of a table of samples or allocations, by the stack's innermost function.
Counts WeightsIn(const Json& profile, const Json& table) {
  const Json& shared = profile["shared"];
  Counts weights;
  for (size_t row = 0; row < table["length"]; ++row) {
    const size_t frame = shared["stackTable"]["frame"].at(table["stack"][row].get<size_t>());
    const size_t function = shared["frameTable"]["func"].at(frame);
    const size_t name = shared["funcTable"]["name"].at(function);
    weights[shared["stringArray"].at(name)] +=
        table["weight"].is_null() ? 1 : table["weight"][row].get<int64_t>();
  }
  return weights;
}

TEST(Exports, EveryFormatHoldsEveryMetricThatItCanAlsoWhenEmpty) {
  const Scenario trace(RichScenario() +
                       "47ms vm.alloc tid=1 address=0x10000 size=8192 flags=0x3000");
  const Counts totals = {{"cpu", 4},
                         {"wait", 25'000'000},
                         {"heap-total", 300},
                         {"heap-live", 100},
                         {"heap-peak", 300},
                         {"heap-retained", 100},
                         {"vm-reserved", 8192},
                         {"vm-committed", 8192},
                         {"heap-older-frees", 1}};
  const TempFolder folder;
  for (const auto& [metric, total] : totals) {
    for (const bool is_empty : {false, true}) {
      const Words options = {"--metric", metric, "--to", is_empty ? "1ms" : "1s"};
      EXPECT_EQ(ExportedJson(trace, "speedscope", options)["profiles"][0]["endValue"],
                is_empty ? 0 : total)
          << metric;
      const Json profile = ExportedJson(trace, "firefox", options);
      int64_t sum = 0;
      for (const Json& thread : profile["threads"])
        sum += Sum(WeightsIn(profile, thread["samples"]));
      EXPECT_EQ(sum * (metric == "wait" ? 1'000'000 : 1), is_empty ? 0 : total) << metric;
      EXPECT_THAT(Exported(trace, "svg", options), HasSubstr("lost_events (2)"));
      folder.Write("out.gz", Exported(trace, "pprof", options));
      EXPECT_THAT(folder.Shell("gzip -dc out.gz"), HasSubstr("lost_events (2)"));
    }
  }
  EXPECT_TRUE(
      IsRefused(trace.Try("export", {"--format", "chrome", "-o", "-", "--metric", "heap-live"}), 2,
                "chrome holds only what takes time"));
}

TEST(Exports, FirefoxPairsAFreeOnAnotherThreadAndKeepsScriptsAndMarkers) {
  const Json profile = ExportedJson(Scenario(RichScenario()), "firefox", {"--process", "app"});
  const Json& allocations = FindBy(profile["threads"], "name", "main")["nativeAllocations"];
  EXPECT_EQ(allocations["weight"], Json({100, 200, -200}));
  EXPECT_EQ(allocations["memoryAddress"][1], allocations["memoryAddress"][2]);
  std::vector<int> levels = profile["counters"][0]["samples"]["count"];
  std::partial_sum(levels.begin(), levels.end(), levels.begin());
  EXPECT_EQ(levels.front(), 0);
  EXPECT_EQ(std::ranges::max(levels), 300);
  EXPECT_EQ(levels.back(), 100);

  const Json& markers = FindBy(profile["threads"], "name", "worker")["markers"];
  EXPECT_EQ(markers["startTime"], Json({12, 16, 21}));
  EXPECT_EQ(markers["endTime"], Json({14, 33, nullptr}));
  EXPECT_THAT(markers["data"][2].dump(), HasSubstr("\"18446744073709551615\""));

  const Json& functions = profile["shared"]["funcTable"];
  const auto script = std::find(functions["isJS"].begin(), functions["isJS"].end(), true);
  EXPECT_EQ(functions["lineNumber"].at(script - functions["isJS"].begin()), 3);
  EXPECT_EQ(profile["shared"]["sources"]["length"], 1);
}

TEST(Exports, AReusedIdIsAnotherThread) {
  const Json profile = ExportedJson(Scenario(WithApp(R"(
    1ms sample tid=1 stack=0x400010
    2ms thread.end pid=100 tid=1
    3ms thread.start pid=100 tid=1 name=second
    4ms sample tid=1 stack=0x400010)")),
                                    "firefox");
  ASSERT_EQ(profile["threads"].size(), 2U);
  EXPECT_NE(profile["threads"][0]["tid"], profile["threads"][1]["tid"]);
  EXPECT_EQ(profile["threads"][1]["name"], "second (1)");
}

// Each as "NAME START+LENGTH", in milliseconds.
Words SpansOf(const Json& trace) {
  Words spans;
  for (const Json& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    spans.push_back(fmt::format("{} {}+{}", event["name"].get<std::string>(),
                                event["ts"].get<int>() / 1000, event["dur"].get<int>() / 1000));
  }
  return spans;
}

TEST(Exports, ChromeJoinsNeighbouringSamplesIntoSpans) {
  EXPECT_THAT(SpansOf(ExportedJson(Scenario(CallScenario()), "chrome", {"--thread", "main"})),
              ElementsAre("main 1+2", "a 1+2", "leaf x.js:1:2 1+2", "main 4+7", "a 4+1",
                          "leaf x.js:1:2 4+1", "b 5+3", "leaf x.js:1:2 5+3", "a 8+2", "a 8+2"));
}

TEST(Exports, ChromeHasWaitsCountersAndMarkersThatOverlap) {
  const Json trace = ExportedJson(Scenario(RichScenario() + R"(
    30ms event provider=App tid=2 name=Late opcode=1
    40ms event provider=App tid=2 name=Late opcode=2)"),
                                  "chrome", {"--metric", "wait"});
  EXPECT_THAT(SpansOf(trace), ElementsAre("app.exe!0x100 10+25", "app.exe!0x110 10+25",
                                          "Paint 12+2", "Paint 16+17", "Late 30+10"));
  const Json& events = trace["traceEvents"];
  EXPECT_NE(FindBy(events, "name", "Late")["tid"], FindBy(events, "name", "Paint")["tid"]);
  EXPECT_EQ(FindBy(events, "ts", 47'000)["args"]["bytes"], 300);
}

TEST(Exports, ScrubbingReachesEveryFormat) {
  const Scenario trace(RichScenario());
  const TempFolder folder;
  for (const std::string format : {"firefox", "pprof", "speedscope", "chrome", "svg"}) {
    const auto text_of = [&](const Words& options) {
      folder.Write("out", Exported(trace, format, options));
      // The profiler's categories have one with the marker's name.
      return folder.Shell(R"(gzip -dcf out | sed 's/"Paint","color"//')");
    };
    EXPECT_THAT(text_of({}), HasSubstr("example.com")) << format;
    EXPECT_THAT(text_of({"--scrub", "--process", "app"}),
                Not(testing::AnyOf(HasSubstr("example.com"), HasSubstr("other.exe"),
                                   HasSubstr("Paint"), HasSubstr("trace.etl"))))
        << format;
  }
}

TEST(Exports, JsonIsGzippedByItsName) {
  const Scenario trace(CallScenario());
  const TempFolder folder;
  trace.Text("export", {"--format", "firefox", "-o", folder.PathOf("out.json.GZ"), "--no-symbols"});
  EXPECT_EQ(folder.Shell("gzip -dc < out.json.GZ"), Exported(trace, "firefox"));
}

TEST(LongLargeInput, AnExportTooLargeForATabSaysHowToNarrowIt) {
  // Each sample begins 1,000 spans with a name of 200 letters.
  std::string text = "0s js.load pid=100 start=0x1000 name=" + std::string(200, 'f') + "\n";
  for (int i = 1; i <= 1100; ++i) text += fmt::format("{}s sample tid=1 stack=0x1010*1000\n", i);
  const Scenario trace(WithApp(text));
  const auto messages_up_to = [&](const char* end) {
    return trace.Try("export", {"--format", "chrome", "-o", "/dev/null", "--to", end}).messages;
  };
  EXPECT_THAT(messages_up_to("1h"), HasSubstr("Narrow it with --process"));
  EXPECT_THAT(messages_up_to("10s"), Not(HasSubstr("Narrow")));
}

}  // namespace
}  // namespace tracelode::test
