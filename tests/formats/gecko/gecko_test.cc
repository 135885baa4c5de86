#include <csignal>

#include "formats/gecko/gecko_merge.h"
#include "formats/gecko/gecko_profile.h"
#include "support/harness.h"
#include "support/record/browsers.h"
#include "support/record/known_phases.h"
#include "support/record/recorded_page.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

TEST(GeckoProfile, FramesSamplesAndMarkers) {
  const FileOf trace("\xEF\xBB\xBF" + std::string(kGeckoProfile));
  const std::string outer = "Web Content (12);libxul.so!0x10;f http://a/b.js:3:14";
  EXPECT_EQ(trace.Folded(),
            (Counts{{outer, 2}, {outer + ";w http://a/b.js line 4 > WebAssembly.Module:57", 1}}));
  EXPECT_EQ(trace.Folded({"--during", "mine", "--lines"}),
            (Counts{{"Web Content (12);libxul.so!0x10;f http://a/b.js:5", 1}}));
  const Json function = FindBy(trace.Report()["functions"], "name", "f");
  EXPECT_EQ(function["self_by_tier"], Json({{"ion", 2}}));
  EXPECT_EQ(function["self_time_ns"], 4'000'000);

  const Json info = trace.Info({"--markers"});
  EXPECT_EQ(info["idle_samples"], 2);
  EXPECT_EQ(info["start_time"], "2023-11-14T22:13:20.11Z");
  const Json& paint = FindBy(info["markers"], "name", "Paint");
  EXPECT_EQ(paint["start_ns"], 1'000'000);
  EXPECT_EQ(paint["end_ns"], 3'000'000);
  EXPECT_EQ(paint["fields"]["area"], 40);
  EXPECT_THAT(trace.Problems(), testing::IsEmpty());
}

TEST(GeckoProfile, OtherJsonIsRefused) {
  EXPECT_TRUE(IsRefused(FileOf(R"({"meta": {"preprocessedProfileVersion": 50}})").Try("info"), 1,
                        "without threads"));
  EXPECT_TRUE(IsRefused(FileOf(R"({"meta": 3})").Try("info"), 1, "not a profile or trace"));
}

TEST(GeckoProfile, BesideAnEtwTraceInAnArchiveIsPassedOver) {
  const Scenario etl(WithApp("1ms sample tid=1 stack=0x400010"));
  const TempFolder folder;
  folder.Write("profile.json", kGeckoProfile);
  folder.Shell("zip -qj both.zip profile.json " + etl.path());
  EXPECT_EQ(Files({folder.PathOf("both.zip")}).Folded(), etl.Folded());
  EXPECT_EQ(Files({folder.PathOf("both.zip")}).Problems(), (Counts{{"unused_file", 1}}));
  EXPECT_TRUE(IsRefused(Tracelode({"info", etl.path(), folder.PathOf("profile.json")}), 1,
                        "open it alone"));
}

TEST(LongRecordByGecko, RealProfileHasTheKnownChains) {
  const RecordedPage folder("phases.js");
  Words command = FirefoxCommand(folder.url(), folder.PathOf("home/profile"));
  command.insert(command.begin(),
                 {"env", "MOZ_PROFILER_STARTUP=1", "MOZ_PROFILER_STARTUP_FEATURES=js",
                  "MOZ_UPLOAD_DIR=" + folder.PathOf("")});
  const BackgroundProgram firefox(command, folder.PathOf(""), folder.PathOf("log"),
                                  RunAs::kOrdinaryUser);
  ASSERT_TRUE(Eventually([&] { return folder.is_done(); }));
  kill(firefox.pid(), SIGUSR2);
  const Files trace({folder.PathOf("profile_0_" + std::to_string(firefox.pid()) + ".json")});
  // Firefox writes the file twice, and at first only with its parent process.
  const Words phases = {"--no-symbols", "--during", "phase*"};
  ASSERT_TRUE(Eventually([&] { return trace.Try("report", phases).status == 0; }));
  ExpectKnownCallChains(trace.Folded(phases));
}

TEST(GeckoProfile, MarkersHaveTheirTextsAndStacks) {
  const FileOf trace(R"({"meta": {"markerSchema": [{"name": "Hist", "data": [
      {"key": "id", "format": "unique-string"}, {"key": "val", "format": "integer"}]}]},
    "threads": [{"tid": 1, "pid": 1, "stringTable": ["Histogram::Add", "PAINT_TIME", "Reflow"],
      "frameTable": {"schema": {"location": 0}, "data": [[2]]},
      "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": [[null, 0]]},
      "markers": {"schema": {"name": 0, "startTime": 1, "phase": 2, "data": 3}, "data": [[0, 1, 0,
        {"type": "Hist", "id": 1, "val": 1, "stack": {"samples": {"schema": {"stack": 0}, "data": [[0]]}}}]]}}]})");
  const Json marker = trace.Info({"--markers"})["markers"][0];
  EXPECT_EQ(marker["fields"]["id"], "PAINT_TIME");
  EXPECT_EQ(marker["fields"]["val"], 1);
  EXPECT_EQ(marker["stack"], Json({"Reflow"}));
}

// Its strings come last, as Firefox writes them, and its marker is longer than the reader's buffer.
std::string SmallGeckoProfile() {
  return R"({"threads": [{"tid": 1, "pid": 100,
      "samples": {"schema": {"stack": 0, "time": 1}, "data": [[0, 1.5]]},
      "markers": {"schema": {"name": 0, "startTime": 1, "data": 2}, "data": [[0, 1, {"text": ")" +
         std::string(600'000, 'x') + R"("}]]},
      "frameTable": {"schema": {"location": 0}, "data": [[0]]},
      "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": [[null, 0]]},
      "stringTable": ["Reflow"]}],
    "meta": {"startTimeAsClockMonotonicNanosecondsSinceBoot": 0}})";
}

TEST(GeckoProfile, KeysMayComeInAnyOrder) {
  const FileOf file(SmallGeckoProfile());
  Trace trace;
  const gecko::GeckoProfile profile = gecko::ParseGeckoProfile({"profile", OpenSource(file.path())},
                                                               gecko::MarkerChoice::kAll, trace);
  const gecko::GeckoThread& thread = profile.processes.at(0).threads.at(0);
  EXPECT_EQ(thread.samples.at(0).time, 1'500'000);
  EXPECT_EQ(trace.strings[thread.markers.at(0).name], "Reflow");
  EXPECT_EQ(trace.strings[std::get<StringIndex>(thread.markers.at(0).fields.at(0).value)].size(),
            600'000U);
}

TEST(GeckoProfile, SamplesWithoutCpuUseAreAProblem) {
  const FileOf file(
      R"({"meta": {}, "threads": [{"samples": {"schema": {"time": 0}, "data": [[1], [2]]}}]})");
  EXPECT_EQ(file.Problems()["cpu_use_unknown"], 2);
}

TEST(GeckoMerge, GeneratedCodeThatGeckoDidNotSeeIsAProblem) {
  const FileOf file(SmallGeckoProfile());
  Trace trace;
  AddSample(trace, kSecond, {Frame::Address(0x1000)});
  const gecko::Merge merge =
      gecko::MergeGeckoProfile({"profile", OpenSource(file.path())}, {.wants_stacks = true}, trace);
  EXPECT_TRUE(merge.corrections.empty());
  ASSERT_EQ(merge.problems.size(), 1U);
  EXPECT_EQ(merge.problems.begin()->kind, "gecko_samples_missing");
}

}  // namespace
}  // namespace tracelode::test
