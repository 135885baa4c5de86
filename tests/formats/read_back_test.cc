// Tracelode opens its own exports, and compressed files.
#include "support/etl/system_scenario.h"
#include "support/foreign_files.h"
#include "support/harness.h"
#include "support/sample_files.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

// Samples of one period are counted, and a file without its idle ones may come to have only one.
Counts WeightsOf(const Files& trace, const Words& flags, bool as_time) {
  Counts stacks = trace.Folded(flags);
  const Json report = trace.Report(flags);
  if (!as_time || report["unit"] != "samples") return stacks;
  const int64_t period = report["total_time_ns"].get<int64_t>() / Sum(stacks);
  for (auto& [stack, weight] : stacks) weight *= period;
  return stacks;
}

void ExpectToReadBack(const Files& trace, const std::string& metric, const Words& formats) {
  const Counts stacks = trace.Folded({"--metric", metric, "--no-symbols"});
  ASSERT_GT(Sum(stacks), 0) << metric;
  const bool is_time = trace.Report({"--metric", metric, "--no-symbols"})["unit"] == "ns";
  const TempFolder folder;
  for (const std::string& format : formats) {
    const Files exported({folder.PathOf(format)});
    trace.Text("export",
               {"--format", format, "--metric", metric, "--no-symbols", "-o", exported.path()});
    EXPECT_EQ(WeightsOf(exported, {"--no-symbols"}, is_time && format != "folded"), stacks)
        << metric << " as " << format;
  }
}

TEST(ReadBack, EveryExportHasTheSameStacksAndTotals) {
  const Words all = {"folded", "pprof", "speedscope", "firefox", "chrome"};
  const Words untimed(all.begin(), all.end() - 1);
  const Scenario rich(RichScenario());
  ExpectToReadBack(rich, "cpu", all);
  ExpectToReadBack(rich, "wait", all);
  ExpectToReadBack(rich, "heap-total", untimed);
  ExpectToReadBack(FileOf(kChromeTrace), "cpu", all);
  ExpectToReadBack(FileOf(kProcessedProfile), "cpu", all);
  ExpectToReadBack(Scenario(WithApp(FileScenario())), "file-io", untimed);
  ExpectToReadBack(FileOf(kFoldedStacks), "samples", untimed);
  ExpectToReadBack(FileOf(PprofProfile()), "objects", untimed);
}

TEST(ReadBack, ChromeExportKeepsSlicesOnTheirThreads) {
  const FileOf trace(kChromeTrace);
  const FileOf exported(trace.Text("export", {"--format", "chrome", "-o", "-"}));
  const std::string slices =
      "SELECT tid, category, end_ns - start_ns FROM (SELECT tid, id FROM threads) t JOIN slices ON "
      "t.id = thread_id ORDER BY 2";
  EXPECT_EQ(
      exported.Rows(slices),
      Json::parse(R"([[8, "Layout", 3000000], [8, "Request", 4000000], [8, "Task", 10000000]])"));
  EXPECT_EQ(exported.Report({"--tasks"})["task_count"], 1);
}

TEST(ReadBack, WhatAFormatLacksIsRefused) {
  const Scenario trace(RichScenario());
  const FileOf waits(trace.Text("export", {"--format", "pprof", "--metric", "wait", "-o", "-"}));
  EXPECT_TRUE(IsRefused(waits.Try("report", {"--state", "runnable"}), 2, "only the total"));
  EXPECT_TRUE(IsRefused(FileOf(kFoldedStacks).Try("export", {"--format", "chrome", "-o", "-"}), 2,
                        "not samples"));
  const FileOf folded(kFoldedStacks);
  const FileOf sampled(kCpuProfile);
  EXPECT_TRUE(IsRefused(Files({sampled.path(), folded.path()}).Try("diff"), 1,
                        "export both in one format"));
  EXPECT_TRUE(
      IsRefused(FileOf("app 7 1.5: 1 cycles: \n\t  4005d0 main+0x10 (/bin/app)\n").Try("info"), 1,
                "'perf script'"));
}

TEST(ReadBack, ARecordingWithoutSamplesIsNotComparedByAnotherMetric) {
  Trace recorded;
  recorded.recording.format = "linux";
  EXPECT_THAT(FileOf(TlodeBytes(recorded)).Text("report"), testing::HasSubstr("too short a time"));

  recorded.stack_event_types.Intern({recorded.strings.Intern("faults")});
  const FileOf run(TlodeBytes(recorded));
  EXPECT_TRUE(IsRefused(Files({run.path(), run.path()}).Try("diff"), 1, "has no data for cpu"));
}

TEST(ReadBack, XzAndZstdOpenLikeGzip) {
  const TempFolder folder;
  const Counts stacks = Files({folder.Write("trace.json", kChromeTrace)}).Folded();
  for (const std::string packer : {"gzip", "xz", "zstd"}) {
    const std::string packed = folder.Shell(packer + " -c trace.json");
    EXPECT_EQ(FileOf(packed).Folded(), stacks) << packer;
    EXPECT_EQ(FileOf(packed.substr(0, packed.size() - 2)).Problems()["damaged_archive"], 1)
        << packer;
    const std::string joined = folder.Shell(
        fmt::format("head -c 500 trace.json | {0}; tail -c +501 trace.json | {0}", packer));
    EXPECT_EQ(FileOf(joined).Folded(), stacks) << packer;
  }
}

}  // namespace
}  // namespace tracelode::test
