#include <fmt/core.h>

#include "support/etl/call_scenario.h"
#include "support/harness.h"
#include "support/symbols/sample_library.h"
#include "support/viewed.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;

// Each node as "INDENT NAME WEIGHT".
Words RowsOf(const Json& tree) {
  Words rows;
  const Json& nodes = tree["nodes"];
  for (size_t row = 0; row < nodes["name"].size(); ++row) {
    const Json& index = nodes["name"][row];
    const Json name = index.is_null() ? Json("…") : tree["names"][index.get<size_t>()]["name"];
    rows.push_back(fmt::format("{}{} {}", std::string(nodes["depth"][row], ' '),
                               name.get<std::string>(), nodes["value"][row].dump()));
  }
  return rows;
}

std::string KeyOf(const Viewed& viewer, const std::string& name) {
  return FindBy(viewer["functions"]["functions"], "name", name)["key"];
}

std::string IdOfThread(const Viewed& viewer, const std::string& label) {
  const Json overview = viewer["overview"];
  const Json& app = FindBy(overview["processes"], "label", "app.exe (100)");
  return FindBy(app["threads"], "label", label)["id"].dump();
}

TEST(ViewerAnswers, TreesInBothDirections) {
  const Scenario trace(CallScenario());
  const Viewed viewer(trace);
  EXPECT_THAT(RowsOf(viewer["tree"]), ElementsAre("app.exe (100) 10", " main 10", "  a 6",
                                                  "   leaf 4", "   a 2", "  b 3", "   leaf 3"));
  EXPECT_THAT(
      RowsOf(viewer["tree?up=1&depth=2"]),
      ElementsAre("leaf 7", " a 4", "  … 4", " b 3", "  … 3", "a 2", " a 2", "  … 2", "main 1"));
  EXPECT_THAT(RowsOf(viewer["tree?parts=2"]),
              ElementsAre("app.exe (100) 10", " main 10", "  a 6", "   … 6", "  … 3"));
  EXPECT_THAT(
      RowsOf(viewer["tree?from=4000000&to=6000000"]),
      ElementsAre("app.exe (100) 2", " main 2", "  a 1", "   leaf 1", "  b 1", "   leaf 1"));
}

TEST(ViewerAnswers, FocusSearchZoomAndNeighbours) {
  const Scenario trace(CallScenario());
  const Viewed viewer(trace);
  const std::string a = KeyOf(viewer, "a");
  EXPECT_THAT(RowsOf(viewer["tree?focus=" + a]), ElementsAre("a 6", " leaf 4", " a 2"));
  EXPECT_THAT(RowsOf(viewer["tree?up=1&root=" + a]),
              ElementsAre("a 6", " main 4", " a 2", "  main 2"));
  EXPECT_THAT(RowsOf(viewer["tree?path=" + KeyOf(viewer, "main") + "," + a]),
              ElementsAre("leaf 4", "a 2"));

  const Json found = viewer["tree?search=X.JS&focus=" + a];
  EXPECT_THAT(RowsOf(found), ElementsAre("a 4", " leaf 4"));
  EXPECT_EQ(found["shown"][0], 4);
  EXPECT_EQ(found["total"][0], 10);

  // A recursive call counts once.
  const Json function = viewer["function?function=" + a];
  EXPECT_EQ(function["total"][0], 6);
  EXPECT_EQ(function["self"][0], 2);
}

TEST(ViewerAnswers, InlinedCallsAndSourceLines) {
  const WindowsLibrary library;
  const Scenario trace(library.Sampled({{library.ReturnFromFail(), library.OffsetOf("Fail")}}));
  const Viewed viewer(trace, {"--symbols", library.path()});
  const Json check = FindBy(viewer["functions"]["functions"], "name", "gfx::Canvas::Check");
  EXPECT_EQ(check["inlined"], "always");
  EXPECT_EQ(viewer["function?function=" + check["key"].get<std::string>()]["lines"][0]["line"], 12);
  EXPECT_EQ(viewer["functions"]["count"], 3);
  EXPECT_EQ(viewer["functions?frames=no-inline"]["count"], 2);
}

TEST(ViewerAnswers, TracksShowWhatEachThreadDidInEachBucket) {
  const Scenario trace(WithApp(R"(
    0s interval period=1ms
    0s js.load pid=100 start=0x1000 name='JS:*hot x.js:1:2'
    0ms sample tid=2 stack=0x400010
    1ms sample tid=2 stack=0x400010,0x1010
    2ms sample tid=2 stack=0x400010,0x1010
    3ms sample tid=2 stack=0x400010,0x1010
    3ms sample tid=1 cpu=1 stack=0x400010
    4ms switch cpu=0 old=2 new=0
    7ms ready cpu=1 tid=2 by=1
    8ms switch cpu=0 old=0 new=2 stack=0x400100
    2ms event provider=App tid=2 name=Step opcode=1
    6ms event provider=App tid=2 name=Step opcode=2
  )"));
  const Viewed viewer(trace);
  const Json overview = viewer["overview"];
  const Json& busiest = overview["processes"][0]["threads"][0];
  EXPECT_EQ(busiest["samples"], 4);

  const Json tracks = viewer[fmt::format(
      "timeline?from=0&to=8000000&buckets=4&threads={0}&markerThreads={0}", busiest["id"].dump())];
  const Json& track = tracks["threads"][0];
  Json running;
  for (size_t kind = 0; kind < track["running"].size(); ++kind) {
    if (!track["running"][kind].empty())
      running[overview["activities"][kind]["name"]] = track["running"][kind];
  }
  EXPECT_EQ(running, (Json{{"Native", {50, 0, 0, 0}}, {"JS optimised", {50, 100, 0, 0}}}));
  EXPECT_EQ(track["blocked"], Json({0, 0, 100, 50}));
  EXPECT_EQ(track["runnable"], Json({0, 0, 0, 50}));
  EXPECT_EQ(tracks["markers"][0]["bars"],
            Json::parse(R"([{"name":"Step","from":2000000,"to":6000000,"lane":0,"count":1}])"));
}

TEST(ViewerAnswers, ARiseLeadsToItsAllocator) {
  const Scenario trace(WithApp(R"(
    0s js.load pid=100 start=0x1000 name=early
    0s js.load pid=100 start=0x2000 name=leak
    10ms heap.alloc tid=1 address=0x1000 size=100 stack=0x1010
    50ms heap.alloc tid=1 address=0x2000 size=7000 stack=0x2010
    51ms heap.alloc tid=2 address=0x9000 size=2000 stack=0x2010
    80ms heap.free tid=1 address=0x9000
    100ms sample tid=1 stack=0x1010
  )"));
  const Viewed viewer(trace);
  const Json rise = viewer["rise?curve=0"];
  const std::string time = fmt::format("from={}&to={}", rise["from"].dump(), rise["to"].dump());
  EXPECT_EQ(viewer["changes?" + time]["changes"][0]["bytes"], 9000);
  const Json retained = viewer["tree?metric=heap-retained&" + time];
  EXPECT_THAT(RowsOf(retained), ElementsAre("app.exe (100) 9000", " leak 9000"));
  EXPECT_EQ(viewer["history?metric=heap-live&from=0&to=100000000&buckets=4&function=" +
                   retained["names"][1]["key"].get<std::string>()]["values"],
            Json({0, 0, 9000, 7000}));
}

TEST(ViewerAnswers, TheAddressMapIsThatOfOneMoment) {
  const Scenario trace(WithApp(R"(
    0s js.load pid=100 start=0x1000 name=reserver
    0s js.load pid=100 start=0x2000 name=committer
    1ms vm.alloc tid=1 address=0x10000000 size=0x40000 flags=0x2000 stack=0x1010
    2ms vm.alloc tid=1 address=0x10010000 size=0x10000 flags=0x1000 stack=0x2010
    3ms vm.free tid=1 address=0x10000000 size=0x40000 flags=0x8000
    4ms sample tid=1 stack=0x1010
  )"));
  const Viewed viewer(trace);
  const auto cells_at = [&](const std::string& time) {
    return viewer["space?low=10000000&high=10050000&to=" + time]["space"]["cells"];
  };
  const Json cells = cells_at("2500000");
  Words ranges;
  for (const Json& cell : cells) {
    ranges.push_back(fmt::format("{} {} {}", cell["low"].get<std::string>(),
                                 cell["reserved"].dump(), cell["committed"].dump()));
  }
  ASSERT_THAT(ranges, ElementsAre("10000000 65536 0", "10010000 65536 65536", "10020000 131072 0",
                                  "10040000 0 0"));
  const auto name_of = [&](const char* key) {
    return viewer["stack?stack=" + cells[1]["owner"][key].dump()]["functions"][0]["name"];
  };
  EXPECT_EQ(name_of("stack"), "reserver");
  EXPECT_EQ(name_of("commitStack"), "committer");
  EXPECT_EQ(cells_at("1500000").size(), 2U);
  EXPECT_EQ(cells_at("3500000").size(), 1U);
}

TEST(ViewerAnswers, TheCommandLinesSelectionIsWhereThePageOpens) {
  const Scenario trace(RichScenario());
  const Viewed viewer(trace, {"--thread", "1", "--from", "5ms", "--state", "blocked"});
  EXPECT_EQ(viewer.first_state(), fmt::format("threads={}&from=5000000&state=blocked&metric=wait",
                                              IdOfThread(viewer, "main (1)")));
  EXPECT_EQ(viewer["functions?" + viewer.first_state()]["total"][0], 20'000'000);
  // The rest of the trace is still there.
  EXPECT_EQ(viewer["functions"]["total"][0], 4);
  EXPECT_EQ(viewer["markers?search=paint"]["count"], 2);
  EXPECT_EQ(FindBy(viewer["overview"]["problems"], "kind", "lost_events")["count"], 2);
}

}  // namespace
}  // namespace tracelode::test
