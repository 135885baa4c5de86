#include <fmt/core.h>

#include "base/io/protobuf.h"
#include "support/harness.h"

// Files of heap snapshots, with known answers. record/runtimes/runtime_heap_test.cc has Chromium's
// own.
namespace tracelode::test {
namespace {

using testing::HasSubstr;

Counts ByLeaf(const Files& trace, Words options) {
  options.emplace_back("--no-symbols");
  Counts leaves;
  for (const auto& [stack, bytes] : trace.Folded(options))
    leaves[stack.substr(stack.rfind(';') + 1)] += bytes;
  return leaves;
}

TEST(Snapshots, AreNeverAddedUp) {
  const FileOf trace(HeapsV2Trace());
  const std::string first = "app.exe!0x10";
  const std::string second = "app.exe!0x20";
  EXPECT_EQ(trace.Folded({"--metric", "heap-live"}),
            (Counts{{"Browser (100);[Thread: main];" + first, 500},
                    {"Browser (100);[Thread: main];" + second, 10}}));
  EXPECT_EQ(ByLeaf(trace, {"--metric", "heap-live", "--to", "50ms"}),
            (Counts{{first, 100}, {second, 70}}));
  EXPECT_EQ(ByLeaf(trace, {"--metric", "heap-peak"}), (Counts{{first, 900}, {second, 70}}));

  const Json growth = trace.Report({"--metric", "heap-retained", "--from", "50ms"});
  EXPECT_EQ(growth["total"], 400);
  EXPECT_EQ(growth["total_count"], 4);
  EXPECT_THAT(growth["notes"].dump(), HasSubstr("shrank, by 60 B"));
  EXPECT_THAT(trace.Text("report", {"--metric", "heap-retained", "--from", "10ms", "--to", "20ms"}),
              HasSubstr("None was taken inside"));
  EXPECT_THAT(trace.Text("report", {"--metric", "heap-total"}),
              HasSubstr("cannot give heap-total"));
  EXPECT_THAT(trace.Text("report"), HasSubstr("try --metric heap-live"));

  const Json counters = trace.Report({"--counters"})["counters"];
  EXPECT_EQ(FindBy(counters, "name", "heap-allocated")["end"], 0x1234);
  EXPECT_EQ(FindBy(counters, "name", "resident")["start"], 409'600);
}

TEST(Snapshots, JoinAnEtwTraceOnItsClock) {
  const Scenario etl(
      WithApp("150ms sample tid=1 stack=0x400010\n400ms sample tid=1 stack=0x400010"));
  const FileOf dumps(HeapsV2Trace());
  const Files both({dumps.path(), etl.path()});
  EXPECT_EQ(both.Folded({"--metric", "heap-live", "--to", "201ms"}),
            (Counts{{"app.exe (100);[Thread: main];app.exe!0x10", 900},
                    {"app.exe (100);[Thread: main];app.exe!0x20", 70}}));
  EXPECT_EQ(Sum(both.Folded({"--metric", "heap-live", "--to", "200ms"})), 170);
  EXPECT_EQ(both.Info()["modules"].size(), etl.Info()["modules"].size());
  EXPECT_EQ(both.Problems(), etl.Problems());

  const FileOf saved(etl.Saved());
  EXPECT_EQ(
      Sum(Files({saved.path(), dumps.path()}).Folded({"--metric", "heap-live", "--to", "200ms"})),
      170);

  const Scenario other_run("session start=60s\n61s sample tid=0 ip=1");
  EXPECT_EQ(Files({other_run.path(), dumps.path()}).Problems()["unmatched_clock"], 1);
}

TEST(Snapshots, JsonTracesAsUsersHaveThem) {
  // Chromium leaves the list open if it is stopped, and old versions write nothing around it.
  const FileOf open_list("\xEF\xBB\xBF[\r\n" + HeapsV2Event(1, 100, 70) +
                         ",\r\n{\"ph\": \"X\", \"na");
  EXPECT_EQ(Sum(open_list.Folded({"--metric", "heap-live"})), 170);
  EXPECT_EQ(open_list.Problems()["truncated_file"], 1);

  const FileOf no_events(R"({"traceEvents": [{"ph": "s", "pid": 1}]})");
  EXPECT_TRUE(IsRefused(no_events.Try("info"), 1, "does not read: flow events"));
  const Scenario etl(WithApp("1ms sample tid=1 stack=0x400010"));
  EXPECT_EQ(Files({etl.path(), no_events.path()}).Problems()["unused_file"], 1);

  std::string circular = HeapsV2Event(1, 100, 70);
  circular.replace(circular.find(R"("id": 7,)"), 8, R"("id": 7, "parent": 8,)");
  EXPECT_EQ(Sum(FileOf("[" + circular + "]").Folded({"--metric", "heap-live"})), 170);
}

TEST(Snapshots, HeapProfilesInOrderAreSnapshots) {
  const TempFolder folder;
  const std::string first =
      folder.Write("Heap.20260101.120000.77.0.001.heapprofile", HeapProfile("app.js", 4, 2000));
  // V8 forgets where a function was once its script has been collected.
  const std::string second =
      folder.Write("Heap.20260101.120001.77.0.002.heapprofile", HeapProfile("", -1, 5000));
  const Files both({first, second});
  EXPECT_EQ(both.Folded({"--allocator", "js"}), (Counts{{"node (77);hoard app.js:5:5", 5000}}));
  EXPECT_EQ(Sum(both.Folded({"--metric", "heap-retained", "--from", "500ms"})), 3000);

  const Json alone = Files({second}).Report({"--allocator", "js"})["functions"][0];
  EXPECT_EQ(alone["kind"], "js");
  EXPECT_EQ(alone["self_count"], 2);
  EXPECT_EQ(alone["self_error"], 4243);  // 3 × 1000 × √2
}

std::string SamplePacket(uint64_t milliseconds, uint64_t bytes, MessageWriter packet = {}) {
  const MessageWriter task = MessageWriter().Add(2, 100).Add(3, 1);
  packet.Add(10, 2).Add(8, kScenarioStartNs + milliseconds * 1'000'000);
  packet.Add(135, MessageWriter().Add(1, task).Add(6, 1).Add(10, 1).Add(11, bytes));
  return MessageWriter().Add(1, packet).bytes();
}

// The boot clock is ahead by as long as the machine has been suspended.
std::string ClockSnapshotPacket(uint64_t milliseconds, uint64_t suspended_ms) {
  const auto clock = [](uint64_t id, uint64_t time) {
    return MessageWriter().Add(1, id).Add(2, kScenarioStartNs + time * 1'000'000);
  };
  const MessageWriter snapshot = MessageWriter()
                                     .Add(1, clock(6, milliseconds + suspended_ms))
                                     .Add(1, clock(3, milliseconds))
                                     .Add(2, 6);
  return MessageWriter().Add(1, MessageWriter().Add(10, 1).Add(6, snapshot)).bytes();
}

MessageWriter WithInternedStack() {
  MessageWriter interned;
  interned.Add(50, MessageWriter().Add(1, 1).Add(2, "partition_alloc"))
      .Add(16, MessageWriter().Add(1, 1).Add(2, "000000000000000000000000000000011"))
      .Add(17, MessageWriter().Add(1, 1).Add(2, "profile --type=renderer"))
      .Add(19, MessageWriter().Add(1, 1).Add(2, 1).Add(7, 1))
      .Add(6, MessageWriter().Add(1, 1).Add(3, 1).Add(4, 0x10))
      .Add(6, MessageWriter().Add(1, 2).Add(4, 0x7777))
      .Add(7, MessageWriter().Add(1, 1).Add(2, 2).Add(2, 1));
  return MessageWriter().Add(13, 1).Add(12, interned);
}

TEST(Snapshots, PerfettoMatchesModulesByIdAndDropsPartialOnes) {
  const std::string whole = SamplePacket(100, 4096, WithInternedStack()) + SamplePacket(100, 8192) +
                            SamplePacket(200, 4096);
  const Scenario etl(WithApp("400ms sample tid=1 stack=0x400010"));
  const FileOf file(whole);
  const Files both({etl.path(), file.path()});
  EXPECT_EQ(both.Folded({"--metric", "heap-peak"}),
            (Counts{{"app.exe (100);0x7777;app.exe!0x10", 12288}}));
  EXPECT_EQ(Sum(both.Folded({"--metric", "heap-live"})), 4096);

  const FileOf with_gap(whole + SamplePacket(200, 4096, MessageWriter().Add(42, 1)));
  EXPECT_EQ(Sum(with_gap.Folded({"--metric", "heap-live"})), 12288);
  EXPECT_EQ(with_gap.Problems(), (Counts{{"lost_events", 1}, {"partial_heap_snapshots", 1}}));
  const FileOf cut(whole + SamplePacket(200, 4096).substr(0, 9));
  EXPECT_EQ(cut.Problems(), (Counts{{"partial_heap_snapshots", 1}, {"truncated_file", 1}}));

  const FileOf endless_size(
      whole + MessageWriter().Add(1, MessageWriter().Add(99, std::string(5000, 'x'))).bytes() +
      "\n" + std::string(size_t{3} << 20, '\xFF'));
  EXPECT_EQ(endless_size.Problems()["truncated_file"], 1);

  const TempFolder folder;
  folder.Write("packets", whole);
  const std::string packed = folder.Shell(
      R"(node -e 'process.stdout.write(zlib.deflateSync(fs.readFileSync("packets")))')");
  const FileOf compressed(MessageWriter().Add(1, MessageWriter().Add(50, packed)).bytes());
  EXPECT_EQ(Sum(compressed.Folded({"--metric", "heap-peak"})), 12288);
}

// Each stack is one sample of 4096 bytes: its allocator, and offsets from the outermost on.
std::string SnapshotOfStacks(
    uint64_t milliseconds,
    const std::vector<std::pair<std::string, std::vector<uint64_t>>>& stacks) {
  std::string packets;
  for (const auto& [allocator, offsets] : stacks) {
    MessageWriter interned;
    MessageWriter stack = MessageWriter().Add(1, 1);
    interned.Add(50, MessageWriter().Add(1, 1).Add(2, allocator))
        .Add(16, MessageWriter().Add(1, 1).Add(2, "000000000000000000000000000000011"))
        .Add(17, MessageWriter().Add(1, 1).Add(2, "app"))
        .Add(19, MessageWriter().Add(1, 1).Add(2, 1).Add(7, 1));
    for (const uint64_t offset : offsets) {
      interned.Add(6, MessageWriter().Add(1, offset).Add(3, 1).Add(4, offset));
      stack.Add(2, offset);
    }
    packets += SamplePacket(milliseconds, 4096,
                            MessageWriter().Add(13, 1).Add(12, interned.Add(7, stack)));
  }
  return packets;
}

TEST(Snapshots, PerfettoStacksLoseOnlyTheFramesThatMustBeTheSamplers) {
  // The sampler is 0xa1 and 0xa2, and the shim's hook 0xb1. All of malloc's stacks share 0x20 too.
  const std::string first = SnapshotOfStacks(100, {{"malloc", {0x10, 0x20, 0xb1, 0xa2, 0xa1}},
                                                   {"malloc", {0x11, 0x20, 0xb1, 0xa2, 0xa1}}});
  const Counts alone = FileOf(first).Folded({"--metric", "heap-live"});
  EXPECT_EQ(WeightOf(alone, {"0x20>0xb1>0xa2>0xa1>$"}), 8192);

  const FileOf both(first + SnapshotOfStacks(200, {{"partition_alloc", {0x12, 0x30, 0xa2, 0xa1}},
                                                   {"partition_alloc", {0x13, 0x31}}}));
  EXPECT_EQ(WeightOf(both.Folded({"--metric", "heap-peak", "--allocator", "malloc"}), {"0x20>$"}),
            8192);
  const Counts live = both.Folded({"--metric", "heap-live"});
  EXPECT_EQ(WeightOf(live, {"0x12>0x30>$"}), 4096);
  EXPECT_EQ(WeightOf(live, {"0x13>0x31>$"}), 4096);
}

TEST(Snapshots, StrayOrCutJsonCostsNoRecording) {
  const Scenario etl(WithApp("1ms sample tid=1 stack=0x400010"));
  const TempFolder folder;
  folder.Write("info.json", R"({"head": "abc"})");
  folder.Write("marker-notes.txt", "slow after the click");
  folder.Write("cut.heapprofile", HeapProfile("app.js", 4, 2000).substr(0, 100));
  folder.Shell("zip -qj all.zip * " + etl.path());
  const Files all({folder.PathOf("all.zip")});
  EXPECT_EQ(all.Folded(), etl.Folded());
  EXPECT_EQ(all.Problems(), (Counts{{"unused_file", 1}}));
}

// A parser that looks through a list again after each of its objects would take minutes.
TEST(Snapshots, ADumpMayHaveManyNodes) {
  std::string event = HeapsV2Event(1, 100, 70);
  std::string nodes;
  for (int id = 10; id < 200'000; ++id) nodes += fmt::format(R"({{"id": {}}},)", id);
  event.insert(event.find(R"({"id": 7,)"), nodes);
  EXPECT_EQ(Sum(FileOf("[" + event + "]").Folded({"--metric", "heap-live"})), 170);
}

TEST(Snapshots, LossesOfTwoSourcesEachKeepTheirCause) {
  const Scenario etl(WithApp("session events_lost=1\n400ms sample tid=1 stack=0x400010"));
  const FileOf gap(SamplePacket(100, 4096, WithInternedStack()) +
                   SamplePacket(200, 4096, MessageWriter().Add(42, 1)));
  const std::string message =
      FindBy(Files({etl.path(), gap.path()}).Info()["problems"], "kind", "lost_events")["message"];
  EXPECT_THAT(message, testing::AllOf(HasSubstr("ETW"), HasSubstr("Perfetto")));
}

TEST(Snapshots, PerfettosClocksAgreeAfterASuspend) {
  constexpr uint64_t kMonotonic = 3;
  constexpr uint64_t kBoot = 6;
  const FileOf trace(ClockSnapshotPacket(0, 1'000'000) +
                     SamplePacket(100, 4096, WithInternedStack().Add(58, kMonotonic)) +
                     SamplePacket(1'000'600, 4096, MessageWriter().Add(58, kBoot)) +
                     ClockSnapshotPacket(700, 3'000'000) + SamplePacket(3'001'100, 4096));
  EXPECT_NEAR(trace.Info({"--no-symbols"})["duration_ns"].get<double>(), 1e9, 1e6);
}

}  // namespace
}  // namespace tracelode::test
