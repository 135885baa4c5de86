// Situations in which users of other profilers have reported wrong or missing results. Others of
// the kind are tested with their feature:
//
//   An .etl file on Linux                   Corpus.*
//   JIT frames without name events          UnnamedFrames.*
//   One address twice in a perf map         RecordGeneratedCode.PerfMapIsLookedUpByTime
//   200 threads at start-up                 RecordTasks.TwoHundredThreadsAtOnce
//   A recording that meets a size limit     RecordLimits.MaxSize*, WineRecorder.KeepsWhatASession*
//   exec without fork                       RecordTasks.ForkAndExec
//   A 64 KB local array                     RecordChains.AreWholeAndRight
//   A call that ends an inlined range       Pdb.InlinedCallsAreFrames*
//   An export too large for a browser       LongLargeInput.AnExportTooLarge*
//   A trace opened without its binaries     Tlode.NamesTravelWithTheFile
//   A server only in _NT_SYMBOL_PATH        SymbolServer.NtSymbolPathNamesAServerAndItsCache
//   A thread that waits for a lock          RecordWaits.*
//   A domain in a file's name, or a user's  Scrub.NoSecretSurvivesInAnyFormat
#include <fmt/core.h>

#include <set>

#include "record/windows/etw/sessions.h"
#include "support/perf_pipe.h"
#include "support/programs/http_server.h"
#include "support/record/fake_etw.h"
#include "support/record/recorded.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

// One sample in generated code, about 1 ms into the monotonic clock, and that process's jitdump.
class WithJitdump : private TempFolder, public Files {
 public:
  explicit WithJitdump(const std::string& records, bool maps_again = false)
      : Files({PathOf("perf.data")}) {
    PerfPipe perf;
    perf.Map(0xA00000, PathOf("jit-100.dump"));
    perf.Map(0x900000, "//anon");
    perf.Note(14, 0, ByteWriter());
    if (maps_again) perf.Map(0x900000, "//anon");
    perf.Sample(1, 0x900010);
    Write("perf.data", perf.bytes());
    Write("jit-100.dump", DumpHeader() + records);
  }

  int64_t NamedSamples() const { return WeightOf(Folded(), {"compiled>$"}); }
};

std::string CompiledAt(uint64_t time) {
  return DumpLoad(time, 0x900000, 0x20, "compiled");
}

TEST(Complaints, AStallOfThreeMillisecondsShowsAtEightKilohertz) {
  std::string text = "0s interval period=125us\n";
  for (int time = 0; time < 100'000; time += 125) {
    const bool stalls = time >= 40'000 && time < 43'000;
    text += fmt::format("{}us sample tid=1 stack={}\n", time, stalls ? 0x400020 : 0x400010);
  }
  const Scenario trace(WithApp(text));
  const Json stall = trace.Report({"--from", "40ms", "--to", "43ms"})["functions"];
  ASSERT_EQ(stall.size(), 1U);
  EXPECT_EQ(stall[0]["self_time_ns"], 3'000'000);
  const Json spans = Json::parse(trace.Text("export", {"--format", "chrome", "-o", "-"}));
  const Json& span = FindBy(spans["traceEvents"], "name", "app.exe!0x20");
  EXPECT_EQ(span["ts"], 40'000);
  EXPECT_EQ(span["dur"], 3000);
}

TEST(Complaints, AKernelTraceThatWasNeverWrittenIsCalledMissing) {
  const TempFolder folder;
  FakeEtw etw;
  record::EtwSessions sessions(etw, {}, folder.path());
  folder.Shell("rm kernel.etl");
  EXPECT_THAT(sessions.Stop().notes, testing::Contains(HasSubstr("wrote no file")));
  EXPECT_TRUE(
      IsRefused(Tracelode({"report", folder.PathOf("kernel.etl")}), 1, "kernel.etl: No such file"));
}

TEST(Complaints, AnAnonymousMappingOverAnnouncedCodeHidesNothing) {
  EXPECT_EQ(WithJitdump(CompiledAt(1'002'500), /*maps_again=*/true).NamedSamples(), 1);
}

TEST(Complaints, AJitdumpThatStopsInsideARecordKeepsTheEarlierOnes) {
  const WithJitdump trace(CompiledAt(1'002'500) + CompiledAt(1'002'600).substr(0, 30));
  EXPECT_EQ(trace.NamedSamples(), 1);
  EXPECT_EQ(trace.Problems()["truncated_jitdump"], 1);
}

TEST(Complaints, AJitdumpThatIsLaterThanEverySampleIsExplained) {
  const WithJitdump of_another_clock(CompiledAt(1'700'000'000'000'000'000));
  EXPECT_EQ(of_another_clock.NamedSamples(), 1);
  EXPECT_EQ(of_another_clock.Problems()["runtime_clock_mismatch"], 1);

  const WithJitdump a_minute_late(CompiledAt(60'000'000'000));
  EXPECT_EQ(a_minute_late.NamedSamples(), 0);
  EXPECT_THAT(ProblemMessage(a_minute_late.Info(), "late_jitdump"), HasSubstr("jit-100.dump"));
  EXPECT_EQ(WithJitdump(CompiledAt(1'002'500)).Problems()["late_jitdump"], 0);
}

TEST(Complaints, EveryTierMarkLeavesOneFunction) {
  std::string text;
  int address = 0;
  for (const char* mark : {"", "~", "^", "+", "+'", "*", "*'"}) {
    text += fmt::format(
        "0s js.load pid=100 start={0} size=16 name=\"JS:{1}f a.js:1:2\"\n"
        "1ms sample tid=1 stack={0}\n",
        address += 0x1000, mark);
  }
  EXPECT_EQ(Scenario(WithApp(text)).Folded(), (Counts{{"app.exe (100);f a.js:1:2", 7}}));
}

TEST(Complaints, ProcessesThatShareAPidStayApartInTheFirefoxProfiler) {
  const Scenario trace(WithApp(R"(
    1ms sample tid=1 stack=0x400010
    2ms process.end pid=100 name=app.exe
    3ms process.start pid=100 name=next.exe
    3ms thread.start pid=100 tid=1 name=main
    4ms sample tid=1 stack=0x400010)"));
  const Json threads =
      Json::parse(trace.Text("export", {"--format", "firefox", "-o", "-"}))["threads"];
  ASSERT_EQ(threads.size(), 2U);
  EXPECT_NE(threads[0]["pid"], threads[1]["pid"]);
}

TEST(Complaints, AStackCutByDepthIsToldFromOtherBrokenOnes) {
  const Scenario trace(
      WithApp("1ms sample tid=1 stack=0x400010*192\n"
              "2ms sample tid=1 kernel=0xfffff80000000010\n"
              "3ms sample tid=1 ip=0x400010"));
  EXPECT_EQ(
      trace.Problems(),
      (Counts{{"truncated_stacks", 1}, {"kernel_only_stacks", 1}, {"samples_without_stack", 1}}));
}

TEST(Complaints, AServerWithoutAModuleIsAskedOnceForAllItsAddresses) {
  const TempFolder cache;
  const Variable chosen_cache("TRACELODE_SYMBOL_CACHE", cache.path());
  std::string text;
  for (int i = 0; i < 1000; ++i) text += fmt::format("1ms sample tid=1 stack={}\n", 0x400000 + i);
  const Scenario trace(WithApp(text));
  const HttpServer server([](const std::string&) { return CannedReply{.status = 404}; });
  for (int run = 0; run < 2; ++run) trace.Report({"--symbols", server.url()});
  const Words requests = server.requests();
  EXPECT_THAT(requests.size(), IsWithin(3, 4));
  EXPECT_EQ(std::set(requests.begin(), requests.end()).size(), requests.size());
}

TEST(RecordComplaints, InterpretedFunctionsThatAllLookAlikeAreNamedOrExplained) {
  Recorded trace({"without_memory_reads"});
  const std::string script = "function cold() { for (let i = 0; i < 2e7; ++i); } cold()";
  Words words = {TRACELODE_PROGRAM,
                 "record",
                 "--runtime",
                 "none",
                 "--",
                 "node",
                 "--perf-prof",
                 "--no-opt",
                 "--sparkplug-filter=-cold",
                 "-e",
                 script};
  ASSERT_EQ(trace.Run(words), 0);
  EXPECT_GT(WeightOf(trace.Folded(), {"cold"}), 20);

  words.insert(words.begin(), "./without_memory_reads");
  ASSERT_EQ(trace.Run(words), 0);
  EXPECT_EQ(WeightOf(trace.Folded(), {"cold"}), 0);
  EXPECT_THAT(ProblemMessage(trace.Info(), "interpreted_frames_hidden"),
              HasSubstr("--interpreted-frames-native-stack"));

  ASSERT_EQ(trace.Record({"--", "node", "--no-opt", "--no-sparkplug", "-e", script}), 0);
  EXPECT_GT(WeightOf(trace.Folded(), {"cold"}), 20);
  EXPECT_EQ(trace.Problems()["interpreted_frames_hidden"], 0);
}

TEST(RecordComplaints, ChildrenThatExitWhileTheProbeWritesSpoilNothing) {
  Recorded trace({"allocations"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./allocations", "busy-children"}), 0);
  const Counts live = trace.Folded({"--metric", "heap-live"});
  EXPECT_EQ(WeightOf(live, {"EndBusyChildren>Leak>$"}), 20 * 50 * 10'000);
  // Each child holds one small block at most.
  EXPECT_LE(WeightOf(live, {"Churn"}), 20 * 257);
  EXPECT_GT(WeightOf(trace.Folded({"--metric", "heap-total"}), {"Churn"}), 100'000);
  EXPECT_EQ(trace.Problems()["missed_frees"], 0);
}

TEST(RecordComplaints, OneRunShowsWhatIsSlowAndWhatLeaks) {
  Recorded trace({"allocations"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./allocations", "slow-and-leaking"}), 0);
  EXPECT_THAT(WeightOf(trace.Folded(), {"StayLevel"}), IsWithin(100, 400));
  EXPECT_EQ(WeightOf(trace.Folded({"--metric", "heap-live"}), {"Leak>$"}), 1000 * 10'000);
}

TEST(RecordComplaints, FreedBytesAreToldFromThoseGivenBack) {
  constexpr int64_t kBatch = int64_t{64} << 20;
  Recorded trace({"allocations"});
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./allocations", "late-return"}), 0);
  const int64_t end = trace.Info()["duration_ns"].get<int64_t>() / 1'000'000;
  const auto counter = [&](const char* name, int64_t before_end) {
    const Json report = trace.Report({"--counters", "--to", fmt::format("{}ms", end - before_end)});
    return FindBy(report["counters"], "name", name)["end"].get<int64_t>();
  };
  EXPECT_THAT(counter("heap-allocated", 1750), IsWithin(kBatch / 8, kBatch));
  EXPECT_LT(counter("heap-allocated", 1000), kBatch / 8);
  EXPECT_GT(counter("resident", 1000), kBatch);
  EXPECT_LT(counter("resident", 150), kBatch / 4);
}

}  // namespace
}  // namespace tracelode::test
