#include <fmt/core.h>

#include <filesystem>

#include "support/etl/scenario_line.h"
#include "support/harness.h"
#include "support/memory_reports.h"
#include "support/record/browsers.h"
#include "support/record/recorded.h"
#include "support/record/recorded_page.h"
#include "support/symbols/sample_library.h"

// examples/leaks.js keeps 80 MiB of buffers inside the measure "buffers", and 16 MiB of arrays.
namespace tracelode::test {
namespace {

using testing::HasSubstr;

class LeaksPage : public RecordedPage {
 public:
  LeaksPage() : RecordedPage("leaks.js", /*linger_ms=*/2500) {}
};

Json BuffersMeasure(const Files& trace) {
  return FindBy(trace.Info({"--markers", "--no-symbols"})["markers"], "name", "buffers");
}

int64_t LiveUnder(const Files& trace, const std::string& allocator, const std::string& function) {
  return WeightOf(trace.Folded({"--no-symbols", "--allocator", allocator}), {function});
}

// From a little before the measure to `lag` after it.
int64_t StepAtBuffers(const Files& trace, const std::string& counter, int64_t lag) {
  constexpr int64_t kLead = 30'000'000;
  const Json measure = BuffersMeasure(trace);
  const Json report =
      trace.Report({"--counters", "--no-symbols", "--process", measure["pid"].dump(), "--from",
                    fmt::format("{}ns", measure["start_ns"].get<int64_t>() - kLead), "--to",
                    fmt::format("{}ns", measure["end_ns"].get<int64_t>() + lag)});
  const Json curve = FindBy(report["counters"], "name", counter);
  return curve["peak"].get<int64_t>() - curve["start"].get<int64_t>();
}

// The installed program is stripped. One made-up function covers all of it.
void ExpectNamesByBreakpadId(const Files& trace, const TempFolder& folder,
                             const std::string& module) {
  std::string id =
      folder.Shell("readelf -n /usr/lib/chromium/chromium | awk '/Build ID/ {print toupper($3)}'")
          .substr(0, 32);
  const auto swapped = [&](size_t start, size_t length) {
    std::string group;
    for (size_t at = start + length; at > start; at -= 2) group += id.substr(at - 2, 2);
    return group;
  };
  id = swapped(0, 8) + swapped(8, 4) + swapped(12, 4) + id.substr(16) + "0";
  std::filesystem::create_directories(folder.PathOf(fmt::format("store/{}/{}", module, id)));
  folder.Write(
      fmt::format("store/{0}/{1}/{0}.sym", module, id),
      fmt::format("MODULE Linux x86_64 {} {}\nFUNC 1000 40000000 0 FromTheSymFile\n", id, module));
  const Counts stacks =
      trace.Folded({"--allocator", "partition_alloc", "--symbols", folder.PathOf("store")});
  EXPECT_EQ(WeightOf(stacks, {"FromTheSymFile>$"}), Sum(stacks));
  EXPECT_GT(Sum(stacks), 70 * kMiB);
}

TEST(RecordNodeHeap, ScriptFunctionsAreNamedInBothHeaps) {
  Recorded trace({"leaks.js"});
  ASSERT_EQ(trace.Record({"--heap", "--", "node", "leaks.js"}), 0) << trace.Log();
  EXPECT_THAT(LiveUnder(trace, "js", "measure>keepArrays"), IsWithin(4 * kMiB, 16 * kMiB));
  const Counts native = trace.Folded({"--metric", "heap-total", "--during", "buffers"});
  EXPECT_THAT(WeightOf(native, {"^>_start", "measure", "keepBuffers"}),
              IsWithin(9 * kMiB, 81 * kMiB));
  EXPECT_THAT(trace.Text("report", {"--metric", "heap-total"}), HasSubstr("Left out: js"));
  EXPECT_THAT(StepAtBuffers(trace, "heap-allocated", 0), IsWithin(10 * kMiB, 81 * kMiB));
  EXPECT_THAT(trace.Log(), testing::Not(HasSubstr("debugger")));
  EXPECT_EQ(trace.Listing(), Words{"leaks.js"});
}

TEST(RecordNodeHeap, AScriptThatNeverYieldsIsReadToo) {
  Recorded trace;
  trace.Write("busy.js", R"(const kept = [];
function hoard() { for (let i = 0; i < 2048; i++) kept.push(new Array(1024).fill(0.5)); }
hoard();
while (kept.length > 0);)");
  trace.StartRecording({"--heap", "--", "node", "busy.js"});
  ASSERT_TRUE(trace.EventuallyHas([](const Json& info) { return info["allocators"].size() == 2; }));
  trace.Interrupt();
  EXPECT_THAT(LiveUnder(trace, "js", "hoard"), IsWithin(4 * kMiB, 16 * kMiB));
}

TEST(RecordNodeHeap, AWorkerThatHasEndedHoldsNothing) {
  Recorded trace;
  trace.Write("main.js", R"(const { Worker, isMainThread } = require('worker_threads');
globalThis.kept = [];
function hoard() { for (let i = 0; i < 2048; i++) kept.push(new Array(1024).fill(0.5)); }
if (isMainThread) new Worker(__filename).on('exit', () => setTimeout(() => {}, 600)); else hoard();)");
  ASSERT_EQ(trace.Record({"--heap", "--", "node", "main.js"}), 0);
  EXPECT_EQ(LiveUnder(trace, "js", "hoard"), 0);
  EXPECT_THAT(WeightOf(trace.Folded({"--metric", "heap-peak", "--allocator", "js"}), {"hoard"}),
              IsWithin(4 * kMiB, 16 * kMiB));
}

TEST(RecordChromiumHeap, PartitionAllocScriptsAndCountersWithTheSandboxOn) {
  LeaksPage trace;
  // Debian 12 has version 150 where it gets no security updates.
  if (std::stoi(trace.Shell("chromium --version 2>/dev/null | cut -d' ' -f2")) <= 150)
    GTEST_SKIP() << "this Chromium does not report its native heaps";
  trace.RecordUntilDone({"--heap"}, ChromiumCommand(trace.url()));
  ASSERT_TRUE(trace.EventuallyHas([&](const Json& info) {
    return CountUserTimings(info) >= 3 && info["allocators"].size() == 4 &&
           LiveUnder(trace, "js", "keepArrays") > 12 * kMiB &&
           LiveUnder(trace, "partition_alloc", "measure") > 72 * kMiB;
  })) << trace.Text("info", {"--no-symbols"})
      << trace.Text("report", {"--no-symbols", "--metric", "heap-live"});
  // Its optimised code makes the small buffers. Between two snapshots that may share an address
  // with other code, and then has no name.
  EXPECT_GT(LiveUnder(trace, "partition_alloc", "keepBuffers"), 58 * kMiB);
  const std::string pid = BuffersMeasure(trace)["pid"].dump();
  EXPECT_THAT(ReadFile("/proc/" + pid + "/status"), HasSubstr("Seccomp:\t2"));
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();

  EXPECT_THAT(
      Sum(trace.Folded({"--no-symbols", "--allocator", "partition_alloc", "--process", pid})),
      IsWithin(8 * kMiB, 80 * kMiB));
  EXPECT_THAT(LiveUnder(trace, "js", "keepArrays"), IsWithin(4 * kMiB, 16 * kMiB));
  EXPECT_THAT(StepAtBuffers(trace, "resident", 100'000'000), IsWithin(16 * kMiB, 88 * kMiB));
  EXPECT_THAT(StepAtBuffers(trace, "heap-allocated", 2'000'000'000), IsWithin(8 * kMiB, 82 * kMiB));
  // The browser, the GPU process, services and renderers.
  EXPECT_GE(FindBy(trace.Info({"--no-symbols"})["allocators"], "name", "malloc")["heaps"], 4);

  const Json total = trace.Report({"--metric", "heap-total", "--no-symbols"});
  EXPECT_EQ(total["total"], 0);
  EXPECT_THAT(total["notes"].dump(), HasSubstr("cannot give heap-total"));
  ExpectNamesByBreakpadId(trace, trace, "chromium");

  // With the sampler's frames, one function would have it all.
  const Json native = trace.Report({"--metric", "heap-live", "--allocator", "malloc"});
  for (const Json& function : native["functions"]) {
    EXPECT_LT(function["self"], native["total"].get<int64_t>() * 9 / 10) << function["label"];
    EXPECT_NE(function["label"], "chromium!malloc");
  }
  // Fontconfig and HarfBuzz allocate, and Debian builds them without frame pointers.
  for (const auto& [stack, bytes] : trace.Folded({"--no-symbols", "--allocator", "malloc"})) {
    EXPECT_THAT(stack, testing::Not(testing::ContainsRegex("chromium!.*lib(fontconfig|harfbuzz)")));
  }
}

// The page keeps 64 buffers of 1 MiB, and drops them. Large garbage then brings on a collection.
constexpr const char* kBuffersPage = R"(<script>
let kept = [];
let collected = 0;
const registry = new FinalizationRegistry(() => collected++);
const pause = () => new Promise((resolve) => setTimeout(resolve, 50));
function keep() {
  for (let i = 0; i < 64; i++) registry.register((kept[i] = new ArrayBuffer(1 << 20)), i);
}
(async () => {
  const start = performance.now();
  await pause();
  keep();
  await pause();
  performance.measure('buffers', { start });
  await pause();
  kept = null;
  for (; collected < 64; await pause()) new ArrayBuffer(32 << 20);
  // One more collection cannot begin before the buffers' own has freed them.
  registry.register({}, 64);
  for (; collected < 65; await pause()) new ArrayBuffer(32 << 20);
  fetch('/done');
})();
</script>)";

TEST(RecordFirefoxMalloc, BuffersComeAndGoWithTheSandboxOn) {
  LeaksPage trace;
  trace.Write("page.html", kBuffersPage);
  trace.RecordUntilDone({"--heap", "--no-symbols"},
                        FirefoxCommand(trace.url(), trace.PathOf("home/profile")));
  const std::string sandboxed = trace.Shell("grep -ls 'Seccomp:.2' /proc/[0-9]*/status || true");
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();

  const Json measure = BuffersMeasure(trace);
  EXPECT_THAT(sandboxed, HasSubstr("/" + measure["pid"].dump() + "/"));
  const Words retained = {"--no-symbols", "--process",     measure["pid"].dump(),
                          "--metric",     "heap-retained", "--during",
                          "buffers"};
  EXPECT_THAT(Sum(trace.Folded(retained)), IsWithin(6 * kMiB, 64 * kMiB));
  EXPECT_THAT(StepAtBuffers(trace, "heap-allocated", 0), IsWithin(6 * kMiB, 64 * kMiB));
  const std::string query = fmt::format(
      "SELECT count(*), count(a.end_ns) FROM allocations a JOIN threads t ON t.id = a.thread_id "
      "WHERE size = 1048576 AND tid = {} AND a.start_ns BETWEEN {} AND {}",
      measure["pid"].dump(), measure["start_ns"].dump(), measure["end_ns"].dump());
  const Json buffers = trace.Rows(query, {"--no-symbols"})[0];
  EXPECT_THAT(buffers[0].get<int64_t>(), IsWithin(6, 64));
  EXPECT_EQ(buffers[1], buffers[0]) << "not all were freed";
  // The browser, the fork server, services and content processes.
  EXPECT_GE(FindBy(trace.Info({"--no-symbols"})["allocators"], "name", "malloc")["heaps"], 4);
  for (const char* kind : {"own_malloc", "heap_not_seen", "lost_heap_events", "missed_frees",
                           "probe_bypassed", "unnamed_heap_frames"}) {
    EXPECT_FALSE(trace.Problems().contains(kind)) << kind;
  }
}

TEST(RecordFirefoxHeap, CountersStepAndScriptsAllocate) {
  LeaksPage trace;
  trace.RecordUntilDone({"--heap", "--gecko"},
                        FirefoxCommand(trace.url(), trace.PathOf("home/profile")));
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();
  EXPECT_THAT(StepAtBuffers(trace, "resident", 100'000'000), IsWithin(20 * kMiB, 90 * kMiB));
  EXPECT_THAT(StepAtBuffers(trace, "heap-allocated", 100'000'000), IsWithin(20 * kMiB, 90 * kMiB));
  EXPECT_EQ(FindBy(trace.Report({"--counters", "--no-symbols"})["counters"], "name",
                   "heap-allocated")["relative"],
            false);

  // It makes 200,000 objects and as many arrays.
  const Json report = trace.Report({"--metric", "heap-total", "--allocator", "js", "--no-symbols"});
  EXPECT_THAT(FindBy(report["functions"], "name", "makeGarbage")["total_count"].get<int64_t>(),
              IsWithin(60'000, 400'000));
  EXPECT_THAT(trace.Text("report", {"--allocator", "js", "--no-symbols"}),
              HasSubstr("allocations but no frees"));
}

TEST(RecordByChromium, ItsOwnFilesOpenAloneAndBesidePerfData) {
  LeaksPage folder;
  std::filesystem::copy(TRACELODE_SOURCE_DIR "/tests/record/programs/trace_chromium.cjs",
                        folder.PathOf("trace.js"));
  Words command = Split("perf record -q -N -F 200 -k mono -e cpu-clock:u node trace.js", ' ');
  for (const std::string& word : ChromiumCommand(folder.url())) command.push_back(word);
  ASSERT_EQ(folder.Run(command), 0) << folder.Log();

  const Files perfetto({folder.PathOf("page.pftrace")});
  const std::string pid = BuffersMeasure(perfetto)["pid"].dump();
  const Words buffers = {"--no-symbols", "--allocator", "partition_alloc", "--process", pid};
  EXPECT_THAT(Sum(perfetto.Folded(buffers)), IsWithin(8 * kMiB, 80 * kMiB));
  EXPECT_THAT(StepAtBuffers(perfetto, "heap-allocated", 1'000'000'000),
              IsWithin(8 * kMiB, 82 * kMiB));
  EXPECT_EQ(CountUserTimings(perfetto.Info({"--no-symbols"})), 3);
  ExpectNamesByBreakpadId(perfetto, folder, "chrome");

  const Json dumped = Files({folder.PathOf("page.json")}).Report({"--counters", "--process", pid});
  EXPECT_THAT(FindBy(dumped["counters"], "name", "heap-allocated")["end"].get<int64_t>(),
              IsWithin(20 * kMiB, 100 * kMiB));
  EXPECT_THAT(LiveUnder(Files({folder.PathOf("page.heapprofile")}), "js", "keepArrays"),
              IsWithin(4 * kMiB, 16 * kMiB));

  const Files both({folder.PathOf("perf.data"), perfetto.path(), folder.PathOf("page.json")});
  EXPECT_FALSE(both.Problems().contains("unmatched_clock"));
  EXPECT_EQ(Sum(both.Folded(buffers)), Sum(perfetto.Folded(buffers)));
  EXPECT_GT(Sum(both.Folded({"--no-symbols", "--during", "garbage"})), 2);
  EXPECT_THAT(both.Text("export", {"--format", "folded", "-o", "-", "--no-symbols", "--allocator",
                                   "partition_alloc"}),
              HasSubstr(";chromium!0x"));
}

}  // namespace
}  // namespace tracelode::test
