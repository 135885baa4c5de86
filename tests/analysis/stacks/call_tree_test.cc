#include <fmt/format.h>

#include "support/etl/call_scenario.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

// "name total(children)"
std::string Outline(const Json& nodes) {
  Words parts;
  for (const Json& node : nodes) {
    const std::string children = Outline(node["children"]);
    parts.push_back(fmt::format("{} {}{}", node["name"].get<std::string>(), node["total"].dump(),
                                children.empty() ? "" : "(" + children + ")"));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string TreeOf(const Words& options) {
  return Outline(Scenario(CallScenario()).Report(options)["roots"]);
}

Words FlatRows(const Words& options) {
  const Json report = Scenario(CallScenario()).Report(options);
  Words rows;
  for (const Json& row : report["functions"]) {
    rows.push_back(fmt::format("{} {}/{}", row["name"].get<std::string>(), row["self"].dump(),
                               row["total"].dump()));
  }
  return rows;
}

TEST(FlatProfile, RecursionCountsOnce) {
  EXPECT_EQ(FlatRows({}), (Words{"leaf 7/7", "a 2/6", "main 1/10", "b 0/3"}));
  EXPECT_EQ(FlatRows({"--sort", "total", "--limit", "2"}), (Words{"main 1/10", "leaf 7/7"}));
}

TEST(CallTree, TopDown) {
  EXPECT_EQ(TreeOf({"--tree"}), "app.exe 10(main 10(a 6(leaf 4, a 2), b 3(leaf 3)))");
}

TEST(CallTree, Inverted) {
  EXPECT_EQ(TreeOf({"--inverted"}), "leaf 7(a 4(main 4), b 3(main 3)), a 2(a 2(main 2)), main 1");
}

TEST(CallTree, CallersOfANameAGlobOrAPart) {
  EXPECT_EQ(TreeOf({"--callers", "a"}), "a 6(main 4, a 2(main 2))");
  for (const char* pattern : {"leaf", "leaf x.js:1:2", "l*", "x.js"}) {
    EXPECT_EQ(TreeOf({"--callers", pattern}), "leaf 7(a 4(main 4), b 3(main 3))") << pattern;
  }
  EXPECT_TRUE(
      IsRefused(Scenario(CallScenario()).Try("report", {"--callers", "absent"}), 1, "no function"));
}

TEST(CallTree, LightBranchesAreHiddenOrMerged) {
  EXPECT_EQ(TreeOf({"--tree", "--min-percent", "35"}), "app.exe 10(main 10(a 6(leaf 4)))");
  EXPECT_EQ(TreeOf({"--tree", "--min-percent", "50%"}), "app.exe 10(main 10(a 6([pruned] 6)))");
}

TEST(CallTree, DeepestPossibleStackNeedsNoRecursion) {
  const Scenario trace(WithApp("session buffer=131072\n1ms sample tid=1 stack=0x400010*8000"));
  EXPECT_GT(trace.Text("report", {"--tree"}).size(), 8000U * 12);
  EXPECT_TRUE(Json::accept(trace.Text("report", {"--inverted", "--json"})));
}

}  // namespace
}  // namespace tracelode::test
