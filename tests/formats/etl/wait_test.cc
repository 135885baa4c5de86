#include <fmt/core.h>

#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using Milliseconds = std::pair<double, double>;

constexpr int64_t kMs = 1'000'000;

// Thread 1 blocks for 500 ms on a lock that thread 2 holds, then queues 20 ms for a CPU.
constexpr const char* kLock = R"(
  10ms switch cpu=0 old=1 new=0
  510ms ready cpu=1 tid=1 by=2 stack=0x400200,0x400210 kernel=0xfffff80000000099
  530ms switch cpu=0 old=0 new=1 stack=0x400100,0x400110
)";

Milliseconds BlockedAndRunnable(const Files& trace, Words options = {}) {
  options.insert(options.end(), {"--metric", "wait"});
  const Json report = trace.Report(options);
  return {report["total_blocked_ns"].get<double>() / kMs,
          report["total_runnable_ns"].get<double>() / kMs};
}

// 13 and 15 in the KWAIT_REASON of Microsoft's wdm.h.
TEST(Waits, ReasonsHaveTheKernelsNames) {
  const Scenario trace(WithApp(R"(
    10ms switch old=1 new=0 reason=13
    20ms switch old=0 new=1
    30ms switch old=1 new=0 reason=15
    40ms switch old=0 new=1
    50ms switch old=1 new=0 reason=200
    60ms switch old=0 new=1)"));
  EXPECT_EQ(trace.Rows("SELECT reason FROM waits WHERE NOT is_open ORDER BY start_ns"),
            Json::parse(R"([["WrUserRequest"], ["WrQueue"], ["200"]])"));
}

TEST(Waits, WaitHasTheStackAtWhichItsThreadResumes) {
  const Scenario trace(WithApp(kLock));
  EXPECT_EQ(trace.Folded({"--metric", "wait"}),
            (Counts{{"app.exe (100);app.exe!0x100;app.exe!0x110", 520 * kMs}}));
  EXPECT_THAT(trace.Problems(), IsEmpty());
}

TEST(Waits, BlockedIsToldFromRunnable) {
  const Scenario trace(WithApp(kLock));
  EXPECT_EQ(BlockedAndRunnable(trace), Milliseconds(500, 20));
  EXPECT_EQ(Sum(trace.Folded({"--state", "blocked"})), 500 * kMs);
  EXPECT_EQ(Sum(trace.Folded({"--state", "runnable"})), 20 * kMs);
  EXPECT_THAT(trace.Text("report", {"--metric", "wait"}),
              HasSubstr("520.0 ms (500.0 ms blocked, 20.00 ms runnable)"));
}

TEST(Waits, PreemptedThreadIsRunnableThroughout) {
  const Scenario trace(WithApp(R"(
    10ms switch old=1 new=0 state=ready
    13ms switch old=0 new=1 stack=0x400100
  )"));
  EXPECT_EQ(BlockedAndRunnable(trace), Milliseconds(0, 3));
}

TEST(Waits, SelectionCutsAWait) {
  const Scenario trace(WithApp(kLock) + R"(
    100ms event tid=2 name=step opcode=1
    150ms event tid=2 name=step opcode=2
    505ms event tid=2 name=step opcode=1
    512ms event tid=2 name=step opcode=2
  )");
  EXPECT_EQ(BlockedAndRunnable(trace, {"--from", "400ms", "--to", "515ms"}), Milliseconds(110, 5));
  EXPECT_EQ(BlockedAndRunnable(trace, {"--during", "step"}), Milliseconds(55, 2));
  EXPECT_EQ(BlockedAndRunnable(trace, {"--thread", "worker"}), Milliseconds(0, 0));
}

TEST(Waits, WakerIsNamedWithItsStack) {
  const Scenario trace(WithApp(kLock));
  EXPECT_EQ(trace.Report({"--wakers", "--thread", "main"})["wakers"], Json::parse(R"([{
    "waiter": {"pid": 100, "process": "app.exe", "role": null, "site": null,
               "tid": 1, "thread": "main"},
    "waker": {"pid": 100, "process": "app.exe", "role": null, "site": null,
              "tid": 2, "thread": "worker"},
    "interrupt": false, "waits": 1, "blocked_ns": 500000000,
    "waker_stacks": [{"blocked_ns": 500000000,
                      "stack": ["app.exe!0x200", "app.exe!0x210", "ntoskrnl.exe!0x99"]}]}])"));
  const std::string text = trace.Text("report", {"--wakers"});
  EXPECT_THAT(text, HasSubstr("woken by worker (2) in app.exe (100)"));
  EXPECT_THAT(text, HasSubstr("at app.exe!0x210 ← app.exe!0x200"));
}

TEST(Waits, WakerWithoutAHeaderIsTheThreadOnThatCpu) {
  const Scenario trace(WithApp(R"(
    10ms switch cpu=1 old=1 new=2
    20ms ready cpu=1 tid=1
    20ms switch cpu=0 old=0 new=1
  )"));
  EXPECT_EQ(trace.Report({"--wakers"})["wakers"][0]["waker"]["tid"], 2);
}

TEST(Waits, InterruptedThreadIsNotTheWaker) {
  const Scenario trace(WithApp(R"(
    10ms switch old=1 new=0
    20ms ready cpu=1 tid=1 by=2 dpc=1 stack=0x400200 kernel=0xfffff80000000099
    21ms switch old=0 new=1
  )"));
  const Json row = trace.Report({"--wakers"})["wakers"][0];
  EXPECT_TRUE(row["waker"].is_null());
  EXPECT_EQ(row["interrupt"], true);
  EXPECT_EQ(row["waker_stacks"][0]["stack"], Json({"ntoskrnl.exe!0x99"}));
}

TEST(Waits, WakeUpCanOvertakeTheSwitchOut) {
  const Scenario trace(WithApp(R"(
    9.9ms ready cpu=1 tid=1 by=2
    10ms switch old=1 new=0
    14ms switch old=0 new=1
  )"));
  EXPECT_EQ(BlockedAndRunnable(trace), Milliseconds(0, 4));
}

TEST(Waits, AWaitFromBeforeTheRecordingIsLeftOutAloud) {
  const Scenario trace(R"(
    0s thread.present pid=100 tid=1
    0s thread.present pid=100 tid=2
    0s thread.present pid=100 tid=3
    10ms switch old=1 new=0
    15ms switch cpu=1 old=3 new=0 state=terminated
    40ms switch old=0 new=2 stack=0x10
  )");
  EXPECT_EQ(trace.Folded({"--metric", "wait"}), (Counts{{"unknown (100);[no stack]", 30 * kMs}}));
  EXPECT_THAT(trace.Text("report", {"--metric", "wait"}),
              HasSubstr("30.00 ms in 1 wait that began before"));
  EXPECT_EQ(trace.Folded({"--open-waits"}),
            (Counts{{"unknown (100);[no stack]", 30 * kMs}, {"unknown (100);0x10", 30 * kMs}}));
}

TEST(Waits, ThreadThatNeverRanHasAnOpenWait) {
  const Scenario trace(WithApp(kLock) + R"(
    0s thread.present pid=100 tid=3 name=hung
    0s thread.present pid=100 tid=4 name=starved
    30ms ready tid=4 by=2 cpu=1
  )");
  EXPECT_EQ(BlockedAndRunnable(trace, {"--open-waits", "--thread", "hung"}), Milliseconds(520, 0));
  EXPECT_EQ(BlockedAndRunnable(trace, {"--open-waits", "--thread", "starved"}),
            Milliseconds(20, 500));
  EXPECT_EQ(BlockedAndRunnable(trace, {"--open-waits", "--thread", "worker"}), Milliseconds(0, 0));
}

TEST(Waits, MissingEventsAreProblems) {
  const Scenario trace(WithApp(R"(
    10ms switch old=1 new=0
    50ms switch old=1 new=0  # The switch in between was lost.
    60ms switch old=0 new=1
  )"));
  EXPECT_EQ(trace.Folded({"--metric", "wait"}), (Counts{{"app.exe (100);[no stack]", 10 * kMs}}));
  EXPECT_EQ(trace.Problems(), (Counts{{"unpaired_context_switches", 1},
                                      {"waits_without_stack", 1},
                                      {"no_ready_events", 1}}));
}

TEST(Waits, CompactSwitchesInAllFourForms) {
  // A state of "ready" is 1 plus the number of wait reasons that the build has.
  for (const auto& [build, ready] :
       {std::pair{7601, 38}, {14393, 40}, {19045, 41}, {22621, 43}, {26100, 44}}) {
    const Scenario trace(WithApp(fmt::format(R"(
      session build={}
      300ms switches cpu=1 leaving=10ms:1:6,11ms:0,12ms:2:{},112ms:0
      300ms flush cpu=1
      400ms switches cpu=1 leaving=312ms:1:36,313ms:2:6
      100ms ready tid=1
      112ms stack cpu=1 owner=112ms tid=1 stack=0x400100
    )",
                                             build, ready)));
    EXPECT_EQ(BlockedAndRunnable(trace, {"--thread", "1"}), Milliseconds(91, 12)) << build;
    EXPECT_EQ(BlockedAndRunnable(trace, {"--thread", "2"}), Milliseconds(0, 300)) << build;
    EXPECT_EQ(
        trace.Folded({"--metric", "wait", "--thread", "1"}),
        (Counts{{"app.exe (100);app.exe!0x100", 102 * kMs}, {"app.exe (100);[no stack]", kMs}}));
  }
}

TEST(Waits, SwitchLoggedInBothFormsCountsOnce) {
  const Scenario trace(WithApp(kLock) + "600ms switches leaving=10ms:1:6,530ms:0");
  EXPECT_EQ(BlockedAndRunnable(trace), Milliseconds(500, 20));
  EXPECT_THAT(trace.Problems(), IsEmpty());
}

}  // namespace
}  // namespace tracelode::test
