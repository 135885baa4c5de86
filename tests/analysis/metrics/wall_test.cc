#include "support/harness.h"

namespace tracelode::test {
namespace {

constexpr int64_t kWallMs = 1'000'000;

// Thread 1 runs for 10 ms, waits for 20, and runs for 10 more. Thread 2 has worked and then hangs.
constexpr const char* kRunAndWait = R"(
  0s interval period=5ms
  0s switch cpu=0 old=0 new=1
  0s switch cpu=1 old=0 new=2
  1ms sample cpu=1 tid=2 stack=0x400300
  2ms sample cpu=0 tid=1 stack=0x400100
  6ms sample cpu=1 tid=2 stack=0x400300
  7ms sample cpu=0 tid=1 stack=0x400100
  10ms switch cpu=0 old=1 new=0
  10ms switch cpu=1 old=2 new=0
  30ms switch cpu=0 old=0 new=1 stack=0x400200
  32ms sample cpu=0 tid=1 stack=0x400100
  40ms switch cpu=0 old=1 new=0
)";

Counts WallOfFirstThread(const Words& times) {
  Words options = {"--metric", "wall", "--thread", "1"};
  options.insert(options.end(), times.begin(), times.end());
  return Scenario(WithApp(kRunAndWait)).Folded(options);
}

TEST(Wall, IsSamplesAndWaitsAndWhatNeitherCovers) {
  EXPECT_EQ(WallOfFirstThread({"--to", "40ms"}),
            (Counts{{"app.exe (100);app.exe!0x100", 15 * kWallMs},
                    {"app.exe (100);app.exe!0x200", 20 * kWallMs},
                    {"app.exe (100);[no stack]", 5 * kWallMs}}));
}

TEST(Wall, SamplesShrinkToTheTimeThatTheThreadRan) {
  EXPECT_EQ(WallOfFirstThread({"--from", "6ms", "--to", "15ms"}),
            (Counts{{"app.exe (100);app.exe!0x100", 4 * kWallMs},
                    {"app.exe (100);app.exe!0x200", 5 * kWallMs}}));
}

TEST(Wall, AnExcerptDoesNotCountTheTimeThatItDropped) {
  const FileOf part(Scenario(WithApp(kRunAndWait)).Saved({"--from", "10ms", "--to", "30ms"}));
  EXPECT_EQ(part.Report({"--metric", "wall", "--thread", "1"})["total"], 20 * kWallMs);
}

TEST(Wall, AWaitThatNeverEndedCountsAlsoOnceSaved) {
  const Scenario trace(WithApp(kRunAndWait));
  const Words hung = {"--metric", "wait", "--thread", "2", "--to", "40ms"};
  EXPECT_EQ(trace.Report(hung)["total"], 30 * kWallMs);
  EXPECT_EQ(FileOf(trace.Saved()).Report(hung)["total"], 30 * kWallMs);
}

}  // namespace
}  // namespace tracelode::test
