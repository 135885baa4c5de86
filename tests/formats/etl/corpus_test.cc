// The answers are those of the corpus's INDEX.md.
#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "formats/load_trace.h"
#include "support/etl/corpus.h"

namespace tracelode::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Key;
using testing::Not;

constexpr const char* kWin7 = "pv-win7/net.4.5.x86.etl.zip";
constexpr const char* kDiagHub = "pv-diaghub/diaghub-etls.zip";
constexpr const char* kWin11 = "wpr-win11/TraceLoggingTester.7z";
constexpr const char* kClr = "e13c0d23-ccbc-4e12-931b-d9cc2eee27e4";
constexpr const char* kClrRundown = "a669021c-c450-4609-a035-5af59af4df18";
constexpr const char* kImageIds = "b3e675d7-2554-4f18-830b-2762732560de";

struct Published {
  const char* file;
  int64_t records;
  int64_t samples;
  int build;
};

constexpr auto kPublished = std::to_array<Published>({
    {kBusyTrace, 179'474, 79'528, 9200},
    {kWin7, 185'961, 16'865, 7601},
    {kDiagHub, 100'753, 0, 19041},
    {kWin11, 172'716, 0, 26100},
    {"pv-small/primitive-types.etl.zip", 7, 0, 19043},
    {"pv-small/SelfDescribingSingleEvent.etl", 23, 0, 22000},
    {"pv-small/gcevents.etl.zip", 71, 0, 19045},
    {"pv-small/gcrundownevents.etl.zip", 112, 0, 19045},
    {"pv-small/smallEtlFile.etl", 2, 0, 10586},
    {"live-win10/ShutdownPerfDiagLogger.etl", 17'078, 0, 18362},
    {"live-win10/lxcore_kernel.etl", 4, 0, 19041},
    {"tx/HTTP_Server.etl", 2'042, 0, 7601},
    {"tx/Process.etl", 10'344, 0, 7600},
    {"mixed-pointer/windows_etl.zip", 211'035, 0, 17134},
});

int64_t CountEvents(const Json& info, const std::string& provider, const std::string& key,
                    int value) {
  int64_t count = 0;
  for (const Json& event : FindBy(info["providers"], "id", provider)["events"]) {
    if (event[key] == value) count += event["records"].get<int64_t>();
  }
  return count;
}

// The samples of a process whose innermost frame is JIT code, and those with a user-mode frame.
std::pair<int, int> CountJitAndUserSamples(const std::string& path, OsId pid) {
  Progress progress;
  const Trace trace = LoadTrace({path}, progress);
  const auto is_user = [&](const Frame& frame) {
    if (frame.type() == Frame::Type::kNative) return !trace.modules[frame.module()].is_kernel;
    return frame.position() >> 63 == 0;
  };
  int in_jit = 0;
  int with_user_stack = 0;
  for (size_t row = 0; row < trace.samples.size(); ++row) {
    if (trace.processes[trace.threads[trace.samples.thread[row]].process].pid != pid) continue;
    StackIndex stack = trace.samples.stack[row];
    in_jit += trace.frames[trace.stacks.last(stack)].type() == Frame::Type::kJit ? 1 : 0;
    while (stack.valid() && !is_user(trace.frames[trace.stacks.last(stack)]))
      stack = trace.stacks.parent(stack);
    with_user_stack += stack.valid() && trace.samples.flags[row].has_stack ? 1 : 0;
  }
  return {in_jit, with_user_stack};
}

TEST_F(Corpus, EveryTraceHasItsPublishedCountsAndNoDamage) {
  for (const Published& published : kPublished) {
    SCOPED_TRACE(published.file);
    const Json info = Open(published.file).Info();
    EXPECT_EQ(info["records"], published.records);
    EXPECT_EQ(info["samples"], published.samples);
    EXPECT_THAT(info["system"].get<std::string>(),
                HasSubstr(fmt::format("build {}", published.build)));
    for (const Json& problem : info["problems"]) {
      EXPECT_THAT(problem["kind"].get<std::string>(),
                  Not(testing::ContainsRegex("damage|lost|truncated|malformed|wrapped|unrelated|"
                                             "unread_marker|duplicate|conflict")));
    }
  }
}

TEST_F(Corpus, EveryTraceInTheFolderGivesEveryView) {
  int traces = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(PathOf(""))) {
    if (!std::set<std::string>{".etl", ".zip"}.contains(entry.path().extension())) continue;
    ++traces;
    const Files files({entry.path()});
    EXPECT_EQ(files.Try("info", {"--all", "--threads", "--modules", "--markers"}).status, 0)
        << entry;
    EXPECT_EQ(files.Try("report", {"--tree"}).status, 0) << entry;
  }
  EXPECT_GE(traces, 16);
}

// An independent count of the records finds 233 and 68 kernel samples without a user part of their
// own, and 146 and 51 of them inside a pending walk.
TEST_F(Corpus, KernelSamplesGetTheirDeferredUserStacks) {
  EXPECT_EQ(Open(kWin7).Problems()["kernel_only_stacks"], 233 - 146);
  EXPECT_EQ(Open(kBusyTrace).Problems()["kernel_only_stacks"], 68 - 51);
}

TEST_F(Corpus, X64HasItsHottestFunction) {
  const Files files = Open(kBusyTrace);
  const Json info = files.Info();
  EXPECT_EQ(info["cpus"], 8);
  EXPECT_EQ(info["samples_with_stack"], 6318);
  EXPECT_EQ(info["idle_samples"], 73'208);
  const Json& process = FindBy(info["processes"], "pid", 3676);
  EXPECT_EQ(process["name"], "Test.x64.exe");
  EXPECT_EQ(process["samples"], 5129);
  EXPECT_EQ(process["samples_with_stack"], 5129);
  EXPECT_EQ(
      CountEvents(info, "kernel-18", "opcode", 37) + CountEvents(info, "kernel-18", "opcode", 38),
      9107);
  EXPECT_EQ(
      CountEvents(info, "kernel-18", "opcode", 35) + CountEvents(info, "kernel-18", "opcode", 36),
      2921);
  EXPECT_EQ(CountEvents(info, kClrRundown, "id", 144), 16'702);

  const Json report = files.Report();
  EXPECT_EQ(report["total"], 6320);
  EXPECT_EQ(report["total_time_ns"], 6'320'000'000);
  EXPECT_EQ(report["functions"][0]["label"], "System.DateTime.GetDatePart");
  EXPECT_EQ(report["functions"][0]["self"], 1856);
  EXPECT_EQ(Sum(files.Folded({"--idle"})), 79'528);
  // The index counts the samples with a user part of their own. Deferred ones add to those.
  EXPECT_THAT(CountJitAndUserSamples(files.path(), 3676),
              testing::Pair(4456, testing::AllOf(testing::Ge(5099), testing::Le(5129))));
}

TEST_F(Corpus, Win7HasItsHottestMethodAndPdbIdentities) {
  const Files files = Open(kWin7);
  const Json info = files.Info();
  EXPECT_EQ(info["samples_with_stack"], 16'684);
  EXPECT_EQ(info["idle_samples"], 12'011);
  const Json& process = FindBy(info["processes"], "pid", 1980);
  EXPECT_EQ(process["name"], "test.exe");
  EXPECT_EQ(process["samples"], 2931);
  EXPECT_EQ(process["samples_with_stack"], 2757);
  EXPECT_THAT(CountJitAndUserSamples(files.path(), 1980),
              testing::Pair(68, testing::AllOf(testing::Ge(2655), testing::Le(2757))));

  const Json report = files.Report({"--process", "1980"});
  EXPECT_EQ(FindBy(report["functions"], "label", "@NewArray1ValueType")["self"], 53);

  // The archive keeps each PDB under its symbol server key.
  for (const auto& [key, pdb] : {std::pair{"51E2934144BA15628BA5A31BE2DAE7DC1", "mscorlib.ni.pdb"},
                                 {"E40DA7A49F8C3F0108E7C835B342F3821", "System.ni.pdb"},
                                 {"9BA07396AE369D010C5C3927A82EF4261", "System.Xml.ni.pdb"}}) {
    EXPECT_EQ(FindBy(info["modules"], "debug_id", key)["debug_file"], pdb);
  }
}

TEST_F(Corpus, DiagHubIsOneRecordingInFourFiles) {
  const Json info = Open(kDiagHub).Info();
  EXPECT_EQ(info["files"].size(), 4U);
  EXPECT_EQ(CountEvents(info, kImageIds, "opcode", 36), 15'076);
  EXPECT_EQ(CountEvents(info, kClr, "id", 143), 5409);
  EXPECT_EQ(CountEvents(info, kClr, "id", 190), 5247);

  // An interval is two of the 256 TraceLogging events.
  int64_t events = 0;
  for (const Json& named : info["marker_names"])
    events += named["count"].get<int64_t>() + named["intervals"].get<int64_t>();
  EXPECT_EQ(events, 256);
  // The images are in one file, and their identities in another.
  EXPECT_FALSE(FindBy(info["modules"], "name", "ntoskrnl.exe")["debug_id"].is_null());
}

TEST_F(Corpus, UnmergedKernelLogIsCalledSo) {
  EXPECT_THAT(Open("live-win10/ShutdownPerfDiagLogger.etl").Problems(),
              Contains(Key("unmerged_trace")));
  EXPECT_EQ(Open(kBusyTrace).Problems()["unmerged_trace"], 0);
}

TEST_F(Corpus, Win11HasTheValuesThatEtwAnalyzerAsserts) {
  EXPECT_TRUE(IsRefused(Tracelode({"info", PathOf(kWin11)}), 1, "is a 7z archive"));

  const Json info = Open(kWin11).Info({"--markers"});
  EXPECT_EQ(info["cpus"], 20);
  EXPECT_EQ(FindBy(info["providers"], "name", "CSharpTraceLoggingEventSource")["records"], 70);
  EXPECT_EQ(CountEvents(info, kImageIds, "opcode", 36), 23'212);
  EXPECT_EQ(CountEvents(info, kClrRundown, "id", 144), 44'068);
  Json markers = info["markers"];
  markers.erase(std::remove_if(markers.begin(), markers.end(),
                               [](const Json& marker) {
                                 return marker["provider"] != "CSharpTraceLoggingEventSource";
                               }),
                markers.end());
  ASSERT_EQ(markers.size(), 70U);

  std::set<std::string> fields;
  std::set<std::string> frames;
  for (const Json& marker : markers) {
    for (const auto& [key, value] : marker["fields"].items())
      fields.insert(key + "=" + value.dump());
    for (const Json& frame : marker["stack"]) frames.insert(frame.get<std::string>());
  }
  EXPECT_THAT(fields, testing::IsSupersetOf({R"(input="Hello, ETW!")",
                                             R"(input="Hello, ETW with number")",
                                             "number1=42",
                                             "boolean=true",
                                             "b=0",
                                             R"(c="A")",
                                             "d=3.14",
                                             "i16=-32768",
                                             "i32=2147483647",
                                             "i64=9223372036854775807",
                                             "sb=-128",
                                             "u16=65535",
                                             "u32=4294967295",
                                             "u64=18446744073709551615",
                                             "numbers[0]=0",
                                             "numbers[1]=2",
                                             "numbers[2]=3",
                                             "numbers[3]=4",
                                             R"(dateTime="2000-01-01T00:00:00Z")",
                                             "timeSpan=420000000",
                                             R"(guid="00000000-0000-0000-0000-000000000001")"}));
  // Only the end rundown names this method.
  EXPECT_THAT(frames, Contains("TraceLoggingTester.TestSource.MarkString"));
}

TEST_F(Corpus, SmallTracesHaveTheirTraceLoggingFields) {
  const Json nested = Open("pv-small/SelfDescribingSingleEvent.etl").Info({"--markers"});
  const Json& event = FindBy(nested["markers"], "name", "TestEvent");
  EXPECT_EQ(event["provider"], "MySource");
  EXPECT_EQ(event["fields"], (Json{{"a.b", "Hello"}, {"a.c", "World!"}}));

  const Json markers = Open("pv-small/primitive-types.etl.zip").Info({"--markers"})["markers"];
  ASSERT_EQ(markers.size(), 5U);
  EXPECT_NEAR(markers[0]["start_ns"].get<double>(), 2'942'306'000, 1000);
  const Json& fields = markers[0]["fields"];
  EXPECT_EQ(fields.size(), 12U);
  EXPECT_EQ(fields["string_type"], "Mercury");
  EXPECT_EQ(fields["boolean_type"], false);
  EXPECT_EQ(fields["int16_type"], -51);
  EXPECT_EQ(fields["int32_type"], -102);
  EXPECT_EQ(fields["uint64_type"], 204);
  EXPECT_THAT(fields["guid_type"].get<std::string>(), HasSubstr("0ad614c4-0ef4-4225-8"));
  EXPECT_THAT(fields["file_time_type"].get<std::string>(), HasSubstr("2021-09-09T14:59:35.79"));
  EXPECT_EQ(fields["system_time_type"], "2021-09-09T14:59:35.799");

  EXPECT_EQ(Open("live-win10/lxcore_kernel.etl").Info()["marker_count"], 2);
}

TEST_F(Corpus, TxCountsFourProcessStarts) {
  const Json info = Open("tx/Process.etl").Info();
  EXPECT_EQ(CountEvents(info, info["providers"][0]["id"], "id", 1), 4);
}

TEST_F(Corpus, ClassicImageEventsGiveTheExpectedModules) {
  const Json expected = Json::parse(ReadFile(PathOf("classic32/expected-modules.json")));
  ASSERT_EQ(expected.size(), 24U);
  for (int version = 0; version <= 2; ++version) {
    Progress progress;
    const Trace trace =
        LoadTrace({PathOf(fmt::format("classic32/image_data_32_v{}.etl", version))}, progress);
    Json found;
    for (const ModuleLoad& load : trace.module_loads) {
      const Module& module = trace.modules[load.module];
      found.push_back({{"base", load.base},
                       {"size", module.size},
                       {"name", trace.strings[module.path]},
                       {"checksum", module.checksum},
                       {"stamp", module.link_time}});
    }
    for (Json module : expected) {
      if (version < 2) module["checksum"] = module["stamp"] = 0;
      EXPECT_EQ(FindBy(found, "base", module["base"]), module) << "version " << version;
    }
  }
}

TEST_F(Corpus, CutCompressedTraceKeepsWhatPrecedesTheCut) {
  const TempFolder folder;
  const std::string whole = folder.Shell("7z x -so '" + PathOf(kBusyTrace) + "' '*.etl'");
  int64_t previous = 0;
  for (const size_t size : {600, 50'001, 1'000'003, 3'000'000, 4'879'400}) {
    const FileOf cut(whole.substr(0, size));
    const Json info = cut.Info();
    EXPECT_GT(info["records"], previous) << size;
    EXPECT_EQ(FindBy(info["problems"], "kind", "truncated_file")["count"], 1);
    previous = info["records"];
  }
  EXPECT_GE(previous, 179'473);
}

}  // namespace
}  // namespace tracelode::test
