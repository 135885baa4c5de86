#include <fmt/core.h>

#include <filesystem>

#include "formats/tlode/tlode_writer.h"
#include "support/etl/corpus.h"
#include "support/harness.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// All that the commands tell about a trace, but what file it came from.
std::string Everything(const Files& trace) {
  Json info = trace.Info({"--markers"});
  for (const char* key : {"format", "files", "original_format", "original_files"}) info.erase(key);
  std::string text = info.dump(1);
  for (const Words& options :
       {Words{"--idle", "--lines"}, Words{"--open-waits"}, Words{"--metric", "heap-peak"},
        Words{"--metric", "heap-live"}, Words{"--metric", "heap-older-frees"}}) {
    text += trace.Report(options).dump(1) + Json(trace.Folded(options)).dump(1);
  }
  text += trace.Report({"--counters"}).dump(1);
  return text + trace.Text("report", {"--tree"}) + trace.Text("report", {"--wakers", "--json"});
}

TEST(Tlode, KeepsEverything) {
  const Scenario trace(RichScenario());
  const FileOf saved(trace.Saved());
  EXPECT_EQ(Everything(saved), Everything(trace));
  const Json info = saved.Info();
  EXPECT_EQ(info["format"], "tlode");
  EXPECT_EQ(info["original_format"], "etl");
  EXPECT_EQ(info["original_files"], trace.Info()["files"]);
  EXPECT_TRUE(saved.Saved() == ReadFile(saved.path()));
}

TEST(Tlode, OpensInsideArchivesButOnlyAlone) {
  const Scenario trace(RichScenario());
  const TempFolder folder;
  const std::string path = folder.Write("t", trace.Saved());
  folder.Shell("gzip -k t && zip -q t.zip t");
  EXPECT_EQ(Files({path + ".gz"}).Folded(), trace.Folded());
  EXPECT_EQ(Files({path + ".zip"}).Folded(), trace.Folded());
  EXPECT_TRUE(IsRefused(Tracelode({"info", trace.path(), path}), 1, "open it alone"));
}

TEST_F(Corpus, EveryTraceReadsTheSameFromItsTlode) {
  size_t count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(PathOf(""))) {
    const std::filesystem::path extension = entry.path().extension();
    if (extension != ".etl" && extension != ".zip" && extension != ".7z") continue;
    const Files trace = Open(std::filesystem::relative(entry.path(), PathOf("")));
    const FileOf saved(trace.Saved());
    EXPECT_TRUE(saved.Folded({"--idle"}) == trace.Folded({"--idle"})) << entry.path();
    const Json original = trace.Info({"--markers"});
    const Json copy = saved.Info({"--markers"});
    for (const char* key : {"records", "processes", "modules", "providers", "markers", "problems",
                            "jit_functions", "host"}) {
      EXPECT_TRUE(copy[key] == original[key]) << entry.path() << key;
    }
    ++count;
  }
  EXPECT_EQ(count, 17U);
}

TEST_F(Corpus, TlodeIsUnderAQuarterOfACompressedEtl) {
  const Files trace = Open(kBusyTrace);
  const Json info = trace.Info();
  EXPECT_LT(trace.Saved().size(), info["files"][0]["bytes"].get<size_t>() / 4);
  EXPECT_EQ(info["host"], "BRIANROB-W8");  // As in PerfView's baseline.
}

TEST(Tlode, NamesTravelWithTheFile) {
  std::optional<WindowsLibrary> library(std::in_place);
  const Scenario trace(library->Sampled({{library->ReturnFromFail(), library->OffsetOf("Fail")}}));
  const Counts named = trace.Folded({"--symbols", library->path(), "--lines"});
  const FileOf saved(trace.Saved({"--symbols", library->path()}));
  library.reset();
  EXPECT_THAT(named.begin()->first, HasSubstr("gfx::Canvas::Check"));
  EXPECT_EQ(saved.Folded({"--lines"}), named);
  EXPECT_THAT(saved.Problems({}), IsEmpty());
}

TEST(Tlode, BetterSymbolsAreAddedLaterAndInPlace) {
  const WindowsLibrary library;
  const uint64_t paint = library.OffsetOf("Paint@Canvas");
  const FileOf saved(Scenario(library.Sampled({{paint + 1}})).Saved());
  const auto add = [&](const std::string& file) {
    saved.Text("export",
               {"--symbols", library.PathOf(file), "--format", "tlode", "-o", saved.path()});
    return saved.Folded();
  };
  EXPECT_EQ(saved.Folded(), (Counts{{"app.exe (100);paint.dll!" + Hex(paint + 1), 1}}));
  EXPECT_EQ(add("paint.dll"), (Counts{{"app.exe (100);paint.dll!" + Hex(paint), 1}}));
  EXPECT_EQ(add("paint.pdb"), PaintIsNamed());
  EXPECT_EQ(add("paint.dll"), PaintIsNamed());
}

TEST(Tlode, AddedSymbolsNeverTakeANameAway) {
  const std::string header = "MODULE windows x86_64 000000000000000000000000000000011 any.pdb\n";
  const TempFolder folder;
  const Words publics = {
      "--symbols", folder.Write("publics", header + "PUBLIC 10 0 first\nPUBLIC 20 0 second\n")};
  const Words lines = {"--symbols",
                       folder.Write("lines", header + "FILE 0 a.c\nFUNC 10 10 0 First\n")};
  const Scenario trace(WithApp("1ms sample tid=1 stack=0x400014,0x400024"));
  const Counts expected = {{"app.exe (100);app.exe!First;app.exe!second", 1}};
  EXPECT_EQ(FileOf(trace.Saved(publics)).Folded(lines), expected);
  EXPECT_EQ(FileOf(trace.Saved(lines)).Folded(publics), expected);
}

TEST(Tlode, ExportNeverLosesWhatTheOutputFileHeld) {
  const Scenario trace(RichScenario());
  const std::string bytes = trace.Saved();
  const FileOf saved(bytes);
  for (Words options : {Words{"--scrub"}, Words{"--process", "app"}}) {
    options.insert(options.end(), {"--format", "tlode", "-o", saved.path()});
    EXPECT_TRUE(IsRefused(saved.Try("export", options), 2, "is being read"));
  }
  EXPECT_TRUE(IsRefused(trace.Try("export", {"--format", "tlode", "-o", trace.path()}), 2,
                        "is being read"));
  const FileOf cut(bytes.substr(0, bytes.size() - 1));
  EXPECT_TRUE(
      IsRefused(cut.Try("export", {"--format", "tlode", "-o", cut.path()}), 2, "is being read"));
  EXPECT_TRUE(IsRefused(Tracelode({"export", trace.path(), "--format", "tlode", "-o", "-"}, 80), 2,
                        "is not text"));

  // The file size limit fails a write as a full disk does.
  const TempFolder folder;
  folder.Write("out.tlode", "earlier");
  EXPECT_EQ(
      folder.Shell(fmt::format(
          "(trap '' XFSZ; ulimit -f 0; '{}' export '{}' --format tlode -o out.tlode 2>/dev/null); "
          "echo $?; ls; cat out.tlode",
          TRACELODE_PROGRAM, trace.path())),
      "1\nout.tlode\nearlier");
}

TEST(Tlode, SelectionIsAllThatANarrowedFileHolds) {
  const Scenario trace(RichScenario());
  for (const Words& selection :
       {Words{"--process", "app"}, Words{"--thread", "main", "--from", "3ms", "--to", "32ms"},
        Words{"--during", "Paint"}}) {
    const FileOf saved(trace.Saved(selection));
    for (const Words& measure : {Words{"--idle"}, Words{"--state", "blocked"},
                                 Words{"--state", "runnable"}, Words{"--open-waits"}}) {
      Words both = selection;
      both.insert(both.end(), measure.begin(), measure.end());
      EXPECT_EQ(saved.Folded(measure), trace.Folded(both)) << selection[0] << measure.back();
    }
    EXPECT_EQ(saved.Report({"--wakers"})["wakers"][0]["waker"]["process"], "other.exe");
  }
  // 12 to 14 and 16 to 33 ms, of a wait from 10 to 35.
  EXPECT_EQ(Sum(FileOf(trace.Saved({"--during", "Paint"})).Folded({"--metric", "wait"})),
            19'000'000);
}

Frame JitFrame(Trace& trace, const std::string& name) {
  return Frame::Jit(trace.jit_functions.Intern({.name = trace.strings.Intern(name)}),
                    Tier::kUnknown);
}

TEST(Tlode, RecorderAppendsAndEachAppendIsReadable) {
  StringOutput out;
  tlode::Writer writer(out);
  Trace trace;
  const Frame native =
      Frame::Native(trace.modules.Intern({.path = trace.strings.Intern("lib")}), 0x10, false);
  AddSample(trace, 20, {JitFrame(trace, "first"), native});
  writer.Append(trace);
  EXPECT_EQ(FileOf(out.text()).Folded(), (Counts{{"app (100);first;lib!0x10", 1}}));
  EXPECT_EQ(FileOf(out.text()).Problems(), (Counts{{"truncated_tlode", 1}}));

  AddSample(trace, 10, {JitFrame(trace, "first"), JitFrame(trace, "second")});
  trace.processes[ProcessIndex(0)].name = trace.strings.Intern("renamed");
  trace.symbols.of_frame.GrowTo(trace.frames.Intern(native)) =
      trace.symbols.places.Intern({trace.strings.Intern("late")});
  writer.Append(trace);
  writer.Finish();
  const FileOf file(out.text());
  EXPECT_EQ(file.Folded(),
            (Counts{{"renamed (100);first;lib!late", 1}, {"renamed (100);first;second", 1}}));
  EXPECT_EQ(file.Info()["processes"].size(), 1U);
  EXPECT_THAT(file.Problems(), IsEmpty());
}

void ExpectCorrectedStacks(const Files& trace) {
  EXPECT_EQ(trace.Folded({"--lines"}),
            (Counts{{"app (100);0x10", 2}, {"app (100);late a.js:7", 1}}));
  EXPECT_EQ(trace.Folded({"--metric", "wait"}), (Counts{{"app (100);late a.js:3:1", 5}}));
  EXPECT_THAT(trace.Problems(), IsEmpty());
}

TEST(Tlode, CorrectionsReachEventsThatHaveLeftMemory) {
  Trace trace;
  StringOutput file;
  tlode::Writer writer(file);
  AddSample(trace, 1, {Frame::Address(0x10)});
  AddSample(trace, 2, {Frame::Address(0x10)});
  trace.waits.Add({.begin = 2, .ready = 7, .end = 7, .thread = ThreadIndex(0)});
  trace.problems.Add(Problem{"unnamed_frames", 2, "Cause", "Remedy."});
  writer.Append(trace);
  writer.ReleaseEvents(trace);

  const JitFunctionIndex late = trace.jit_functions.Intern(
      {trace.strings.Intern("late"), trace.strings.Intern("a.js"), 3, 1, CodeKind::kJavaScript});
  const StackIndex named =
      trace.stacks.Extend({}, trace.frames.Intern(Frame::Jit(late, Tier::kIon, 7)));
  AddSample(trace, 8, {Frame::Address(0x10)});
  trace.problems = {};
  writer.Append(trace, {.stacks = {{StackCorrection::Of::kSample, 1, named},
                                   {StackCorrection::Of::kWait, 0, named}}});
  writer.Finish();
  ExpectCorrectedStacks(FileOf(file.text()));
}

TEST(Tlode, FileWithCorrectionsOpensWhole) {
  ExpectCorrectedStacks(Files({TRACELODE_SOURCE_DIR "/tests/data/version1-corrections.tlode"}));
}

// The file holds RichScenario(), and names from a Breakpad file and a source map. It must never be
// written again: it stands for the files that users have.
TEST(Tlode, FileOfFormatVersion1OpensWhole) {
  const Files trace({TRACELODE_SOURCE_DIR "/tests/data/version1.tlode"});
  EXPECT_EQ(
      trace.Folded({"--idle", "--lines"}),
      (Counts{{"Idle (0);ntoskrnl.exe!0x10", 1},
              {"app.exe (100);app.exe!main main.c:5;app.exe!Run run.h:9;0x777777", 1},
              {"app.exe (100);app.exe!main main.c:5;app.exe!Run run.h:9;hottest app.ts:8:2", 1},
              {"app.exe (100);app.exe!main main.c:5;app.exe!Run run.h:9;hottest "
               "app.ts:8:2;ntoskrnl.exe!0x99",
               1},
              {"other.exe (200);other.exe!0x10", 1}}));
  EXPECT_EQ(trace.Folded({"--state", "runnable"}),
            (Counts{{"app.exe (100);app.exe!0x100;app.exe!0x110", 5'000'000}}));
  const Json waker = trace.Report({"--wakers"})["wakers"][0];
  EXPECT_EQ(waker["waker"]["thread"], "helper");
  EXPECT_EQ(waker["blocked_ns"], 20'000'000);
  EXPECT_EQ(waker["waker_stacks"][0]["stack"], Json({"other.exe!0x20"}));

  const Json info = trace.Info({"--markers", "--no-symbols"});
  EXPECT_EQ(
      FindBy(info["markers"], "name", "Values")["fields"],
      Json(
          {{"text", "größe"}, {"less", -5}, {"more", UINT64_MAX}, {"real", 2.5}, {"truth", true}}));
  EXPECT_EQ(FindBy(info["marker_names"], "name", "Paint")["duration_ns"], 19'000'000);
  EXPECT_EQ(FindBy(info["processes"], "pid", 200)["command_line"], "other.exe --flag");
  EXPECT_EQ(FindBy(info["processes"], "pid", 200)["end_ns"], 50'000'000);
  EXPECT_EQ(FindBy(info["modules"], "name", "app.exe")["symbols"], "lines");
  EXPECT_EQ(FindBy(info["providers"], "name", "App")["records"], 1);
  EXPECT_EQ(info["jit_functions"], 2);
  EXPECT_EQ(trace.Problems(), (Counts{{"lost_events", 2}, {"unnamed_frames_after_loss", 1}}));
}

}  // namespace
}  // namespace tracelode::test
