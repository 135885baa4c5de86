#include <unistd.h>

#include "support/record/recorded.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

constexpr int64_t kWaitMs = 1'000'000;

int64_t BlockedIn(const Files& trace, const Words& chain) {
  return WeightOf(trace.Folded({"--state", "blocked"}), chain);
}

TEST(RecordWaits, ShortOnesAreUnderTheSleeperAndNoOtherCode) {
  Recorded trace({"time_users"});
  ASSERT_EQ(trace.Record({"--", "./time_users", "naps"}), 0) << trace.Log();
  EXPECT_GE(BlockedIn(trace, {"^>_start", "main>Sleeper"}), 270 * kWaitMs);
  EXPECT_EQ(BlockedIn(trace, {"Compute"}), 0);

  const Json thread = trace.Info()["processes"][0]["threads"][0];
  const Json wall = trace.Report({"--metric", "wall"});
  EXPECT_EQ(wall["total"], thread["end_ns"].get<int64_t>() - thread["start_ns"].get<int64_t>());
  EXPECT_THAT(wall["total_running_ns"].get<int64_t>(), IsWithin(40 * kWaitMs, 220 * kWaitMs));
  EXPECT_EQ(trace.Report({"--metric", "wall", "--from", "100ms", "--to", "200ms"})["total"],
            100 * kWaitMs);
}

TEST(RecordWaits, WithoutTheProbeShortOnesHaveNoStack) {
  if (!AreUsersUnprivileged()) GTEST_SKIP() << "anyone has privileges";
  Recorded trace({"static_time_users"});
  ASSERT_EQ(trace.Record({"--", "./static_time_users", "naps"}), 0) << trace.Log();
  EXPECT_GE(BlockedIn(trace, {"^>[no stack]>$"}), 270 * kWaitMs);
  EXPECT_EQ(BlockedIn(trace, {"Compute"}), 0);
}

TEST(RecordWaits, LongOnesNeedNoProbe) {
  Recorded trace({"with_tables"});
  ASSERT_EQ(trace.Record({"--runtime", "none", "--", "./with_tables", "waits"}), 0) << trace.Log();
  EXPECT_GT(BlockedIn(trace, {"WaitForLock"}), 560 * kWaitMs);
  EXPECT_GT(BlockedIn(trace, {"^>_start", "main>HoldLock"}), 693 * kWaitMs);
}

TEST(RecordWaits, AsRootEachHasItsOwnStack) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  Recorded trace({"with_tables"});
  ASSERT_EQ(trace.Record({"--", "./with_tables", "waits"}, RunAs::kThisUser), 0) << trace.Log();
  EXPECT_GT(BlockedIn(trace, {"WaitForLock", "schedule"}), 560 * kWaitMs);
  EXPECT_GT(BlockedIn(trace, {"^>_start", "main>Nap", "schedule"}), 39 * kWaitMs);
}

TEST(RecordWaits, ThoseThatNeverEndAreShownAndAnIdlePoolIsNot) {
  Recorded trace({"time_users"});
  ASSERT_EQ(trace.Record({"--duration", "700ms", "--", "./time_users", "hang"}), 0) << trace.Log();
  for (const std::string metric : {"wait", "wall"}) {
    const Counts stacks = trace.Folded({"--metric", metric});
    EXPECT_GT(WeightOf(stacks, {"Deadlock"}), 550 * kWaitMs);
    EXPECT_GT(WeightOf(stacks, {"AwaitLostSignal"}), 550 * kWaitMs);
    EXPECT_LT(WeightOf(stacks, {"PoolWorker"}), 100 * kWaitMs);
    EXPECT_THAT(trace.Text("report", {"--metric", metric}), HasSubstr("of idle helper threads"));
    EXPECT_GT(WeightOf(trace.Folded({"--metric", metric, "--open-waits"}), {"PoolWorker"}),
              6 * 550 * kWaitMs);
  }
  const Json worker = trace.Rows("SELECT tid FROM threads WHERE id = 1")[0][0];
  EXPECT_GT(trace.Report({"--metric", "wait", "--thread", worker.dump()})["total"], 550 * kWaitMs);
}

TEST(RecordWaits, AMeasuresWallTimeIsItsLengthAndAHungScriptIsNamed) {
  Recorded trace;
  trace.Write("slow.js", R"js(
    const cell = new Int32Array(new SharedArrayBuffer(4));
    function work() { for (const end = Date.now() + 100; Date.now() < end; ); }
    function pause() { Atomics.wait(cell, 0, 0, 200); }
    function hang() { require('fs').writeFileSync('hung', ''); Atomics.wait(cell, 0, 0); }
    performance.mark('start');
    work();
    pause();
    performance.measure('step', 'start');
    hang();)js");
  trace.StartRecording({"--", "node", "slow.js"});
  ASSERT_TRUE(Eventually([&] { return trace.Has("hung"); }));
  usleep(300'000);
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();

  const int64_t length = FindBy(trace.Info()["marker_names"], "name", "step")["duration_ns"];
  const Counts step = trace.Folded({"--metric", "wall", "--during", "step"});
  EXPECT_THAT(Sum(step), IsWithin(length / 10, length));
  EXPECT_THAT(WeightOf(step, {"pause"}), IsWithin(20 * kWaitMs, 210 * kWaitMs));
  const std::string main = trace.Info()["processes"][0]["pid"].dump();
  EXPECT_EQ(Sum(trace.Folded({"--metric", "wall", "--during", "step", "--thread", main})), length);
  EXPECT_GT(BlockedIn(trace, {"^>_start", "hang"}), 280 * kWaitMs);
}

}  // namespace
}  // namespace tracelode::test
