#include <fmt/core.h>

#include <filesystem>
#include <regex>

#include "base/text/paths.h"
#include "base/text/text.h"
#include "record/runtimes/chromium/chromium.h"
#include "record/runtimes/firefox/firefox.h"
#include "record/windows/etw/command_line.h"
#include "record/windows/etw/conversion.h"
#include "record/windows/etw/missing_sources.h"
#include "record/windows/etw/runtime_files.h"
#include "support/etl/scenario.h"
#include "support/record/recorded.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

std::string Printed(const std::string& form, Words words) {
  words.insert(words.begin(), {"record", "--print", form});
  const Outcome outcome = Tracelode(words);
  EXPECT_EQ(outcome.status, 0) << outcome.messages;
  return outcome.out;
}

TEST(EtwPrint, XperfCommandsAreThoseOfTheRecording) {
  const std::string buffers =
      "-BufferSize 1024 -MinBuffers 64 -MaxBuffers 512 -MaxFile 500 -FileMode Circular";
  const std::string key =
      R"("HKLM\Software\Microsoft\Windows NT\CurrentVersion\Image File Execution Options\firefox.exe")";
  const std::string rundown =
      "xperf -capturestate user 57277741-3638-4a4b-bdba-0ac6e45da56c:0x3:5\n";
  EXPECT_EQ(
      Printed("xperf", {"--heap", "--vm", "--rate", "4000", "--keep-last", "10s", "--max-size",
                        "500M", "--provider", "Microsoft-Windows-Win32k:0x400000:4:stack", "--",
                        "firefox", "https://a.test/?b=1&c=%20"}),
      "@rem Run this as administrator.\nsetlocal\nxperf -SetProfInt 2500 cached\n"
      "xperf -on PROC_THREAD+LOADER+PERF_COUNTER+PROFILE+CSWITCH+DISPATCHER+VIRT_ALLOC+VAMAP "
      "-stackwalk Profile+CSwitch+ReadyThread+VirtualAlloc+VirtualFree " +
          buffers +
          " -f kernel.etl\n"
          "xperf -start heap -heap -Pids 0 -stackwalk HeapAlloc+HeapRealloc " +
          buffers +
          " -f heap.etl\n"
          "xperf -start user -on "
          "57277741-3638-4a4b-bdba-0ac6e45da56c:0x3:5+c923f508-96e4-5515-e32c-7539d1b10504:0x2:5+"
          "d2d578d9-2936-45b6-a09f-30e32715f42d:0x10000:5+fe8bdfce-5f98-5aba-21f3-43358d448d7b:0x7:"
          "5:'stack'+"
          "d1d93ef7-e1f2-4f45-9943-03d245fe6c00:0x40:4+"
          "3a5f2396-5c8f-4f1f-9b67-6cca6c990e61:0x10000:5+bd089baa-4e52-4794-a887-9e96868570d2:"
          "0x10000:5+"
          "d30b5c9f-b58f-4dc9-afaf-134405d72107:0x10000:5+c56b8664-45c5-4e65-b3c7-a8d6bd3f2e67:"
          "0x10000:5+"
          "e16ec3d2-bb0f-4e8f-bdb8-de0bea82dc3d:0x10000:5+Microsoft-Windows-Win32k:0x400000:4:'"
          "stack'"
          " " +
          buffers + " -f user.etl\n" + rundown + "reg add " + key +
          " /v TracingFlags /t REG_DWORD /d 1 /f\n"
          "set \"ETW_ENABLED=1\"\nset \"JIT_OPTION_emitInterpreterEntryTrampoline=true\"\n"
          "set \"JIT_OPTION_enableICFramePointers=true\"\n"
          "start \"\" /b /wait firefox --no-remote --profile \"%TEMP%\\tracelode-profile\" "
          "--wait-for-browser \"https://a.test/?b=1&c=%%20\"\n"
          "rmdir /s /q \"%TEMP%\\tracelode-profile\"\n"
          "reg delete " +
          key + " /v TracingFlags /f\n" + rundown +
          "xperf -stop user -stop heap -stop -d trace.etl\nxperf -SetProfInt 10000 cached\n");
  EXPECT_THAT(
      Printed("xperf", {"--", R"(C:\Program Files\Chrome\chrome.exe)"}),
      HasSubstr(R"("--js-flags=--enable-etw-stack-walking --interpreted-frames-native-stack)"));
  EXPECT_THAT(Printed("xperf", {"--no-cpu", "--all"}),
              HasSubstr("-on PROC_THREAD+LOADER+PERF_COUNTER -Buffer"));
}

TEST(EtwPrint, DisksFilesTheNetworkAndFaultsAreAskedFor) {
  EXPECT_THAT(
      Printed("xperf", {"--io", "--faults", "--no-cpu", "--all"}),
      testing::AllOf(HasSubstr("+DISK_IO+FILENAME+DISK_IO_INIT+FILE_IO+FILE_IO_INIT+HARD_FAULTS+"
                               "NETWORKTRACE+DPC+INTERRUPT+ALL_FAULTS -stackwalk DiskReadInit+"),
                     HasSubstr("+FileRead+FileWrite+HardFault+PagefaultTransition")));
  EXPECT_THAT(Printed("wprp", {"--io", "--all"}),
              testing::AllOf(HasSubstr(R"(<Keyword Value="FileIOInit")"),
                             HasSubstr(R"(<Stack Value="DiskReadInit")")));
  EXPECT_THAT(Printed("xperf", {"--all"}), testing::Not(HasSubstr("DISK_IO")));
}

TEST(EtwPrint, RuntimesStartAndStayOurs) {
  EXPECT_THAT(Printed("xperf", {"--", "chrome"}),
              testing::AllOf(HasSubstr("--do-not-de-elevate"),
                             HasSubstr(R"("--user-data-dir=%TEMP%\tracelode-profile")")));
  EXPECT_THAT(Printed("xperf", {"--", "msedge", "--user-data-dir=p"}),
              testing::AllOf(HasSubstr("--edge-skip-compat-layer-relaunch"),
                             testing::Not(HasSubstr("%TEMP%"))));
  EXPECT_THAT(
      Printed("xperf", {"--", "node", "a.js"}),
      testing::AllOf(HasSubstr("node --no-compact-code-space --no-short-builtin-calls a.js"),
                     HasSubstr("node --enable-etw-stack-walking --version >nul 2>&1 && "),
                     HasSubstr("-native-stack %NODE_OPTIONS%")));
  EXPECT_THAT(Printed("xperf", {"--heap", "--", "npm", "run", "größe"}),
              testing::AllOf(HasSubstr(R"(Options\node.exe)"), HasSubstr("chcp 65001"),
                             HasSubstr("/wait cmd /c call npm run")));
  EXPECT_TRUE(IsRefused(Tracelode({"record", "--print", "wprp", "--url-filter", "a", "--", "node"}),
                        2, "would leave Node's code without names"));
}

TEST(EtwPrint, WprProfileIsXmlThatCarriesV8sFilter) {
  const TempFolder folder;
  folder.Write("p.wprp", Printed("wprp", {"--heap", "--url-filter", R"(https://a\.test/"x")", "--",
                                          "chrome", "a?>b"}));
  const auto query = [&](const std::string& path, const std::string& file = "p.wprp") {
    return std::string(Trim(folder.Shell(fmt::format("xmllint --xpath '{}' '{}'", path, file))));
  };
  EXPECT_EQ(query("count(//SystemProvider/Stacks/Stack)"), "3");
  EXPECT_EQ(query("string(//EventProvider[CustomFilter]/@Name)"),
            "57277741-3638-4a4b-bdba-0ac6e45da56c");
  EXPECT_EQ(query("string(//EventProvider[@NonPagedMemory]/@Name)"),
            "d1d93ef7-e1f2-4f45-9943-03d245fe6c00");
  const std::string filter =
      folder.Shell("echo " + query("string(//CustomFilter/@Value)") + " | base64 -d");
  EXPECT_EQ(HexOf(AsBytes(filter.substr(0, 24))),
            fmt::format("01000100{:024}{:02x}{:014}", 0, filter.size(), 0));
  EXPECT_EQ(Json::parse(filter.substr(24))["filtered_urls"], Json({R"(https://a\.test/"x")"}));
  EXPECT_THAT(ReadFile(folder.PathOf("p.wprp")), HasSubstr("--enable-etw-by-custom-filter-only"));

  for (const char* file :
       {"p.wprp", TRACELODE_SOURCE_DIR "/src/instrument/windows/tracelode.wprp"}) {
    const std::string references = "//Collectors//*[@Value]";
    EXPECT_EQ(query("string(//CaptureStateOnSave/Keyword/@Value)", file), "0x3");
    EXPECT_NE(query("count(" + references + ")", file), "0");
    EXPECT_EQ(query("count(" + references + "[not(@Value = //@Id)])", file), "0") << file;
  }
}

TEST(EtwPrint, UsageMistakes) {
  const auto refuses = [](Words words, const char* cause) {
    words.insert(words.begin(), "record");
    words.emplace_back("--all");
    return IsRefused(Tracelode(words), 2, cause);
  };
  EXPECT_TRUE(refuses({"--print", "perf"}, "xperf or wprp"));
  for (const char* provider : {"a:zz", "a:1:999", "a:1:2:3", "a&b", ""}) {
    EXPECT_TRUE(refuses({"--print", "xperf", "--provider", provider}, "--provider takes"))
        << provider;
  }
  EXPECT_TRUE(refuses({"--print", "xperf", "--rate", "9000"}, "at most 8190"));
  EXPECT_TRUE(refuses({"--keep-etl"}, "for Windows"));
  EXPECT_TRUE(refuses({"--start-task", "a"}, "go together"));
  EXPECT_TRUE(refuses({"--max-size", "5"}, "at least 1M"));
  EXPECT_TRUE(refuses({"--keep-last", "0"}, "above zero"));
  EXPECT_TRUE(IsRefused(Tracelode({"task", "install", "--account", "x"}), 1, "for Windows"));
}

// The examples in Microsoft's description of argument parsing, the other way round.
TEST(EtwLaunch, QuotesAsWindowsParses) {
  EXPECT_EQ(record::WindowsCommandLine({"a b c", "d", ""}), R"("a b c" d "")");
  EXPECT_EQ(record::WindowsCommandLine({R"(ab"c)", R"(\)", R"(a\\\b)"}), R"("ab\"c" \ a\\\b)");
  EXPECT_EQ(record::WindowsCommandLine({R"(a\"b)", R"(c d\)"}), R"("a\\\"b" "c d\\")");
}

Trace ReadUnmerged(const WindowsLibrary& library, const std::string& size = "$&") {
  const Scenario files(
      std::regex_replace(library.Sampled({{library.OffsetOf("Paint@Canvas")}}, "merged=no"),
                         std::regex(R"(size=\d+)"), size));
  Progress unseen;
  return record::ReadOwnEtl(
      {files.path()},
      [&](const std::string& path) { return library.PathOf(std::string(BaseName(path))); }, {},
      unseen);
}

TEST(EtwConversion, TakesIdentitiesFromImagesSoThatAnyMachineCanNameThem) {
  const WindowsLibrary library;
  const FileOf saved(TlodeBytes(ReadUnmerged(library)));
  const Trace of_other_build = ReadUnmerged(library, "size=0x77000");
  library.Shell(
      fmt::format("mkdir -p store/$(dirname {0}) && mv paint.pdb store/{0} && rm paint.dll",
                  library.PdbStorePath()));
  EXPECT_EQ(saved.Folded({"--symbols", library.PathOf("store")}), PaintIsNamed());
  EXPECT_EQ(saved.Problems(), Counts());
  EXPECT_EQ(FileOf(TlodeBytes(of_other_build)).Problems(), (Counts{{"unidentified_images", 1}}));
}

TEST(EtwConversion, AcceptsAnEventThatIsALittleLargerThanItsFile) {
  const WindowsLibrary library;
  std::smatch size;
  const std::string events = library.Sampled({});
  ASSERT_TRUE(std::regex_search(events, size, std::regex(R"(size=(\d+) )")));
  const Trace trace = ReadUnmerged(library, fmt::format("size={}", std::stoi(size[1]) + 0x3000));
  EXPECT_EQ(FileOf(TlodeBytes(trace)).Folded({"--symbols", library.path()}), PaintIsNamed());
}

TEST(EtwConversion, EndsAtTheStopButTakesNamesFromLater) {
  const Scenario files(WithApp(R"(
    1ms sample tid=1 stack=0x1010
    1ms heap.alloc tid=1 address=0x10 size=100 stack=0x400010
    1ms vm.alloc tid=1 address=0x100000 size=0x1000 flags=0x3000 stack=0x400010
    3ms heap.free tid=1 address=0x10  # The program has begun to shut down.
    3ms vm.free tid=1 address=0x100000 size=0x1000 flags=0x8000 stack=0x400010
    9s sample tid=1 stack=0x1010
    9s event tid=1 name=late
    10s js.present pid=100 start=0x1000 name=named
  )"));
  const auto timestamp = [](std::chrono::milliseconds time) {
    return static_cast<uint64_t>(std::chrono::nanoseconds(kScenarioUptime + time).count());
  };
  Progress unseen;
  const FileOf trace(TlodeBytes(record::ReadOwnEtl(
      {files.path()}, [](const std::string& path) { return path; },
      {.stop_timestamp = timestamp(std::chrono::milliseconds(5)),
       .shutdowns = {{100, timestamp(std::chrono::milliseconds(2))}}},
      unseen)));
  EXPECT_EQ(trace.Info()["duration_ns"], 5'000'000);
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);named", 1}}));
  EXPECT_EQ(trace.Rows("SELECT count(*) FROM markers"), Json::parse("[[0]]"));
  EXPECT_EQ(Sum(trace.Folded({"--metric", "heap-live"})), 100);
  EXPECT_EQ(Sum(trace.Folded({"--metric", "vm-committed"})), 0x1000);
}

TEST(EtwConversion, SourcesThatGaveNothingAreProblems) {
  const auto problems_of = [](const std::string& events, const record::Runtime& runtime) {
    Progress unseen;
    Trace trace = record::ReadOwnEtl(
        {Scenario(WithApp(events)).path()}, [](const std::string& path) { return path; }, {},
        unseen);
    record::ReportMissingSources({.records_heap = true, .heap_program = "app.exe"}, runtime, trace);
    return FileOf(TlodeBytes(trace)).Problems();
  };
  const std::string events =
      "1ms heap.alloc tid=1 address=0x10 size=100 stack=0x400010\n"
      "2ms event provider=Google.Chrome tid=1 name=navigationStart";
  EXPECT_EQ(problems_of("", record::kChromiumRuntime),
            (Counts{{"windows_heap_missing", 1}, {"chromium_markers_missing", 1}}));
  EXPECT_EQ(problems_of(events, record::kChromiumRuntime), Counts());
  EXPECT_EQ(problems_of(events, record::kFirefoxRuntime), (Counts{{"own_malloc", 1}}));
}

TEST(EtwConversion, NodesMarksGoToTheThreadThatCompiledTheirTag) {
  const Scenario files(WithApp(R"(
    1ms js.load pid=100 tid=2 start=0x1000 name=tracelodeIsolate_77_100_1
    9ms sample tid=1 stack=0x400010
  )"));
  const TempFolder folder;
  const int64_t start = std::chrono::nanoseconds(kScenarioUptime).count();
  folder.Write("marks.txt", fmt::format("77.100.1 {0} {1} in a worker\n55.100.0 {1} {1} untagged\n"
                                        "33.999.0 {0} {1} unseen\n77.100.1 {0} {1} unfini",
                                        start + 2'000'000, start + 3'000'000));
  record::RuntimeFilesForEtw runtime_files(folder.path(), std::nullopt);
  Progress unseen;
  Trace trace = record::ReadOwnEtl(
      {files.path()}, [](const std::string& path) { return path; }, runtime_files.MakeSupplements(),
      unseen);
  runtime_files.Import(trace);
  const FileOf saved(TlodeBytes(trace));
  EXPECT_EQ(
      saved.Rows("SELECT m.name, t.name, m.start_ns, m.end_ns FROM markers m "
                 "JOIN threads t ON t.id = thread_id ORDER BY 3"),
      Json::parse(
          R"([["in a worker", "worker", 2000000, 3000000], ["untagged", "main", 3000000, null]])"));
  EXPECT_EQ(saved.Problems(), (Counts{{"unplaced_marks", 1}}));
}

TEST(EtwConversion, KeepsTheCommandsFamilyAndNoStranger) {
  std::string scenario;
  const auto add = [&](int time, int pid, int parent, const char* name) {
    scenario += fmt::format(
        "{0}ms process.start pid={1} parent={2} name={3} command={3} key={0}\n{0}ms thread.start "
        "pid={1} "
        "tid={0}\n"
        "{0}ms sample tid={0} stack=0x10\n",
        time, pid, parent, name);
  };
  add(1, 20, 8, "earlier.exe");
  add(2, 24, 20, "earlier_child.exe");
  scenario += "3ms process.end pid=20 name=earlier.exe key=1\n";
  add(4, 20, 8, "command.exe");
  add(5, 28, 20, "child.exe");
  add(6, 32, 28, "grandchild.exe");
  add(7, 36, 8, "stranger.exe");
  scenario +=
      "8ms switch cpu=0 old=4 new=0\n9ms ready cpu=1 tid=4 by=7 stack=0x20\n10ms switch cpu=0 "
      "old=0 new=4\n";
  Progress unseen;
  const Trace all = record::ReadOwnEtl(
      {Scenario(scenario).path()}, [](const std::string& path) { return path; }, {}, unseen);
  EXPECT_EQ(FileOf(TlodeBytes(record::FamilyIn(all, 20, /*was_launched=*/true).value())).Folded(),
            (Counts{{"child.exe (28);0x10", 1},
                    {"command.exe (20);0x10", 1},
                    {"grandchild.exe (32);0x10", 1}}));
  const Trace family = record::FamilyIn(all, 20, /*was_launched=*/true).value();
  Words command_lines;
  for (const Process& process : family.processes)
    command_lines.emplace_back(family.strings[process.command_line]);
  EXPECT_EQ(command_lines, (Words{"command.exe", "child.exe", "grandchild.exe", ""}));
  EXPECT_FALSE(family.waits.waker_stack.back().valid());
  EXPECT_FALSE(record::FamilyIn(all, 44, /*was_launched=*/true).has_value());
}

}  // namespace
}  // namespace tracelode::test
