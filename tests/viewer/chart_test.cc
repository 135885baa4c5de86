// The flame chart, and other answers about calls that lie in time order.
#include <fmt/core.h>

#include "support/foreign_files.h"
#include "support/harness.h"
#include "support/viewed.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// main calls a for 3 ms, then b, which calls itself, for 2. After a pause it calls b again.
constexpr const char* kCallsInOrder = R"(
  0s js.load pid=100 start=0x1000 name=main
  0s js.load pid=100 start=0x2000 name=a
  0s js.load pid=100 start=0x3000 name=Überprüfen
  1ms sample tid=1 stack=0x1010,0x2010
  2ms sample tid=1 stack=0x1010,0x2010
  3ms sample tid=1 stack=0x1010,0x2010
  4ms sample tid=1 stack=0x1010,0x3010,0x3010
  5ms sample tid=1 stack=0x1010,0x3010,0x3010,0x3010
  20ms sample tid=1 stack=0x1010,0x3010
  1ms event provider=App tid=1 name=short opcode=1
  2ms event provider=App tid=1 name=short opcode=2
  3ms event provider=App tid=1 name=long opcode=1
  9ms event provider=App tid=1 name=long opcode=2
)";

std::string BusiestThreadOf(const Viewed& viewer) {
  return viewer["overview"]["processes"][0]["threads"][0]["id"].dump();
}

// Each as "INDENT NAME FROM-TO", in milliseconds.
Words CallsOf(const Json& chart) {
  Words boxes;
  const Json& calls = chart["calls"];
  for (size_t row = 0; row < calls["name"].size(); ++row) {
    const std::string name = chart["names"][calls["name"][row].get<size_t>()]["name"];
    boxes.push_back(fmt::format("{}{} {}-{}", std::string(calls["depth"][row], ' '), name,
                                calls["from"][row].get<int64_t>() / 1'000'000,
                                calls["to"][row].get<int64_t>() / 1'000'000));
  }
  return boxes;
}

TEST(ViewerChart, CallsLieInTimeOrderAndEndAtAPause) {
  const Scenario trace(WithApp(kCallsInOrder));
  const Viewed viewer(trace);
  const std::string chart = "chart?thread=" + BusiestThreadOf(viewer);
  const Json whole = viewer[chart + "&from=0&to=21000000"];
  EXPECT_THAT(CallsOf(whole),
              ElementsAre("main 1-6", " a 1-4", " Überprüfen 4-6", "  Überprüfen 4-6",
                          "   Überprüfen 5-6", "main 20-21", " Überprüfen 20-21"));
  EXPECT_EQ(whole["lanes"][0]["bars"][1]["name"], "long");
  EXPECT_THAT(CallsOf(viewer[chart + "&from=2200000&to=2300000"]),
              ElementsAre("main 2-3", " a 2-3"));
  const Json coarse = viewer[chart + "&from=0&to=21000000&buckets=2"];
  EXPECT_EQ(coarse["sampleCount"], 6);
  EXPECT_EQ(coarse["drawnCount"], 2);
}

TEST(ViewerChart, AClickSelectsTheWholeCall) {
  const Scenario trace(WithApp(kCallsInOrder));
  const Viewed viewer(trace);
  const std::string call = "call?at=2000000&thread=" + BusiestThreadOf(viewer);
  EXPECT_EQ(viewer[call + "&depth=1"], Json::parse(R"({"from": 1000000, "to": 4000000})"));
  EXPECT_EQ(viewer[call + "&depth=0"]["to"], 6'000'000);
}

TEST(ViewerAnswers, SearchIgnoresCaseInEveryAlphabetAndCallersSkipRecursion) {
  const Scenario trace(WithApp(kCallsInOrder));
  const Viewed viewer(trace);
  const Json found = viewer["functions?search=%C3%BCBERpr"];
  EXPECT_EQ(found["shown"][0], 3);
  const Json callers =
      viewer["tree?up=1&foldsRecursion=1&root=" + found["functions"][0]["key"].get<std::string>()];
  EXPECT_EQ(callers["nodes"]["value"], Json::parse("[3, 3]"));
  EXPECT_EQ(callers["names"][1]["name"], "main");
}

TEST(ViewerAnswers, MarkersSortByLengthAndGiveTheirWindows) {
  const Scenario trace(WithApp(kCallsInOrder));
  const Viewed viewer(trace);
  EXPECT_EQ(viewer["markers?sort=length&limit=1"]["markers"][0]["name"], "long");
  EXPECT_EQ(viewer["windows?during=long"]["windows"],
            Json::parse(R"([{"from": 3000000, "to": 9000000}])"));
}

TEST(ViewerAnswers, ThousandsOfThreadsFitAnAddress) {
  std::string text;
  for (int tid = 10; tid < 5010; ++tid) {
    text += fmt::format("0s thread.start pid=100 tid={0} name={1}\n1ms sample tid={0} stack=0x10\n",
                        tid, tid % 2 == 0 ? "even" : "odd");
  }
  const Scenario trace(WithApp(text));
  const Viewed viewer(trace, {"--thread", "even"});
  EXPECT_EQ(viewer["functions?" + viewer.first_state()]["total"][0], 2500);
}

TEST(ViewerAnswers, OnlyProblemsThatBearOnTheSelectionAreMentioned) {
  const Scenario trace(
      WithApp(std::string(kCallsInOrder) + "30ms sample tid=1 stack=0x1010,0x9990"));
  const Viewed viewer(trace, {"--no-symbols"});
  EXPECT_THAT(viewer["digest"]["problems"], testing::SizeIs(1));
  EXPECT_THAT(viewer["digest?to=25000000"]["problems"], IsEmpty());

  const FileOf with_screenshots(kChromeTrace);
  EXPECT_EQ(with_screenshots.Problems()["unread_data"], 1);
  EXPECT_THAT(Viewed(with_screenshots, {"--no-symbols"})["digest"]["problems"], IsEmpty());
}

}  // namespace
}  // namespace tracelode::test
