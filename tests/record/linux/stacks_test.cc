#include <unistd.h>

#include "support/etl/scenario_line.h"
#include "support/record/recorded.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

// A fifth of a second of CPU time, with room for a busy machine.
const auto kOnePhase = testing::AllOf(testing::Ge(120), testing::Le(300));

std::string Repeated(const std::string& function, int count) {
  std::string calls = function;
  for (int call = 1; call < count; ++call) calls += ">" + function;
  return calls;
}

class RecordChains : public testing::TestWithParam<std::string> {};

TEST_P(RecordChains, AreWholeAndRight) {
  Recorded trace({GetParam()});
  ASSERT_EQ(trace.Record({"--", "./" + GetParam(), "chains"}), 0) << trace.Log();
  const Counts stacks = trace.Folded();
  EXPECT_THAT(WeightOf(stacks, {"^>_start", "main>ThroughLibrary", "Compare>Hot"}), kOnePhase);
  EXPECT_THAT(WeightOf(stacks, {"^>_start", "main>ThroughSignal", "OnSignal>Hot"}), kOnePhase);
  // Deeper than the kernel's chain.
  EXPECT_THAT(WeightOf(stacks, {"^>_start", "main>" + Repeated("Recurse", 300) + ">Hot"}),
              kOnePhase);
  // A function without a frame keeps its caller.
  EXPECT_GT(WeightOf(stacks, {"Tiny"}), 10);
  EXPECT_EQ(WeightOf(stacks, {"^>_start", "main>CallTiny>Tiny"}), WeightOf(stacks, {"Tiny"}));

  // Larger than the copy of the stack, so only frame pointers lead on.
  const Words beyond_copy = GetParam() == "with_tables"
                                ? Words{"^>[truncated]>WithLargeFrame>Hot"}
                                : Words{"^>_start", "main>WithLargeFrame>Hot"};
  EXPECT_THAT(WeightOf(stacks, beyond_copy), kOnePhase);
  EXPECT_THAT(trace.Problems()["truncated_stacks"], IsWithin(5, WeightOf(stacks, {"[truncated]"})));
}

INSTANTIATE_TEST_SUITE_P(Record, RecordChains,
                         testing::Values("with_tables", "with_pointers", "with_both"),
                         [](const auto& instance) { return instance.param; });

TEST(RecordStacks, BeyondBothLimitsAreMarkedAndNotCompleted) {
  Recorded trace({"with_both"});
  ASSERT_EQ(trace.Record({"--", "./with_both", "recurse", "10000"}), 0) << trace.Log();
  const Counts stacks = trace.Folded();
  EXPECT_THAT(WeightOf(stacks, {"^>[truncated]>Recurse", "Hot"}), kOnePhase);
  EXPECT_EQ(WeightOf(stacks, {"main", "Hot"}), 0);
}

// They fill the recorder's tree several times over.
TEST(RecordStacks, ThatNeverRepeatStayRightAsTheRecorderForgetsThem) {
  for (Words words : {Words{}, Words{"--keep-last", "1min"}}) {
    Recorded trace({"with_both"});
    words.insert(words.end(), {"--rate", "4000", "--", "./with_both", "palindromes"});
    ASSERT_EQ(trace.Record(words), 0) << trace.Log();
    int64_t palindromes = 0;
    for (const auto& [stack, weight] : trace.Folded()) {
      if (stack.find("!Bottom") == std::string::npos) continue;
      std::string turns;
      for (size_t name = stack.find('!'); name != std::string::npos;
           name = stack.find('!', name + 1)) {
        const std::string_view rest = std::string_view(stack).substr(name + 1);
        if (rest.starts_with("Left") || rest.starts_with("Right")) turns += rest.front();
      }
      ASSERT_EQ(turns.size(), 240U) << stack;
      ASSERT_EQ(turns, std::string(turns.rbegin(), turns.rend()));
      palindromes += weight;
    }
    EXPECT_GT(palindromes, 4000);

    // The other thread has waited through all that.
    const Counts waits = trace.Folded({"--metric", "wait", "--state", "blocked"});
    EXPECT_GT(WeightOf(waits, {"SpinThenSleep"}), 2'400'000'000);
  }
}

TEST(RecordStacks, HaveKernelFramesOnlyWhereAllowed) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  const Words command = {"--", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=100"};
  Recorded trace;
  ASSERT_EQ(trace.Record(command, RunAs::kThisUser), 0) << trace.Log();
  const Counts stacks = trace.Folded();
  EXPECT_GT(WeightOf(stacks, {"do_syscall_64", "vfs_read"}), Sum(stacks) / 2);
  EXPECT_LT(WeightOf(stacks, {"[truncated]", "vfs_read"}), Sum(stacks) / 20);

  if (!AreUsersUnprivileged()) GTEST_SKIP() << "any user may sample the kernel";
  Recorded plain;
  ASSERT_EQ(plain.Record(command), 0) << plain.Log();
  EXPECT_EQ(WeightOf(plain.Folded(), {"do_syscall_64"}), 0);
  EXPECT_GT(WeightOf(plain.Folded(), {"[kernel: read]"}), Sum(stacks) / 2);
}

TEST(RecordTasks, TwoHundredThreadsAtOnce) {
  Recorded trace({"with_tables"});
  ASSERT_EQ(trace.Record({"--", "./with_tables", "crowd"}), 0) << trace.Log();
  EXPECT_EQ(trace.Info({"--thread", "member"})["processes"][0]["threads"].size(), 200U);
  const Counts stacks = trace.Folded();
  EXPECT_EQ(WeightOf(stacks, {"CrowdMember>Hot"}), WeightOf(stacks, {"Hot"}));
  EXPECT_EQ(WeightOf(stacks, {"[truncated]", "Hot"}), 0);
  // Each thread's last millisecond on each CPU goes unsampled.
  EXPECT_THAT(WeightOf(stacks, {"Hot"}) + trace.Problems()["lost_samples"], IsWithin(450, 1900));
}

TEST(RecordTasks, ForkAndExec) {
  Recorded trace({"with_tables", "with_pointers"});
  trace.Shell("mv with_pointers successor");
  ASSERT_EQ(trace.Record({"--", "./with_tables", "fork"}), 0) << trace.Log();
  const Json processes = trace.Info()["processes"];
  ASSERT_EQ(processes.size(), 3U);
  const Json& successor = FindBy(processes, "name", "successor");
  EXPECT_EQ(successor["command_line"], "successor recurse 3");

  const Counts same_pid = trace.Folded({"--process", successor["pid"].dump()});
  EXPECT_THAT(WeightOf(same_pid, {"^>_start", "main>ForkAndExec>Hot"}), kOnePhase);
  EXPECT_EQ(WeightOf(same_pid, {"InChild"}), 0);
  EXPECT_THAT(
      WeightOf(trace.Folded({"--process", "with_tables"}), {"^>_start", "ForkAndExec>InChild>Hot"}),
      kOnePhase);
  EXPECT_THAT(WeightOf(trace.Folded({"--process", "successor"}),
                       {"^>_start", "main>Recurse>Recurse>Recurse>Hot"}),
              kOnePhase);
}

TEST(RecordTasks, LibrariesAtOneAddressKeepTheirNamesWhenDeleted) {
  Recorded trace({"with_tables", "first.so", "second.so"});
  ASSERT_EQ(trace.Record({"--runtime", "none", "--", "./with_tables", "plugins"}), 0)
      << trace.Log();
  const Words lines = Split(trace.Log(), '\n');
  ASSERT_EQ(lines[0], lines[1]);
  trace.Shell("rm with_tables");
  const Counts stacks = trace.Folded({"--no-symbols"});
  EXPECT_THAT(WeightOf(stacks, {"^>_start", "main>RunPlugin>InFirstPlugin"}), kOnePhase);
  EXPECT_THAT(WeightOf(stacks, {"^>_start", "main>RunPlugin>InSecondPlugin"}), kOnePhase);
}

TEST(RecordGeneratedCode, PerfMapIsLookedUpByTime) {
  Recorded trace({"with_tables"});
  ASSERT_EQ(trace.Record({"--", "./with_tables", "perf-map"}), 0) << trace.Log();
  // The program wrote it unasked, so it stays.
  EXPECT_EQ(unlink(("/tmp/perf-" + trace.Info()["processes"][0]["pid"].dump() + ".map").c_str()),
            0);
  const Counts stacks = trace.Folded();
  const int64_t ambiguous = trace.Problems()["ambiguous_jit_names"];
  for (const std::string name : {"first", "second"}) {
    const int64_t named = WeightOf(stacks, {"^>_start", "RunGeneratedCode>" + name + ">Hot"});
    EXPECT_GT(named + ambiguous, 300);
    EXPECT_THAT(named, testing::AllOf(testing::Gt(100), testing::Lt(480)));
  }
}

TEST(RecordGeneratedCode, NamesThatComeAfterTheirSamplesWereSavedStillCount) {
  Recorded trace({"with_tables"});
  ASSERT_EQ(trace.Record({"--", "./with_tables", "jitdump"}), 0) << trace.Log();
  const Counts stacks = trace.Folded();
  EXPECT_THAT(WeightOf(stacks, {"^>_start", "RunGeneratedCode>first>Hot"}), IsWithin(100, 400));
  EXPECT_THAT(WeightOf(stacks, {"^>_start", "RunGeneratedCode>second>Hot"}), IsWithin(100, 400));
  EXPECT_FALSE(trace.Problems().contains("unnamed_frames"));
}

TEST(RecordGeneratedCode, EndsWhereALibraryIsLoaded) {
  Recorded trace({"with_tables", "first.so"});
  ASSERT_EQ(trace.Record({"--runtime", "none", "--", "./with_tables", "load-over"}), 0)
      << trace.Log();
  const Words lines = Split(trace.Log(), '\n');
  ASSERT_LT(std::stoull(lines[0], nullptr, 16) - std::stoull(lines[1], nullptr, 16), 64U << 20);
  EXPECT_THAT(WeightOf(trace.Folded(), {"RunPlugin>InFirstPlugin"}), kOnePhase);
}

}  // namespace
}  // namespace tracelode::test
