#include "formats/tlode/tlode_writer.h"
#include "support/harness.h"
#include "trace/trackers/heap_tracker.h"

namespace tracelode::test {
namespace {

// With a row in every table of heaps and counters.
std::string RecordingOfMemory() {
  Trace trace;
  trace.recording.clock_origin = 1000;
  const ProcessIndex process = trace.processes.Add(
      {.pid = 100, .name = trace.strings.Intern("app"), .lifetime = {0, kAfterTrace}});
  const ThreadIndex thread = trace.threads.Add({.tid = 1, .process = process});
  const auto site_at = [&](HeapIndex heap, uint64_t address) {
    return trace.heap.sites.Intern(
        {heap, thread, trace.stacks.Extend({}, trace.frames.Intern(Frame::Address(address)))});
  };
  HeapTracker tracker(trace);
  const HeapIndex exact = trace.heap.heaps.Intern({process, trace.strings.Intern("malloc")});
  const HeapIndex sampled = trace.heap.heaps.Intern(
      {process, trace.strings.Intern("pool"), HeapKind::kEvents, HeapSampling::kBySize, 1000});
  const HeapIndex script = tracker.SnapshotHeap(
      {process, trace.strings.Intern("js"), HeapKind::kSnapshots, HeapSampling::kScaled, 100});
  StringOutput file;
  tlode::Writer writer(file);

  tracker.Allocate(10, site_at(exact, 0x10), 0x1000, 100);
  tracker.Allocate(20, site_at(exact, 0x20), 0x2000, 200);
  tracker.Allocate(30, site_at(exact, 0x30), 0x3000, 300);
  tracker.Free(40, exact, 0x3000);
  tracker.AddSnapshot(45, script,
                      std::vector<HeapTracker::LiveBlock>{{site_at(script, 0x60), 700}});
  writer.Append(trace, tracker.HandOverBlocks());
  writer.ReleaseEvents(trace);

  tracker.Free(50, exact, 0x2000);
  tracker.AddOlderFree(60, site_at(exact, 0x40));
  tracker.Allocate(70, site_at(sampled, 0x50), 0x5000, 1000);
  tracker.AddSnapshot(80, script,
                      std::vector<HeapTracker::LiveBlock>{{site_at(script, 0x70), 900}});
  tracker.FlushCounters();
  writer.Append(trace, tracker.HandOverBlocks());
  writer.Finish();
  return file.text();
}

void ExpectThatMemory(const Files& trace) {
  constexpr int64_t kScaled = 1582;  // 1000 / (1 - 1/e)
  EXPECT_EQ(
      trace.Folded({"--metric", "heap-live"}),
      (Counts{{"app (100);0x10", 100}, {"app (100);0x50", kScaled}, {"app (100);0x70", 900}}));
  EXPECT_EQ(trace.Folded({"--metric", "heap-live", "--to", "50ns"}),
            (Counts{{"app (100);0x10", 100}, {"app (100);0x20", 200}, {"app (100);0x60", 700}}));
  EXPECT_EQ(Sum(trace.Folded({"--metric", "heap-peak", "--allocator", "malloc"})), 600);
  EXPECT_EQ(trace.Folded({"--metric", "heap-older-frees"}), (Counts{{"app (100);0x40", 1}}));
  EXPECT_EQ(FindBy(trace.Info()["allocators"], "name", "js")["snapshots"], 2);
  EXPECT_EQ(trace.Report({"--counters"})["counters"].at(0)["end"], 100 + kScaled);
  EXPECT_EQ(trace.Problems(), Counts());
}

TEST(Tlode, FreesReachBlocksThatHaveLeftMemory) {
  ExpectThatMemory(FileOf(RecordingOfMemory()));
}

TEST(Tlode, FileWithHeapsAndCountersOpensWhole) {
  ExpectThatMemory(Files({TRACELODE_SOURCE_DIR "/tests/data/version1-memory.tlode"}));
}

// One block becomes a pool before it is written, and one after.
std::string RecordingOfPools() {
  Trace trace;
  const ProcessIndex process = trace.processes.Add(
      {.pid = 100, .name = trace.strings.Intern("app"), .lifetime = {0, kAfterTrace}});
  const ThreadIndex thread = trace.threads.Add({.tid = 1, .process = process});
  const JitFunctionIndex function = trace.jit_functions.Intern(
      {.name = trace.strings.Intern("f"), .kind = CodeKind::kJavaScript});
  const StackIndex stack =
      trace.stacks.Extend({}, trace.frames.Intern(Frame::Jit(function, Tier::kOptimized)));
  const HeapIndex parent = trace.heap.heaps.Intern({process, trace.strings.Intern("malloc")});
  const HeapIndex arena = trace.heap.heaps.Intern({process, trace.strings.Intern("arena")});
  HeapTracker tracker(trace);
  StringOutput file;
  tlode::Writer writer(file);

  tracker.Allocate(10, trace.heap.sites.Intern({parent, thread, stack}), 0x1000, 4000);
  tracker.Allocate(20, trace.heap.sites.Intern({parent, thread, stack}), 0x2000, 2000);
  tracker.MarkAsPool(parent, 0x1000, arena);
  writer.Append(trace, tracker.HandOverBlocks());
  writer.ReleaseEvents(trace);

  tracker.MarkAsPool(parent, 0x2000, arena);
  tracker.Allocate(30, trace.heap.sites.Intern({arena, thread, stack}), 0x1000, 50);
  trace.counters.points.push_back(
      {40, 7,
       trace.counters.counters.Intern(
           {.process = process, .name = trace.strings.Intern("files"), .is_count = true})});
  writer.Append(trace, tracker.HandOverBlocks());
  writer.Finish();
  return file.text();
}

void ExpectThosePools(const Files& trace) {
  EXPECT_EQ(Sum(trace.Folded({"--metric", "heap-live"})), 50);
  EXPECT_EQ(Sum(trace.Folded({"--allocator", "malloc"})), 6000);
  EXPECT_EQ(trace.Report({"--metric", "heap-live"})["functions"].at(0)["self_by_tier"],
            (Json{{"optimized", 50}}));
  const Json counter = FindBy(trace.Report({"--counters"})["counters"], "name", "files");
  EXPECT_EQ(counter["unit"], "count");
  EXPECT_EQ(counter["end"], 7);
  EXPECT_EQ(trace.Problems(), Counts());
}

TEST(Tlode, StoredFileKeepsDefinitionsMappedLinesAndItsCommandsEnd) {
  const Files trace({TRACELODE_SOURCE_DIR "/tests/data/version1-names.tlode"});
  const std::string report = trace.Text("report", {"--no-symbols", "--limit", "0"});
  for (const char* label : {"app!helper (a.c:1)", "app!helper (b.c:1)", " [folded]"})
    EXPECT_THAT(report, testing::HasSubstr(label));
  EXPECT_THAT(trace.Text("report", {"--no-symbols", "--lines"}), testing::HasSubstr("sum.ts:3"));
  EXPECT_EQ(trace.Rows("select command_end from traces")[0][0], "exited");
  EXPECT_GT(trace.Info({"--no-symbols"})["inferred_samples"], 0);
}

TEST(Tlode, KeepsPoolsCountsAndTheOptimizedTier) {
  ExpectThosePools(FileOf(RecordingOfPools()));
  ExpectThosePools(Files({TRACELODE_SOURCE_DIR "/tests/data/version1-pools.tlode"}));
}

}  // namespace
}  // namespace tracelode::test
