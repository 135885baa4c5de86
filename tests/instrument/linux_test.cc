#include <csignal>
#include <filesystem>

#include "instrument/known_examples.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

// A program that runs beside the recorder.
class Running {
 public:
  Running(const Recorded& folder, const Words& command, const std::string& first_line)
      : log_(folder.PathOf("program.log")),
        program_(command, folder.PathOf(""), log_, RunAs::kOrdinaryUser) {
    EXPECT_TRUE(Says(first_line));
  }

  std::string pid() const { return std::to_string(program_.pid()); }
  std::string Log() const { return std::filesystem::exists(log_) ? ReadFile(log_) : ""; }
  bool Says(const std::string& text) const {
    return Eventually([&] { return Log().find(text) != std::string::npos; }, 20);
  }

 private:
  std::string log_;
  BackgroundProgram program_;
};

void ExpectNoReportLost(const Files& trace) {
  const ProblemCounts problems = trace.Problems();
  for (const char* kind : {"lost_reports", "library_unreached", "missed_frees",
                           "unnamed_heap_frames", "truncated_heap_stacks"}) {
    EXPECT_FALSE(problems.contains(kind)) << kind;
  }
}

int64_t MarkersNamed(const Files& trace, const std::string& name) {
  return trace.Rows("SELECT count(*) FROM markers WHERE name = '" + name + "'")[0][0];
}

TEST(RecordLibrary, JitHasExactNamesFromLaunch) {
  Recorded trace({"tiny_jit"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./tiny_jit"}), 0) << trace.Log();
  ExpectTinyJit(trace);
  ExpectNoReportLost(trace);
}

TEST(RecordLibrary, JitHasExactNamesWhenAttachedLate) {
  Recorded trace({"tiny_jit"});
  const Running jit(trace, {"./tiny_jit", "--wait"}, "waiting");
  ASSERT_EQ(trace.Record({"--heap=all", "--pid", jit.pid()}), 0) << trace.Log();
  ExpectTinyJit(trace);
  ExpectNoReportLost(trace);
}

TEST(RecordLibrary, IsFoundWithoutItsVariable) {
  Recorded trace({"tiny_jit"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "env", "-i", "./tiny_jit", "--wait"}), 0);
  ExpectTinyJit(trace);
}

TEST(RecordLibrary, UrlFilterReachesTheHost) {
  Recorded trace({"tiny_jit"});
  ASSERT_EQ(trace.Record({"--heap=all", "--url-filter", R"(https://app\..*)", "--", "./tiny_jit"}),
            0);
  ExpectFilteredTinyJit(trace);
  EXPECT_TRUE(
      IsRefused(Tracelode({"record", "--url-filter", "a\nb", "--", "true"}), 2, "one line"));
  EXPECT_TRUE(IsRefused(Tracelode({"record", "--url-filter", std::string(950, 'a'), "--", "true"}),
                        2, "too long"));
}

TEST(RecordLibrary, ArenaHasExactBytesAndItsPoolsCountOnce) {
  Recorded trace({"arena"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./arena"}), 0) << trace.Log();
  ExpectArena(trace, /*is_late=*/false);
  ExpectNoReportLost(trace);

  constexpr int64_t kChunk = 65'536 + 16;
  const Counts in_malloc = trace.Folded({"--metric", "heap-live", "--allocator", "malloc"});
  EXPECT_EQ(WeightOf(in_malloc, {"Carve"}), 5 * kChunk);
  for (const char* metric : {"heap-live", "heap-total", "heap-peak"}) {
    EXPECT_EQ(WeightOf(trace.Folded({"--metric", metric}), {"Carve"}), 0) << metric;
  }
  EXPECT_THAT(trace.Text("report", {"--metric", "heap-live"}),
              HasSubstr("Not counted: 320.1 KiB of malloc"));
  EXPECT_EQ(FindBy(trace.Report({"--counters"})["counters"], "name", "heap-allocated")["end"],
            Sum(in_malloc));
}

TEST(RecordLibrary, ArenaHasExactBytesWhenAttachedLate) {
  Recorded trace({"arena"});
  const Running arena(trace, {"./arena", "--wait"}, "waiting");
  ASSERT_EQ(trace.Record({"--heap=all", "--pid", arena.pid()}), 0) << trace.Log();
  ExpectArena(trace, /*is_late=*/true);
  ExpectNoReportLost(trace);
}

TEST(RecordLibrary, MacrosEvaluateNothingWhileOffAndNeverAllocate) {
  Recorded trace({"reporter"});
  ASSERT_EQ(trace.Run({"./reporter", "macros"}), 0);
  EXPECT_EQ(trace.Log(), "evaluated 0, allocated 0, errno kept\n");
  ASSERT_EQ(trace.Record({"--", "./reporter", "macros"}), 0);
  EXPECT_THAT(trace.Log(), HasSubstr("evaluated 10, allocated 0, errno kept\n"));
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./reporter", "macros"}), 0);
  EXPECT_THAT(trace.Log(), HasSubstr("evaluated 15, allocated 0, errno kept\n"));
}

TEST(RecordLibrary, ThreadsLoseNothing) {
  Recorded trace({"reporter"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./reporter", "threads"}), 0);
  EXPECT_EQ(trace.Rows("SELECT count(*), sum(number), count(DISTINCT thread_id) FROM markers "
                       "JOIN marker_fields ON marker_id = id"),
            Json::parse("[[200000, 4999900000, 4]]"));
  EXPECT_EQ(MarkersNamed(trace, "handed over"), 4);
  EXPECT_FALSE(trace.Problems().contains("unpaired_markers"));
  EXPECT_EQ(WeightOf(trace.Folded({"--metric", "heap-total"}), {"Churn>$"}), 4 * 20'000 * 100);
  EXPECT_EQ(Sum(trace.Folded({"--metric", "heap-live"})), 4 * 500 * 40);
  ExpectNoReportLost(trace);
}

TEST(RecordLibrary, ForksReportAsThemselves) {
  Recorded trace({"reporter"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./reporter", "forks"}), 0) << trace.Log();
  EXPECT_EQ(trace.Rows("SELECT m.name, count(*), count(DISTINCT process_id) FROM markers m "
                       "JOIN threads t ON t.id = thread_id GROUP BY 1"),
            Json::parse(R"([["in child", 5, 5]])"));
  EXPECT_THAT(trace.Folded({"--metric", "heap-live", "--allocator", "pool"}),
              testing::AllOf(testing::SizeIs(5), testing::Each(testing::Pair(testing::_, 700))));
  ExpectNoReportLost(trace);
}

TEST(RecordLibrary, SamplesUnlessTheAllocatorHas) {
  Recorded trace({"reporter"});
  ASSERT_EQ(trace.Record({"--heap=4k", "--", "./reporter", "sampled"}), 0);
  const Counts live = trace.Folded({"--metric", "heap-live"});
  // Five standard deviations: 5 × √(40,000,000 × 4,096).
  EXPECT_THAT(WeightOf(live, {"Keep"}), IsWithin(2'030'000, 40'000'000));
  EXPECT_EQ(WeightOf(live, {"Churn"}), 0);
  EXPECT_LT(FindBy(trace.Info()["allocators"], "name", "pool")["recorded_blocks"], 25'000);

  ASSERT_EQ(trace.Record({"--heap", "--", "./reporter", "presampled"}), 0);
  EXPECT_EQ(Sum(trace.Folded({"--metric", "heap-live"})), 1'581'977);
}

TEST(RecordLibrary, PoolsNestAndInstancesResetAlone) {
  Recorded trace({"reporter"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./reporter", "nested"}), 0);
  const Files copy({trace.PathOf("copy.tlode")});
  trace.Text("export", {"--format", "tlode", "--process", "reporter", "-o", copy.path()});
  for (const Files* file : {static_cast<const Files*>(&trace), &copy}) {
    EXPECT_EQ(Sum(file->Folded({"--metric", "heap-live"})), 5000 + 300);
    EXPECT_EQ(Sum(file->Folded({"--metric", "heap-live", "--allocator", "pool"})), 15'000);
    EXPECT_EQ(Sum(file->Folded({"--metric", "heap-total", "--allocator", "inner"})), 320);
  }
}

TEST(RecordLibrary, SaysWhatItCuts) {
  Recorded trace({"reporter"});
  ASSERT_EQ(trace.Record({"--", "./reporter", "odd-texts"}), 0);
  EXPECT_EQ(trace.Rows("SELECT length(name), substr(name, -4) FROM markers WHERE name LIKE 'x%'"),
            Json::parse(R"([[503, "é..."]])"));
  EXPECT_EQ(
      trace.Rows(
          "SELECT name, count(*), max(number) FROM marker_fields WHERE name != '' GROUP BY 1"),
      Json::parse(R"([["dropped_fields", 1, 8], ["text", 2, null]])"));
  EXPECT_EQ(trace.Problems()["unpaired_markers"], 1);
  EXPECT_EQ(FindBy(trace.Report({"--counters"})["counters"], "name", "app-resident")["end"], -5);
  ExpectNoReportLost(trace);
}

TEST(RecordLibrary, StacksFollowALibraryThatTakesAnothersPlace) {
  Recorded trace({"reporter", "first.so", "second.so"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./reporter", "plugins"}), 0);
  const Counts live = trace.Folded({"--metric", "heap-live"});
  const auto weight_in = [&](const std::string& module) {
    int64_t weight = 0;
    for (const auto& [stack, bytes] : live)
      weight += stack.find(module) == std::string::npos ? 0 : bytes;
    return weight;
  };
  EXPECT_EQ(weight_in("first.so!"), 10);
  EXPECT_EQ(weight_in("second.so!"), 200);
}

TEST(RecordLibrary, TurnsOnAndOffWithEachRecording) {
  Recorded trace({"reporter"});
  const Running server(trace, {"./reporter", "serve"}, "ready");
  const std::string off = "enabled 0, interval 0\n";
  ASSERT_EQ(trace.Record({"--pid", server.pid(), "--duration", "300ms", "--url-filter", "a b",
                          "--url-filter", "c"}),
            0);
  EXPECT_TRUE(server.Says("ready\nenabled 13, interval 0, a b, c\n" + off)) << server.Log();
  EXPECT_GT(MarkersNamed(trace, "beat"), 0);

  // A second recorder leaves the first alone, and the library outlives one that is killed.
  BackgroundProgram& first = trace.StartRecording({"--pid", server.pid(), "--heap=4k"});
  ASSERT_TRUE(server.Says("enabled 15, interval 4096\n"));
  Recorded second;
  ASSERT_EQ(second.Record({"--pid", server.pid(), "--duration", "100ms"}), 0) << second.Log();
  EXPECT_EQ(second.Problems()["library_unreached"], 1);
  kill(first.pid(), SIGKILL);
  first.Wait();
  EXPECT_TRUE(server.Says("interval 4096\n" + off)) << server.Log();

  ASSERT_EQ(trace.Record({"--pid", server.pid(), "--duration", "300ms"}), 0);
  EXPECT_GT(MarkersNamed(trace, "beat"), 0);
  EXPECT_LE(MarkersNamed(trace, "beat"), 400) << "those of earlier recordings are not taken";
  ExpectNoReportLost(trace);
}

TEST(RecordLibrary, AnOlderForkIsReachedOnlyIfItHasStarted) {
  for (const bool starts : {true, false}) {
    Recorded trace({"reporter"});
    const Running server(trace,
                         {"env", starts ? "CHILD=starts" : "CHILD=idle", "./reporter", "serve"},
                         "child ready");
    ASSERT_EQ(trace.Record({"--pid", server.pid(), "--duration", "500ms"}), 0);
    EXPECT_EQ(trace.Rows("SELECT count(DISTINCT thread_id) FROM markers")[0][0], starts ? 2 : 1);
    EXPECT_EQ(trace.Problems().contains("library_unreached"), !starts);
  }
}

TEST(RecordLibrary, AttachingForHeapsSaysWhenThereAreNone) {
  Recorded trace;
  const Running sleeper(trace, {"sh", "-c", "echo ready; exec sleep 60"}, "ready");
  ASSERT_EQ(trace.Record({"--heap", "--pid", sleeper.pid(), "--duration", "100ms"}), 0);
  EXPECT_THAT(trace.Log(), HasSubstr("no process reported a heap"));
  EXPECT_EQ(trace.Problems()["heap_not_reported"], 1);
}

}  // namespace
}  // namespace tracelode::test
