#include <fmt/core.h>

#include "support/etl/corpus.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

std::string At(const std::string& offset) {
  return "app.exe (100);app.exe!" + offset;
}

Counts Weights(const Files& trace, const std::string& metric, Words options = {}) {
  options.insert(options.end(), {"--metric", metric, "--no-symbols"});
  return trace.Folded(options);
}

// Live bytes: 100, 300, 1300, 300, 100, 150.
const char* const kBlocks = R"(
  10ms heap.alloc tid=1 address=0x1000 size=100 stack=0x400010
  20ms heap.alloc tid=2 address=0x2000 size=200 stack=0x400020
  30ms heap.alloc tid=1 address=0x3000 size=1000 stack=0x400030
  40ms heap.free tid=2 address=0x3000
  50ms heap.free tid=1 address=0x2000
  60ms heap.alloc tid=1 heap=0x20000 address=0x3000 size=50 stack=0x400040
  70ms heap.free tid=1 address=0x9000 stack=0x400050
  15ms event provider=App tid=1 name=Step opcode=1
  25ms event provider=App tid=1 name=Step opcode=2
  55ms event provider=App tid=1 name=Step opcode=1
  65ms event provider=App tid=1 name=Step opcode=2
)";

TEST(EtlHeap, TheFourMetricsInAnySelection) {
  for (const std::string session : {"session bits=64", "session bits=32"}) {
    const Scenario trace(session + R"(
      0s process.start pid=100 name=app.exe
      0s thread.start pid=100 tid=1
      0s thread.start pid=100 tid=2
      0s image.load pid=100 base=0x400000 path=C:\app.exe)" +
                         kBlocks);
    const auto [first, second, large, last] =
        std::tuple(std::pair(At("0x10"), 100), std::pair(At("0x20"), 200),
                   std::pair(At("0x30"), 1000), std::pair(At("0x40"), 50));
    EXPECT_EQ(Weights(trace, "heap-total"), (Counts{first, second, large, last}));
    EXPECT_EQ(Weights(trace, "heap-live"), (Counts{first, last}));
    EXPECT_EQ(Weights(trace, "heap-retained"), (Counts{first, last}));
    EXPECT_EQ(Weights(trace, "heap-peak"), (Counts{first, second, large}));

    const Words middle = {"--from", "15ms", "--to", "45ms"};
    EXPECT_EQ(Weights(trace, "heap-total", middle), (Counts{second, large}));
    EXPECT_EQ(Weights(trace, "heap-live", middle), (Counts{first, second}));
    EXPECT_EQ(Weights(trace, "heap-retained", middle), (Counts{second}));
    EXPECT_EQ(Weights(trace, "heap-peak", {"--from", "45ms"}), (Counts{first, second}));

    EXPECT_EQ(Weights(trace, "heap-total", {"--during", "Step"}), (Counts{second, last}));
    EXPECT_EQ(Weights(trace, "heap-retained", {"--during", "Step"}), (Counts{last}));
    EXPECT_EQ(Weights(trace, "heap-peak", {"--during", "Step"}), (Counts{first, second}));
    EXPECT_EQ(Weights(trace, "heap-peak", {"--thread", "2"}), (Counts{second}));
    EXPECT_EQ(Weights(trace, "heap-peak", {"--allocator", "heap-0x20000"}), (Counts{last}));
    EXPECT_EQ(Weights(trace, "heap-older-frees"), (Counts{{At("0x50"), 1}}));
  }
}

TEST(EtlHeap, ReportsShowCountsAllocatorsAndOlderFrees) {
  const Scenario trace(WithApp(kBlocks));
  const std::string text = trace.Text("report", {"--metric", "heap-live", "--no-symbols"});
  EXPECT_THAT(text, HasSubstr("heap-live: 150 B (150 bytes in 2 blocks)"));
  EXPECT_THAT(text, HasSubstr("By allocator: heap-0x10000 100 B, heap-0x20000 50 B"));
  EXPECT_THAT(text, HasSubstr("1 free of a block older than the trace"));
  const Json allocator = FindBy(trace.Info()["allocators"], "name", "heap-0x10000");
  EXPECT_EQ(allocator["recorded_blocks"], 3);
  EXPECT_EQ(allocator["older_frees"], 1);

  const Json counter = FindBy(trace.Report({"--counters"})["counters"], "name", "heap-allocated");
  EXPECT_EQ(Json({counter["start"], counter["peak"], counter["peak_ns"], counter["end"]}),
            Json({0, 1300, 30'000'000, 150}));

  EXPECT_TRUE(
      IsRefused(trace.Try("report", {"--allocator", "js"}), 1, "no allocator matches 'js'"));
  EXPECT_TRUE(IsRefused(trace.Try("report", {"--allocator", "*", "--metric", "cpu"}), 2,
                        "goes with a heap metric"));
  EXPECT_TRUE(
      IsRefused(trace.Try("report", {"--counter", "rss"}), 1, "choose from heap-allocated"));
}

TEST(EtlHeap, AnExportedPartGivesTheSameAnswers) {
  const Scenario trace(WithApp(kBlocks));
  for (const Words& part : {Words{}, Words{"--from", "15ms", "--to", "45ms"},
                            Words{"--from", "45ms"}, Words{"--during", "Step"}}) {
    Words options = part;
    options.insert(options.end(), {"--format", "tlode", "-o", "-"});
    const FileOf saved(trace.Text("export", options));
    for (const char* metric :
         {"heap-total", "heap-live", "heap-retained", "heap-peak", "heap-older-frees"}) {
      EXPECT_EQ(Weights(saved, metric), Weights(trace, metric, part)) << metric << Json(part);
    }
  }
}

TEST(EtlHeap, AReallocationCountsOnceWhetherOrNotItMoves) {
  const Scenario trace(WithApp(R"(
    10ms heap.alloc tid=1 address=0x1000 size=100 stack=0x400010
    20ms heap.realloc tid=1 address=0x1000 old=0x1000 size=120 stack=0x400020
    30ms heap.alloc tid=1 address=0x2000 size=500 stack=0x400030
    31ms heap.free tid=1 address=0x1000
    32ms heap.alloc tid=2 address=0x1000 size=7 stack=0x400040
    33ms heap.realloc tid=1 address=0x2000 old=0x1000 size=500 stack=0x400030
    40ms heap.realloc tid=1 address=0x3000 old=0x2000 size=900 stack=0x400050
  )"));
  EXPECT_EQ(Weights(trace, "heap-total"), (Counts{{At("0x10"), 100},
                                                  {At("0x20"), 120},
                                                  {At("0x30"), 500},
                                                  {At("0x40"), 7},
                                                  {At("0x50"), 900}}));
  EXPECT_EQ(Weights(trace, "heap-live"), (Counts{{At("0x40"), 7}, {At("0x50"), 900}}));
  EXPECT_EQ(Weights(trace, "heap-older-frees"), Counts());
}

TEST(EtlHeap, DestroyFreesAllButAProcessEndFreesNothing) {
  const Scenario trace(WithApp(R"(
    10ms heap.alloc tid=1 address=0x1000 size=100 stack=0x400010
    11ms heap.alloc tid=1 heap=0x20000 address=0x2000 size=200 stack=0x400020
    20ms heap.destroy tid=1
    30ms process.end pid=100 name=app.exe
    50ms sample tid=0 ip=0xfffff80000000010
  )"));
  EXPECT_EQ(Weights(trace, "heap-live"), (Counts{{At("0x20"), 200}}));
  EXPECT_EQ(Weights(trace, "heap-live", {"--from", "40ms"}), Counts());
}

TEST(EtlHeap, EventsInOneTickKeepTheirOrder) {
  const Scenario trace(WithApp(R"(
    10ms heap.alloc tid=1 address=0x1000 size=100
    10ms heap.free tid=1 address=0x1000
    10ms heap.alloc tid=1 address=0x1000 size=30
    20ms heap.alloc tid=1 address=0x1000 size=5
  )"));
  EXPECT_EQ(Sum(Weights(trace, "heap-peak")), 100);
  EXPECT_EQ(Sum(Weights(trace, "heap-live")), 5);
  EXPECT_EQ(trace.Problems(), (Counts{{"allocations_without_stack", 3}, {"missed_frees", 1}}));
  EXPECT_EQ(Sum(Weights(Files({trace.path(), trace.path()}), "heap-total")), 135);
}

// The file has 33 records of process counters, and a process that has ended has no sizes.
TEST_F(Corpus, ProcessCountersOfARealRundown) {
  const Json counters = Open(kBusyTrace).Report({"--counters", "--no-symbols"})["counters"];
  std::map<int64_t, Counts> by_pid;
  for (const Json& counter : counters) by_pid[counter["pid"]][counter["name"]] = counter["end"];
  EXPECT_THAT(by_pid.size(), testing::AllOf(testing::Ge(30U), testing::Le(33U)));
  Counts& recorder = by_pid[FindBy(counters, "process", "PerfView.exe")["pid"]];
  EXPECT_GT(recorder["committed"], 10 << 20);
  EXPECT_GT(recorder["virtual"], std::max(recorder["resident"], recorder["committed"]));
  for (auto& [pid, sizes] : by_pid) EXPECT_EQ(sizes["resident"] % 4096, 0) << pid;
}

TEST(EtlCounters, WorkingSetAndCommit) {
  // One process, pid 100, in version 2: eight counts of pages.
  const auto pages = [](const std::string& working_set) {
    return " raw provider=d1d93ef7-e1f2-4f45-9943-03d245fe6c00 id=2 payload=0100000064000000" +
           working_set +
           "00000000000000"
           "2000000000000000"
           "0001000000000000" +
           std::string(80, '0') + "\n";
  };
  const Scenario trace(WithApp("1s" + pages("10") + "2s" + pages("10") + "3s" + pages("90") + "4s" +
                               pages("80") + R"(
    1500ms sample tid=1 stack=0x400010
    2500ms sample tid=1 stack=0x400020
    3500ms sample tid=1 stack=0x400030)"));
  const Json report = trace.Report({"--counters", "--no-symbols"});
  const Json resident = FindBy(report["counters"], "name", "resident");
  EXPECT_EQ(Json({resident["start"], resident["peak"], resident["end"]}),
            Json({0x10000, 0x90000, 0x80000}));
  EXPECT_EQ(FindBy(report["counters"], "name", "committed")["end"], 0x20000);
  EXPECT_EQ(FindBy(report["counters"], "name", "virtual")["end"], 0x100000);
  EXPECT_EQ(report["growth"]["bytes"], 0x80000);
  EXPECT_EQ(report["growth"]["stacks"],
            Json::parse(R"([{"tid": 1, "samples": 1, "stack": ["app.exe!0x20"]}])"));
  EXPECT_THAT(trace.Text("report", {"--counters"}), HasSubstr("▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁█████████"));
}

std::string ReportedHeapLine(const std::string& time, int opcode, int address, int size,
                             const std::string& stack) {
  return fmt::format(
      "{} event provider=Tracelode name=Heap tid=1 opcode={} {} Heap:u64=1 Parent:u64=0 "
      "Interval:u64=0 "
      "Address:u64={} Size:u64={} Caller:u64=0x400021 HeapName:str=arena ParentName:str=malloc\n",
      time, opcode, stack, address, size);
}

TEST(EtlReports, PoolOfAWindowsHeapCountsOnce) {
  const Scenario trace(
      WithApp("1ms heap.alloc tid=1 address=0x5000 size=4096 stack=0x400010\n" +
              ReportedHeapLine("2ms", 23, 0x5000, 0, "") +
              ReportedHeapLine("3ms", 20, 0x5000, 100, "stack=0x400010,0x400021,0x400030")));
  EXPECT_EQ(trace.Folded({"--metric", "heap-live"}),
            (Counts{{"app.exe (100);app.exe!0x10;app.exe!0x20", 100}}));
  EXPECT_EQ(Sum(trace.Folded({"--metric", "heap-live", "--allocator", "heap-*"})), 4096);
  EXPECT_EQ(trace.Report({"--counters"})["counters"].at(0)["end"], 4096);
  EXPECT_EQ(trace.Rows("SELECT count(*) FROM markers")[0][0], 0);
}

TEST(EtlReports, AllocationWithoutStackKeepsItsCaller) {
  const Scenario trace(
      WithApp(ReportedHeapLine("1ms", 20, 0x5000, 100, "") +
              "2ms event provider=Tracelode name=Heap tid=1 opcode=20 Heap:u64=1\n"));
  EXPECT_EQ(trace.Folded({"--metric", "heap-live"}),
            (Counts{{"app.exe (100);[truncated];app.exe!0x20", 100}}));
  EXPECT_EQ(trace.Problems(), (Counts{{"malformed_records", 1}, {"reports_without_stack", 1}}));
}

}  // namespace
}  // namespace tracelode::test
