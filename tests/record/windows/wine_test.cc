#include <fmt/core.h>

#include <filesystem>

#include "base/text/text.h"
#include "instrument/known_examples.h"
#include "support/record/wine_recorder.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST_F(WineRecorder, MakesTheDocumentedCallsAndTheReportIsRight) {
  const std::string said = Run(WithRealTrace() + R"(
    tracelode record --all --heap --vm --rate 2000 --max-size 256M --keep-etl --no-symbols --url-filter a --runtime none \
      --provider '*MyCompany.MyComponent' \
      --provider microsoft-windows-win32k:0x400000:4:stack -- cmd /c exit 7)");
  EXPECT_THAT(said, HasSubstr("status 7\n"));
  EXPECT_THAT(said, HasSubstr("--scrub"));
  const std::string json =
      R"({"version":"2.0","trace_interpreter_frames":true,"filtered_urls":["a"]})";
  const std::string jscript =
      fmt::format("57277741-3638-4a4b-bdba-0ac6e45da56c 5 3 0 01000100{:024}{:02x}{:014}{}\n", 0,
                  24 + json.size(), 0, HexOf(AsBytes(json)));
  EXPECT_THAT(
      ReadFile(folder_.PathOf("etw-log.txt")),
      testing::MatchesRegex(
          "interval 1388\n"
          "start Tracelode kernel guid=[-0-9a-f]{36} clock=1 mode=2000001 size=100 flags=800f\n"
          "start Tracelode user guid=[-0]{36} clock=1 mode=8000001 size=100 flags=0\n"
          "enable " +
          jscript +
          "enable c923f508-96e4-5515-e32c-7539d1b10504 5 2 0\n"
          "enable d2d578d9-2936-45b6-a09f-30e32715f42d 5 10000 0\n"
          "enable fe8bdfce-5f98-5aba-21f3-43358d448d7b 5 7 0 stacks\n"
          "enable d1d93ef7-e1f2-4f45-9943-03d245fe6c00 4 40 0\n"
          "enable 3a5f2396-5c8f-4f1f-9b67-6cca6c990e61 5 10000 0\n"
          "(enable [-0-9a-f]{36} 5 10000 0\n){4}"
          // Microsoft's documentation gives this GUID for that name.
          "enable ce5fa4ea-ab00-5402-8b76-9f76ac858fb5 5 ffffffffffffffff 0\n"
          "enable 8c416c79-d49b-4f01-a467-e56d3aa8234c 4 400000 0 stacks\n"
          "capture " +
          jscript +
          "start Tracelode heap guid=222962ab-6180-4b88-a825-346b75f2a24a clock=1 mode=1 size=100 "
          "extension 2=0 3=1021,1022\n"
          "stacks ce1dbfb4-137e-4da6-87b0-3f59aa102cbc 2e\n"
          "stacks 3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c 24\n"
          "stacks 3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c 32\n"
          "stacks 3d6fa8d3-fe05-11d0-9dda-00c04fd7ba7c 62\n"
          "stacks 3d6fa8d3-fe05-11d0-9dda-00c04fd7ba7c 63\n"
          "flags 100c81f\nflags c00f\nstop Tracelode heap\n"
          "capture " +
          jscript + "stop Tracelode user\nstop Tracelode kernel\ninterval 2222\n"));

  // The corpus's index has these two figures.
  EXPECT_EQ(FindBy(Output().Info({"--no-symbols"})["processes"], "pid", 3676)["samples"], 5129);
  EXPECT_EQ(FindBy(Output().Report({"--no-symbols"})["functions"], "name",
                   "System.DateTime.GetDatePart")["self"],
            1856);
  EXPECT_TRUE(Output().Folded({"--no-symbols"}) == Open(kBusyTrace).Folded({"--no-symbols"}));
  EXPECT_EQ(Run("cmp real.etl trace.kernel.etl && echo same"), "same\n");
  ExpectNothingLeft();
}

TEST_F(WineRecorder, RecordsAnInstrumentedProgramAndOnlyThat) {
  const std::string said = Run(fmt::format(
      "mkdir 測定 && tracelode record --heap --symbols '{0}' -o 測定/größe.tlode -- '{0}/tiny_jit'",
      kMockedPrograms));
  EXPECT_THAT(said, HasSubstr("status 0\n"));
  EXPECT_THAT(said, Not(HasSubstr("all processes")));
  ExpectTinyJit(Output("測定/größe.tlode"));
  ExpectNothingLeft();
}

TEST_F(WineRecorder, KeepsWhatASessionHadWhenItEndedEarly) {
  const std::string said =
      Run(WithRealTrace() + "MOCK_ENDS_EARLY=1 tracelode record --all --no-symbols --keep-last 2s");
  EXPECT_THAT(said, testing::ContainsRegex(
                        "'Tracelode kernel' ended after about .* \\(0x1069\\)(.|\n)*status 0"));
  EXPECT_THAT(ReadFile(folder_.PathOf("etw-log.txt")), HasSubstr("mode=2000002"));
  EXPECT_EQ(Output().Problems()["session_ended_early"], 1);
  const Files whole = Open(kBusyTrace);
  const int64_t from = whole.Info({"--no-symbols"})["duration_ns"].get<int64_t>() - 2'000'000'000;
  EXPECT_TRUE(Output().Folded({"--no-symbols"}) ==
              whole.Folded({"--no-symbols", "--from", fmt::format("{}ns", from)}));
  ExpectNothingLeft();
}

TEST_F(WineRecorder, ClearsWhatAKilledRecordingLeft) {
  const std::string killed = Run(WithRealTrace() + fmt::format(R"(
    mkfifo input && exec 3<> input
    wine '{}/tracelode.exe' record --heap -- cmd /c pause < input > /dev/null & recorder=$!
    until grep -qs ^flags etw-log.txt; do sleep 0.1; done
    tracelode record --all; tracelode doctor | grep 'are in use'
    kill -9 $recorder; echo >&3; wait; wine reg query {})",
                                                               kMockedPrograms, kHeapKey));
  EXPECT_THAT(killed, HasSubstr("another Tracelode is recording"));
  EXPECT_THAT(killed, HasSubstr("3 of 64 sessions are in use, and 1 of 6 system loggers"));
  EXPECT_THAT(killed, testing::ContainsRegex("TracingFlags +REG_DWORD +0x1"));
  EXPECT_THAT(Run("MOCK_KERNEL_ETL=real.etl tracelode record --all --no-symbols --duration 10ms"),
              testing::ContainsRegex("cleared what(.|\n)*status 0"));
  ExpectNothingLeft();
}

TEST_F(WineRecorder, StartsANode18WhoeverRunsIt) {
  const std::string said = Run(WithRealTrace() + fmt::format(R"(
    tracelode record --no-symbols -- '{0}/../node18/node.exe' direct.js
    WINEPATH="$WINEPATH;{0}/../node18" tracelode record --no-symbols -- cmd /c node script.js)",
                                                             kMockedPrograms));
  EXPECT_THAT(said, testing::ContainsRegex(
                        "Node 18 got [^\n]*--enable-system-instrumentation[^\n]* direct.js"));
  EXPECT_THAT(said, testing::ContainsRegex("Node 18 got [^\n]* script.js"));
  EXPECT_THAT(said, Not(HasSubstr("status 9")));
}

// It is installed for one user, and takes 2 s to list its code.
TEST_F(WineRecorder, RecordsEdgesMarkersAndHeapUpToTheStop) {
  const std::string said = Run(fmt::format(R"(
    mkdir edge && cp '{0}/msedge.exe' '{0}/libmock_etw.dll' edge
    key='HKCU\Software\Microsoft\Windows\CurrentVersion\App Paths\msedge.exe'
    path=$(winepath -w edge/msedge.exe); wine reg add "$key" /ve /d "$path" /f
    WINEPATH= MOCK_SLOW_RUNDOWN=1 MOCK_FIXED_INTERVAL=1 tracelode record --heap --no-symbols --duration 3s \
      -- msedge https://a.test/
    wine reg delete "$key" /f)",
                                           kMockedPrograms));
  ASSERT_THAT(said, testing::ContainsRegex("can take 10 s(.|\n)*current rate(.|\n)*status 0"));
  EXPECT_EQ(WeightOf(Output().Folded({"--metric", "heap-live", "--allocator", "js"}), {"keepRows"}),
            1 << 20);
  EXPECT_EQ(Output().Rows("SELECT name, end_ns > start_ns FROM markers"),
            Json::parse(R"([["load", 1]])"));
  // The mock's trace starts with the browser, so within the 3 s.
  EXPECT_LT(Output().Info()["duration_ns"], 4'500'000'000);
  EXPECT_EQ(Output().Problems().count("chromium_markers_missing"), 0U);
  EXPECT_EQ(Output().Problems()["chromium_trace_missing"], 1);  // The stand-in writes none.
}

TEST_F(WineRecorder, RunsMozillasJobThroughTheTask) {
  // Both the archive and the scratch folder have paths of over 260 characters.
  const std::string said =
      Run(WithTask() + fmt::format(R"(
    deep={2}/{2}/{2}; mkdir -p $deep/tmp; ln -s $deep/out out
    scratch=Z:$PWD/$deep/tmp
    printf '%s\r\n' "@set TMP=$scratch" "@tracelode speedometer --dir {0}/tests/speedometer/page \
      --browser {1}/firefox.exe --cycles 2 --iterations 1 --timeout 60s -o $deep/out" > job.bat
    wine cmd /c job.bat; echo "status $?"; rmdir $deep/tmp
    MOCK_ELEVATED=1 tracelode task remove)",
                                   TRACELODE_SOURCE_DIR, kMockedPrograms, std::string(100, 'd')));
  ASSERT_THAT(said, testing::ContainsRegex(
                        "firefox: 2.50[^\n]* in 2 cycles(.|\n)*status 0\n[^\n]*removed the task"));
  const Json cycle = Json::parse(ReadFile(folder_.PathOf("out/firefox/cycle-0002.json")));
  EXPECT_EQ(cycle["scored_intervals"], 2);
  EXPECT_EQ(cycle["missing_intervals"], 0);
  EXPECT_EQ(cycle["inexact_intervals"], 0);

  const auto samples_in = [&](const std::string& profile) {
    int64_t count = 0;
    const Json threads =
        Json::parse(folder_.Shell("zcat out/firefox-" + profile + ".json.gz"))["threads"];
    for (const Json& thread : threads) count += thread["samples"]["length"].get<int64_t>();
    return count;
  };
  int64_t scored = 0;
  for (const char* name : {"out/firefox/cycle-0001.tlode", "out/firefox/cycle-0002.tlode"}) {
    scored += Sum(Output(name).Folded({"--during", "Spin.Long-*"}));
  }
  EXPECT_GT(scored, 0);
  EXPECT_EQ(samples_in("compact"), scored);
  EXPECT_GT(samples_in("raw"), scored);
  EXPECT_EQ(samples_in("labelled"), samples_in("raw"));
  EXPECT_FALSE(std::filesystem::exists(WineFolder::DriveC() + "/Program Files/Tracelode Recorder"));
  ExpectNothingLeft();
}

TEST_F(WineRecorder, TaskServesOnlyFromAProtectedPlace) {
  const std::string open_to_users = "MOCK_SDDL='O:BAD:(A;;FA;;;SY)(A;;0x1200ab;;;BU)' ";
  const std::string installed =
      R"(wine 'C:\Program Files\Tracelode Recorder\tracelode.exe' task serve --account S-1-1-0)";
  EXPECT_THAT(Run("MOCK_ELEVATED=0 tracelode record --all"),
              HasSubstr("task install --account NAME"));
  EXPECT_THAT(Run("MOCK_ELEVATED=0 tracelode task install --account Everyone"),
              HasSubstr("as administrator"));
  EXPECT_THAT(Run("tracelode task install --account nobody-has-this-name"),
              HasSubstr("cannot find the account"));
  EXPECT_THAT(Run(open_to_users + "tracelode task install --account Everyone"),
              HasSubstr("can change"));
  EXPECT_FALSE(std::filesystem::exists(WineFolder::DriveC() + "/Program Files/Tracelode Recorder"));

  EXPECT_THAT(Run(WithTask() + "tracelode doctor"), HasSubstr("Through the scheduled task"));
  EXPECT_THAT(Run("MOCK_ELEVATED=0 tracelode record --all --provider x"),
              HasSubstr("needs an administrator"));
  EXPECT_THAT(Run("MOCK_ELEVATED=0 MOCK_PIPE_SDDL=O:BU tracelode record --all"),
              HasSubstr("has taken the name of the scheduled task's pipe"));
  EXPECT_THAT(Run("tracelode task serve --account S-1-1-0"), HasSubstr("only C:\\Program Files"));
  EXPECT_THAT(Run(open_to_users + installed + "; true"), HasSubstr("can change"));
  EXPECT_THAT(Run("MOCK_SDDL='O:BUD:(A;;FA;;;SY)' " + installed + "; true"),
              HasSubstr("can change"));
  EXPECT_THAT(Run("tracelode task remove"), HasSubstr("status 0"));
}

TEST_F(WineRecorder, UsesTasksThatWrapXperf) {
  const std::string said = Run(WithRealTrace() + WithSchtasks() + R"(
    export MOCK_ELEVATED=0
    echo 'cmd /c copy real.etl started.txt' > begin.task && echo 'cmd /c copy /b real.etl combined.etl' > end.task
    tracelode record --start-task begin --stop-task end --task-etl combined.etl --no-symbols -- cmd /c if exist started.txt exit 5
    tracelode record --start-task none --stop-task end --all)");
  EXPECT_THAT(said, testing::ContainsRegex("status 5\n.*cannot run the scheduled task 'none'"));

  EXPECT_EQ(Output().Info({"--no-symbols"})["records"], 179'474);
}

// The mock has no context switches, so a pass would be a lie.
TEST_F(WineRecorder, SelfTestTellsWhatWorks) {
  const std::string said = Run("tracelode doctor; tracelode doctor --self-test");
  EXPECT_THAT(said, HasSubstr("only under Wine, against a mock"));
  EXPECT_THAT(said, Not(HasSubstr("DisablePagingExecutive")));
  for (const char* line : {"Stacks and native names: yes", "Markers: yes", "Reported heaps: yes",
                           "Waits: no", "status 1"}) {
    EXPECT_THAT(said, HasSubstr(line));
  }
  Run(fmt::format("find '{}/users' -name 'tracelode-self-test-*' -delete", WineFolder::DriveC()));
}

TEST_F(WineRecorder, FoldsTheCorpusToTheSameBytesAsLinux) {
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(PathOf(""))) {
    const std::string name = entry.path().lexically_relative(PathOf(""));
    if (!name.ends_with(".etl") && !name.ends_with(".zip") && !name.ends_with(".7z")) continue;
    const Files trace = Open(name);
    folder_.Shell(fmt::format("wine '{}' export '{}' --format folded --idle -o - > folded 2> log",
                              kRealProgram, trace.path()));
    EXPECT_TRUE(ReadFile(folder_.PathOf("folded")) ==
                trace.Text("export", {"--format", "folded", "--idle", "-o", "-"}))
        << name;
    ++count;
  }
  EXPECT_EQ(count, 17);
}

TEST_F(WineRecorder, ReadsAndWritesUnicodeAndLongPaths) {
  const std::string deep = fmt::format("{0}/{0}/{0}/測定", std::string(100, 'd'));
  const WindowsLibrary library;
  const Scenario trace(library.SampledInPaint());
  folder_.Shell(fmt::format(R"(
    mkdir -p {0}/前 && cp '{1}' {0}/前/größe.etl && cp '{2}' {0} && echo earlier > {0}/ausgabe.txt
    wine '{3}' export {0}/前/größe.etl --symbols {0} --format folded -o {0}/ausgabe.txt
    wine '{3}' sql 'SELECT count(*) AS n FROM samples' {0}/前/größe.etl --no-symbols > count.txt
    wine '{3}' diff {0}/前 {0}/前/größe.etl --no-symbols > diff.txt
    wine '{3}' info absent.etl 2> error.txt; echo $? >> error.txt)",
                            deep, trace.path(), library.PathOf("paint.pdb"), kRealProgram));
  EXPECT_EQ(ReadFile(folder_.PathOf(deep + "/ausgabe.txt")),
            PaintIsNamed().begin()->first + " 1\n");
  EXPECT_EQ(ReadFile(folder_.PathOf("count.txt")), "n\n1\n");
  EXPECT_THAT(ReadFile(folder_.PathOf("diff.txt")), HasSubstr("cpu: "));
  EXPECT_THAT(ReadFile(folder_.PathOf("error.txt")),
              testing::ContainsRegex("cannot open absent.etl: .*\n1\n"));
}

}  // namespace
}  // namespace tracelode::test
