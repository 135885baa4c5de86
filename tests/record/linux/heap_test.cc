#include <cmath>
#include <csignal>
#include <filesystem>

#include "support/memory_reports.h"
#include "support/record/recorded.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

constexpr int64_t kLeakedBytes = 10'000'000;

Counts Live(const Files& trace) {
  return trace.Folded({"--metric", "heap-live"});
}

Json RowOf(const Files& trace, const std::string& metric, const std::string& function) {
  return FindBy(trace.Report({"--metric", metric})["functions"], "name", function);
}

void ExpectNothingLost(const Files& trace) {
  const ProblemCounts problems = trace.Problems();
  for (const char* kind : {"lost_heap_events", "missed_frees", "heap_not_seen", "own_malloc"}) {
    EXPECT_FALSE(problems.contains(kind)) << kind;
  }
}

TEST(RecordHeap, EveryAllocationGivesTheLeakExactly) {
  for (const std::string program : {"allocations", "allocations_with_pointers"}) {
    Recorded trace({program});
    // 17 rounds of 241 sizes on 256 stacks, in each of two threads.
    constexpr int64_t kPerThread = 17 * 241 * 256;
    ASSERT_EQ(trace.Record({"--heap=all", "--", "./" + program, "leak-amid-churn",
                            std::to_string(kPerThread)}),
              0);
    const Json leak = RowOf(trace, "heap-live", "Leak");
    EXPECT_EQ(leak["self"], kLeakedBytes);
    EXPECT_EQ(leak["self_count"], 1000);
    EXPECT_EQ(leak["self_error"], 0);
    EXPECT_EQ(WeightOf(Live(trace), {"^>_start", "main>LeakAmidChurn>Leak>$"}), kLeakedBytes);
    EXPECT_EQ(WeightOf(Live(trace), {"Churn"}), 0);
    EXPECT_EQ(WeightOf(trace.Folded({"--metric", "heap-peak"}), {"Leak"}), kLeakedBytes);

    const Json churn = RowOf(trace, "heap-total", "ChurnInThread");
    EXPECT_EQ(churn["total_count"], 2 * kPerThread);
    EXPECT_EQ(churn["total"], 2 * kPerThread * (16 + 256) / 2);
    const Json heap = FindBy(trace.Report({"--counters"})["counters"], "name", "heap-allocated");
    EXPECT_EQ(heap["end"], Sum(Live(trace)));
    ExpectNothingLost(trace);
    EXPECT_EQ(trace.Listing(), Words{program});
  }
}

TEST(RecordHeap, EachOf256StacksGetsIts241Sizes) {
  Recorded trace({"allocations"});
  ASSERT_EQ(trace.Record({"--heap=all", "--no-symbols", "--", "./allocations", "churn", "61696"}),
            0);
  const Counts stacks = trace.Folded({"--metric", "heap-total", "--no-symbols"});
  EXPECT_EQ(std::count_if(stacks.begin(), stacks.end(),
                          [](const auto& stack) { return stack.second == 241 * (16 + 256) / 2; }),
            256);
}

// The stated error is three standard deviations. Allowing five makes a chance failure very rare.
TEST(RecordHeap, SamplingIsUnbiasedAndStatesItsError) {
  for (const auto& [option, interval] : {std::pair("--heap", 128 << 10), {"--heap=4k", 4 << 10}}) {
    Recorded trace({"allocations"});
    constexpr int64_t kPerThread = 34 * 241 * 256;
    ASSERT_EQ(trace.Record(
                  {option, "--", "./allocations", "leak-amid-churn", std::to_string(kPerThread)}),
              0);
    const double chance = 1 - std::exp(-10'000.0 / interval);
    const auto deviation = static_cast<int64_t>(10'000 * std::sqrt(1000 * (1 - chance) / chance));
    const Json leak = RowOf(trace, "heap-live", "Leak");
    EXPECT_THAT(leak["self"].get<int64_t>(), IsWithin(5 * deviation, kLeakedBytes));
    EXPECT_THAT(leak["self_error"].get<int64_t>(), IsWithin(deviation, 3 * deviation));
    EXPECT_THAT(leak["self_count"].get<int64_t>(),
                IsWithin(1, leak["self"].get<int64_t>() / 10'000));

    const Json churn = RowOf(trace, "heap-total", "Descend");
    constexpr int64_t kChurnedBytes = 2 * kPerThread * 136;
    EXPECT_THAT(churn["self"].get<int64_t>(),
                IsWithin(churn["self_error"].get<int64_t>() * 5 / 3, kChurnedBytes));
    EXPECT_LT(churn["self_error"], kChurnedBytes / 20);
    EXPECT_EQ(WeightOf(Live(trace), {"Churn"}), 0);
    EXPECT_THAT(trace.Text("report", {"--metric", "heap-live"}), HasSubstr(" ± "));
    ExpectNothingLost(trace);
  }
}

TEST(RecordHeap, EveryFunctionOverEveryAllocator) {
  for (const std::string library : {"libc.so.6", "libjemalloc.so.2", "libmimalloc.so.2"}) {
    Recorded trace({"allocations"});
    const std::string command = "LD_PRELOAD=$LD_PRELOAD:" + library + " exec ./allocations ";
    ASSERT_EQ(trace.Record({"--heap=all", "--", "sh", "-c", command + "functions"}), 0)
        << trace.Log();
    EXPECT_THAT(trace.Log(), testing::Not(HasSubstr("cannot be preloaded")));
    EXPECT_EQ(WeightOf(Live(trace), {"KeepAll>EveryFunction>$"}), 65535) << library;
    EXPECT_EQ(WeightOf(Live(trace), {"FreeAll"}), 0) << library;
    EXPECT_EQ(WeightOf(Live(trace), {"FreeBySize>$"}), 0) << library;
    EXPECT_EQ(RowOf(trace, "heap-total", "FreeAll")["total"], 65535 + 3) << library;
    ExpectNothingLost(trace);
  }
}

TEST(RecordHeap, FailuresStayTheAllocatorsOwn) {
  Recorded trace({"allocations"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./allocations", "failures"}), 0) << trace.Log();
  EXPECT_EQ(WeightOf(Live(trace), {"FailToGrow"}), 777 + 10'000);
  EXPECT_EQ(WeightOf(Live(trace), {"FailToGrow>Leak>$"}), 10'000);
}

TEST(RecordHeap, AProgramKeepsItsOwnOperatorNew) {
  Recorded trace({"allocations_with_own_new"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./allocations_with_own_new", "functions"}), 0);
  // Three of the blocks pass through it, and each gets a header.
  EXPECT_EQ(WeightOf(Live(trace), {"KeepAll"}), 65535 + 3 * 16);
  EXPECT_EQ(WeightOf(Live(trace), {"FreeAll"}), 0);
}

TEST(RecordHeap, StacksThroughLibrariesSignalsAndDepth) {
  Recorded trace({"allocations", "first.so", "second.so"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./allocations", "stacks"}), 0);
  EXPECT_EQ(WeightOf(Live(trace), {"^>_start", "main>OddStacks", "LeakInCompare>Leak>$"}), 10'000);
  EXPECT_EQ(WeightOf(Live(trace), {"^>_start", "main>OddStacks", "LeakInHandler>Leak>$"}), 20'000);
  EXPECT_EQ(WeightOf(Live(trace), {"^>[truncated]>LeakDeep", "Leak>$"}), 30'000);
  EXPECT_EQ(trace.Problems()["truncated_heap_stacks"], 3);

  ASSERT_EQ(trace.Record({"--heap=all", "--", "./allocations", "plugins"}), 0);
  for (const char* label : {"first.so!CallBack", "second.so!CallBack"}) {
    EXPECT_EQ(FindBy(trace.Report({"--metric", "heap-live"})["functions"], "label", label)["total"],
              10'000);
  }
}

TEST(RecordHeap, TheFirstSampleInANewLibraryHasItsStack) {
  Recorded trace({"allocations", "first.so"});
  ASSERT_EQ(trace.Record({"--heap", "--", "./allocations", "new-plugin"}), 0);
  EXPECT_GT(WeightOf(Live(trace), {"^>_start", "LeakInNewPlugin>CallBack"}), kLeakedBytes / 3);
}

TEST(RecordHeap, TheProgramBehavesAsWithoutTheProbe) {
  Recorded trace({"allocations"});
  EXPECT_EQ(trace.Record({"--heap=all", "--", "./allocations", "first-calls"}), 0);
  // An allocator that comes before the probe must get all calls, or its free() would crash.
  trace.Write("copy.c",
              "#include <stdlib.h>\n#include <string.h>\nint main(int count, char** words) {"
              "  free(reallocarray(strdup(words[0]), 100, count)); }");
  trace.Shell("gcc -fno-builtin copy.c -o copy && gcc -fsanitize=address copy.c -o checked");
  EXPECT_EQ(trace.Record({"--heap", "--", "sh", "-c",
                          "LD_PRELOAD=libjemalloc.so.2:$LD_PRELOAD exec ./copy"}),
            0);
  EXPECT_FALSE(trace.Problems().contains("own_malloc"));
  EXPECT_EQ(trace.Record({"--heap=all", "--", "./checked"}), 0) << trace.Log();
}

TEST(RecordHeap, FollowsForkAndExec) {
  Recorded trace({"allocations"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./allocations", "fork"}), 0);
  std::map<int64_t, int> processes_by_leak;
  for (const auto& [stack, bytes] : Live(trace))
    processes_by_leak[bytes] += stack.ends_with("!Leak");
  EXPECT_EQ(processes_by_leak[100'000], 1);
  EXPECT_EQ(processes_by_leak[20'000], 10);
  EXPECT_EQ(processes_by_leak[50'000], 10);
  EXPECT_EQ(trace.Report({"--metric", "heap-older-frees"})["total"], 10);
  ExpectNothingLost(trace);
}

TEST(RecordHeap, EventsOutliveAKilledProgram) {
  Recorded trace({"allocations"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./allocations", "killed"}), 128 + SIGKILL);
  EXPECT_EQ(WeightOf(Live(trace), {"main>Leak>$"}), kLeakedBytes);
}

TEST(RecordHeap, TheProgramRunsOnWithoutItsRecorder) {
  Recorded trace({"allocations"});
  BackgroundProgram& recorder =
      trace.StartRecording({"--heap=all", "--", "./allocations", "until-told"});
  ASSERT_TRUE(trace.EventuallyHas([](const Json& info) { return !info["allocators"].empty(); }));
  kill(recorder.pid(), SIGKILL);
  recorder.Wait();
  trace.Write("stop", "");
  EXPECT_TRUE(Eventually([&] { return trace.Has("finished"); }));
}

TEST(LongRecordHeap, WhatAStoppedRecorderMissesIsCounted) {
  Recorded trace({"allocations"});
  BackgroundProgram& recorder =
      trace.StartRecording({"--heap=all", "--", "./allocations", "until-told"});
  ASSERT_TRUE(Eventually(
      [&] { return trace.Has("trace.tlode") && std::filesystem::file_size(trace.path()) > 0; }));
  kill(recorder.pid(), SIGSTOP);
  trace.Write("stop", "");
  EXPECT_TRUE(Eventually([&] { return trace.Has("finished"); }));
  kill(recorder.pid(), SIGCONT);
  ASSERT_EQ(recorder.Wait(), 0);
  EXPECT_GT(trace.Problems()["lost_heap_events"], 100'000);
}

TEST(RecordHeap, TheRecorderSurvivesAScribbledRing) {
  Recorded trace({"allocations"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./allocations", "scribble"}), 0) << trace.Log();
  EXPECT_GT(trace.Problems()["lost_heap_events"], 0);
  EXPECT_FALSE(trace.Problems().contains("damaged_chunks"));
}

TEST(RecordHeap, SaysWhereItSeesNothing) {
  Recorded trace({"static_program", "allocations", "allocations_with_own_malloc"});
  ASSERT_EQ(trace.Record({"--heap", "--", "./allocations", "fork-without-descriptors"}), 0);
  EXPECT_THAT(ProblemMessage(trace.Info(), "heap_not_seen"), HasSubstr("forks of allocations"));

  ASSERT_EQ(trace.Record({"--heap", "--", "./static_program"}), 0);
  EXPECT_THAT(trace.Log(), HasSubstr("statically linked"));
  EXPECT_THAT(ProblemMessage(trace.Info(), "heap_not_seen"), HasSubstr("static_program"));

  ASSERT_EQ(trace.Record({"--heap=all", "--", "./allocations_with_own_malloc", "leak", "9"}), 0);
  EXPECT_THAT(trace.Log(), HasSubstr("define malloc themselves"));
  EXPECT_EQ(WeightOf(Live(trace), {"Leak"}), 0);
}

TEST(RecordHeap, TheProbeBringsNoLibraryButC) {
  const std::filesystem::path build =
      std::filesystem::path(TRACELODE_PROGRAM).parent_path().parent_path();
  EXPECT_EQ(TempFolder().Shell("objdump -p '" + build.string() +
                               "/lib/tracelode/libtracelode_probe.so' | awk '/NEEDED/ {print $2}'"),
            "libc.so.6\n");
}

TEST(RecordCounters, GrowthIsFoundWithWhatRan) {
  Recorded trace({"allocations"});
  ASSERT_EQ(trace.Record({"--", "./allocations", "grow"}), 0);
  const Json report = trace.Report({"--counters"});
  // It reserves 128 MiB and touches half, after its main thread has ended.
  for (const auto& [name, growth] : Counts{{"resident", 64 * kMiB}, {"anonymous", 64 * kMiB}}) {
    const Json counter = FindBy(report["counters"], "name", name);
    EXPECT_THAT(counter["end"].get<int64_t>() - counter["start"].get<int64_t>(),
                IsWithin(8 * kMiB, growth))
        << name;
  }
  EXPECT_GT(FindBy(report["counters"], "name", "virtual")["end"], 128 * kMiB);
  EXPECT_EQ(report["counters"].size(), 3U);
  EXPECT_THAT(report["growth"]["bytes"].get<int64_t>(), IsWithin(6 * kMiB, 64 * kMiB));
  EXPECT_LT(report["growth"]["samples"], Sum(trace.Folded()) - 500);
  EXPECT_THAT(trace.Text("report", {"--counters"}),
              HasSubstr("allocations!Grow ← allocations!GrowAndStay"));
}

}  // namespace
}  // namespace tracelode::test
