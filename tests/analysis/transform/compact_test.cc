#include <fmt/core.h>

#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;

// One cycle as Firefox logs it, from `start` milliseconds. Two workers have the same name.
std::string CycleAt(int start, int pid) {
  const auto at = [&](int offset) { return fmt::format("{}ms", start + offset); };
  const auto measure = [&](const std::string& name, int from, int to) {
    return fmt::format(
        "{1} event provider=Mozilla.FirefoxTraceLogger tid={0}1 name={3} StartTime:ticks={2} "
        "EndTime:ticks={1} Phase:u8=1\n",
        pid, at(to), at(from), name);
  };
  std::string text = fmt::format(R"({1} process.start pid={0} name=firefox.exe
    {1} thread.start pid={0} tid={0}1 name=GeckoMain
    {1} thread.start pid={0} tid={0}2 name=Helper
    {1} thread.start pid={0} tid={0}3 name=Helper
    {1} thread.start pid={0} tid={0}4 name=Outside
    {1} js.load pid={0} start=0x1000 name=scored
    {1} js.load pid={0} start=0x2000 name=unscored
    {2} sample tid=1 stack=0x400010
    )",
                                 pid, at(0), at(12));
  for (const auto& [offset, thread] : {std::pair(11, 1), {12, 2}, {13, 3}, {31, 1}, {32, 2}}) {
    text += fmt::format("{} sample tid={}{} stack=0x1010\n", at(offset), pid, thread);
  }
  for (const auto& [offset, thread] : {std::pair(5, 1), {25, 1}, {26, 4}}) {
    text += fmt::format("{} sample tid={}{} stack=0x2010\n", at(offset), pid, thread);
  }
  return text + measure("S.A-sync", 10, 20) + measure("S.A-async", 30, 40) +
         measure("suite-S", 1, 45);
}

Words ThreadsOf(const Files& trace) {
  const Json profile = Json::parse(
      trace.Text("export", {"--compact", "--format", "firefox", "-o", "-", "--no-symbols"}));
  Words threads;
  for (const Json& thread : profile["threads"]) {
    threads.push_back(thread["name"].get<std::string>() + " " + thread["samples"]["length"].dump());
  }
  return threads;
}

TEST(Compact, KeepsTheScoredSamplesAndMergesTheCyclesOfOneTrace) {
  const Scenario trace(WithApp(CycleAt(100, 20) + CycleAt(200, 30) + CycleAt(300, 40)));
  EXPECT_EQ(trace.Folded({"--compact"}), (Counts{{"firefox.exe (20);scored", 15}}));
  EXPECT_THAT(ThreadsOf(trace), ElementsAre("GeckoMain 6", "Helper 6", "Helper 3"));
  EXPECT_EQ(Sum(trace.Folded({"--compact", "--thread", "GeckoMain", "--from", "200ms"})), 4);
  EXPECT_EQ(Sum(trace.Folded({"--compact", "--during", "suite-*"})), 24);
}

TEST(Compact, JoinsAFolderOfCyclesEvenIfTheirIdsAreEqual) {
  const Scenario cycle(WithApp(CycleAt(100, 20)));
  const TempFolder folder;
  for (const char* name : {"1.tlode", "2.tlode"}) {
    cycle.Text("export", {"--format", "tlode", "-o", folder.PathOf(name)});
  }
  folder.Write("1.json", "{}");
  EXPECT_THAT(ThreadsOf(Files({folder.path()})),
              ElementsAre("GeckoMain 4", "Helper 4", "Helper 2"));
  EXPECT_EQ(Sum(Files({folder.PathOf("1.tlode"), folder.PathOf("2.tlode")}).Folded({"--compact"})),
            10);

  EXPECT_TRUE(IsRefused(
      Files({folder.path()})
          .Try("export", {"--compact", "--format", "folded", "-o", folder.PathOf("1.tlode")}),
      2, "would lose data"));
  const Scenario twice(WithApp(CycleAt(100, 20) + CycleAt(200, 30)));
  EXPECT_TRUE(IsRefused(
      Files({twice.path(), folder.path()}).Try("diff", {"--compact", "--fail-above", "5"}), 1,
      "1.tlode has 2 scored intervals, but"));

  const Files saved({folder.PathOf(".all.tlode")});
  Files({folder.path()}).Text("export", {"--compact", "--format", "tlode", "-o", saved.path()});
  EXPECT_EQ(Sum(saved.Folded({"--during", "*-async"})), 4);
  EXPECT_TRUE(IsRefused(saved.Try("export", {"--compact", "--format", "tlode", "-o", saved.path()}),
                        2, "would lose data"));
}

TEST(Compact, RefusesWhatItCannotKeep) {
  const Scenario trace(WithApp("1ms sample tid=1 stack=0x400010"));
  EXPECT_TRUE(
      IsRefused(trace.Try("report", {"--compact"}), 1, "no interval whose name ends in -sync"));
  EXPECT_TRUE(
      IsRefused(trace.Try("report", {"--compact", "--metric", "heap-live"}), 2, "no memory"));
}

}  // namespace
}  // namespace tracelode::test
