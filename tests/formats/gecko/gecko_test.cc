#include <csignal>

#include "support/browsers.h"
#include "support/known_phases.h"
#include "support/random_changes.h"

namespace tracelode::test {
namespace {

constexpr const char* kGeckoProfile = R"json({
"libs": [], "threads": [],
"meta": {"startTime": 1700000000000, "product": "Firefox", "interval": 2, "categories": [
  {"name": "Idle", "subcategories": ["Other"]},
  {"name": "JavaScript", "subcategories": ["Other", "JIT (ion)", "Wasm (baseline)"]}]},
"processes": [{
  "meta": {"startTime": 1700000000100, "interval": 2},
  "libs": [{"start": 4096, "end": 8192, "offset": 0, "path": "/lib/libxul.so", "codeId": "abcd"}],
  "threads": [{
    "name": "GeckoMain", "processName": "Web Content", "pid": 12, "tid": 13,
    "stringTable": ["(root)", "0x1010", "f (http://a/b.js:3:14)[7]", "0x99999", "PollWrapper",
                    "w (http://a/b.js line 4 > WebAssembly.Module:57)", "Paint"],
    "frameTable": {"schema": {"location": 0, "line": 1, "category": 2, "subcategory": 3},
                   "data": [[0], [1], [2, 5, 1, 1], [3], [4, null, 0, 0], [5, null, 1, 2]]},
    "stackTable": {"schema": {"prefix": 0, "frame": 1},
                   "data": [[null, 0], [0, 1], [1, 2], [2, 3], [1, 4], [2, 5]]},
    "samples": {"schema": {"stack": 0, "time": 1, "threadCPUDelta": 2},
                "data": [[3, 10, 9], [5, 12, 9], [4, 14, 9], [1, 16, 0], [3, 18, 9]]},
    "markers": {"schema": {"name": 0, "startTime": 1, "endTime": 2, "phase": 3, "data": 4},
                "data": [[6, 11, null, 2], [6, null, 13, 3, {"area": 40}],
                         [6, 17, 19, 1, {"type": "UserTiming", "name": "mine"}]]}}]}]})json";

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

TEST(GeckoProfile, OtherJsonIsRefusedAndDamageSurvived) {
  EXPECT_TRUE(IsRefused(FileOf(R"({"meta": {"preprocessedProfileVersion": 50}})").Try("info"), 1,
                        "Firefox Profiler's page"));
  EXPECT_TRUE(IsRefused(FileOf(R"({"meta": 3})").Try("info"), 1, "not a Gecko profile"));
  ExpectToSurviveChanges(kGeckoProfile, 100);
}

TEST(GeckoProfile, BesideAnEtwTraceInAnArchiveIsPassedOver) {
  const Scenario etl(WithApp("1ms sample tid=1 stack=0x400010"));
  const TempFolder folder;
  folder.Write("profile.json", kGeckoProfile);
  folder.Shell("zip -qj both.zip profile.json " + etl.path());
  EXPECT_EQ(Files({folder.PathOf("both.zip")}).Folded(), etl.Folded());
  EXPECT_TRUE(IsRefused(Tracelode({"info", etl.path(), folder.PathOf("profile.json")}), 1,
                        "open it alone"));
}

TEST(LongRecordByGecko, RealProfileHasTheKnownChains) {
  Recorded folder({"phases.js"});
  folder.Write("page.html", "<script src=phases.js></script><script>fetch('/done')</script>");
  const PageServer server(folder.PathOf(""));
  Words command = FirefoxCommand(server.UrlOf("page.html"), folder.PathOf("home/profile"));
  command.insert(command.begin(),
                 {"env", "MOZ_PROFILER_STARTUP=1", "MOZ_PROFILER_STARTUP_FEATURES=js",
                  "MOZ_UPLOAD_DIR=" + folder.PathOf("")});
  const BackgroundProgram firefox(command, folder.PathOf(""), folder.PathOf("log"),
                                  RunAs::kOrdinaryUser);
  ASSERT_TRUE(Eventually([&] { return server.is_done(); }));
  kill(firefox.pid(), SIGUSR2);
  const Files trace({folder.PathOf("profile_0_" + std::to_string(firefox.pid()) + ".json")});
  ASSERT_TRUE(Eventually([&] { return trace.Try("info", {"--no-symbols"}).status == 0; }));
  ExpectKnownCallChains(trace.Folded({"--no-symbols", "--during", "phase*"}));
}

}  // namespace
}  // namespace tracelode::test
