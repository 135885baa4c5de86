// Files as users really have them.
#include <fmt/core.h>

#include "support/etl/call_scenario.h"
#include "support/etl/scenario.h"
#include "support/etl/stack_scenario.h"
#include "support/perf_pipe.h"
#include "support/record/recorded.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

// Shell commands that rewrite text as other systems save it. The last drops the final line break.
constexpr auto kTextForms = std::to_array<const char*>(
    {R"(printf '\xEF\xBB\xBF'; sed 's/$/\r/')", "sed 's/$/\\r/' | iconv -f UTF-8 -t UTF-16",
     R"(printf '\xFE\xFF'; iconv -f UTF-8 -t UTF-16BE)", "sed -z 's/\\n*$//'"});

std::string InForm(const std::string& text, const char* form) {
  const TempFolder folder;
  return folder.Shell(fmt::format("({}) < '{}'", form, folder.Write("plain", text)));
}

// In a shell where `tracelode` is the program. Both its outputs are returned.
std::string RunIn(const TempFolder& folder, const std::string& command) {
  return folder.ShellWithProgram("exec 2>&1; " + command);
}

TEST(UserFiles, AnyNameInAnyScriptWithAnyExtension) {
  const Scenario original(CallScenario());
  const std::string etl = ReadFile(original.path());
  const TempFolder folder;
  for (const std::string name :
       {"My Traces/run (2).ETL", "трасса/记录 😀.etl", "no extension", "trace.json", "trace.etl.txt",
        "trace.zip", "a:b*?[1].tlode", "latin-1 \xE9.etl"}) {
    const Files trace({folder.Write(name, etl)});
    EXPECT_EQ(trace.Folded(), original.Folded()) << name;
    EXPECT_EQ(trace.Info()["samples"], 10) << name;
    const std::string saved = folder.PathOf(name + ".SAVED");
    trace.Text("export", {"--format", "tlode", "-o", saved});
    EXPECT_EQ(Files({saved}).Folded(), original.Folded()) << name;
  }
  folder.Shell("zip -qr 'ALL.ZIP' трасса/*.etl && gzip ALL.ZIP && mv ALL.ZIP.gz ALL.GZ");
  EXPECT_EQ(Files({folder.PathOf("ALL.GZ")}).Folded(), original.Folded());
}

TEST(UserFiles, ProfilesInEveryTextForm) {
  const auto folded = [](const std::string& bytes, const char* metric) {
    const TempFolder folder;
    folder.Write("profile", bytes);
    folder.Shell("zip -q all.zip profile");
    Counts stacks = Files({folder.PathOf("profile")}).Folded({"--metric", metric});
    EXPECT_EQ(Files({folder.PathOf("all.zip")}).Folded({"--metric", metric}), stacks);
    return stacks;
  };
  for (const auto& [text, metric] :
       std::map<std::string, const char*>{{kGeckoProfile, "cpu"},
                                          {kCpuProfile, "cpu"},
                                          {HeapsV2Trace(), "heap-live"},
                                          {HeapProfile("größe 😀.js", 4, 2000), "heap-live"}}) {
    const Counts expected = folded(text, metric);
    ASSERT_FALSE(expected.empty());
    for (const char* form : kTextForms)
      EXPECT_EQ(folded(InForm(text, form), metric), expected) << form;
  }
}

TEST(UserFiles, SymbolsAndOffsetsInEveryTextForm) {
  for (const char* form : kTextForms) {
    const TempFolder folder;
    folder.Write("ANY.SYM", InForm(kBreakpadFile, form));
    folder.Write("offsets", InForm("0x1030\n1100\n", form));
    EXPECT_THAT(RunIn(folder, "tracelode symbolize ANY.SYM - < offsets | cut -f 1,2"),
                "0x1030\tElement::SetAttr(nsAtom*, int)\n0x1100\tmemcpy\n")
        << form;
  }
}

TEST(UserFiles, PerfMapsAndMarkersInEveryTextForm) {
  for (const char* form : kTextForms) {
    const TempFolder folder;
    PerfPipe perf;
    perf.Map(0x900000, "//anon");
    perf.Map(0xB00000, "/gone/marker-100-101.txt");
    perf.Sample(1, 0x900010);
    folder.Write("perf-100.map", InForm("900000 20 größe\n", form));
    folder.Write("marker-100-101.txt", InForm("1001000 1009000 phase\n", form));
    const Files trace({folder.Write("perf.data", perf.bytes())});
    if (form == kTextForms.back()) {
      EXPECT_EQ(trace.Problems()["unfinished_line"], 2);
    } else {
      EXPECT_EQ(WeightOf(trace.Folded({"--during", "phase"}), {"größe>$"}), 1) << form;
    }
  }
}

TEST(UserFiles, APerfMapOfNoProcessIsCalledSo) {
  const TempFolder folder;
  PerfPipe perf;
  perf.Map(0x900000, "//anon");
  const Files trace(
      {folder.Write("perf.data", perf.bytes()), folder.Write("perf-7.map", "900000 20 f\n")});
  EXPECT_EQ(trace.Problems()["unused_file"], 1);
}

TEST(UserFiles, AnEtwTraceThatIsStillBeingWritten) {
  // Windows fills in the header when the session stops, and may reserve the file's space before.
  const std::string etl = BuildEtl(CallScenario() + "session unclosed");
  const FileOf trace(etl + std::string(100'000, '\0'));
  EXPECT_EQ(Sum(trace.Folded()), 10);
  EXPECT_EQ(trace.Problems(), (Counts{{"truncated_file", 1}}));
}

TEST(RecordUserFiles, ARecordingThatIsStillBeingWritten) {
  Recorded trace({"with_tables"});
  trace.StartRecording({"-o", "trace.tlode", "--", "./with_tables", "until-told"});
  ASSERT_TRUE(trace.EventuallyHas([](const Json& info) { return info["samples"] > 100; }));
  EXPECT_EQ(trace.Problems()["truncated_tlode"], 1);
  const int64_t early = WeightOf(trace.Folded(), {"RunUntilTold>Hot"});
  EXPECT_GT(early, 50);
  EXPECT_TRUE(IsRefused(trace.Try("export", {"--format", "tlode", "-o", trace.path()}), 2,
                        "would lose data"));
  trace.Interrupt();
  EXPECT_GE(WeightOf(trace.Folded(), {"RunUntilTold>Hot"}), early);
}

TEST(RecordUserFiles, AReadOnlyFolder) {
  Recorded folder;
  folder.Write("kept/trace.etl", BuildEtl(CallScenario()));
  folder.Shell("gzip kept/trace.etl && chmod -R a=rX kept");
  const auto run = [&](const std::string& arguments) {
    return folder.Run({"sh", "-c", "cd kept && ../tracelode " + arguments});
  };
  folder.Shell("cp '" TRACELODE_PROGRAM "' .");
  EXPECT_EQ(run("report trace.etl.gz"), 0);
  EXPECT_THAT(folder.Log(), HasSubstr("10 samples"));
  EXPECT_EQ(run("export trace.etl.gz --format svg -o out.svg"), 1);
  EXPECT_EQ(folder.Log(), "tracelode: cannot write out.svg: Permission denied\n");
  EXPECT_EQ(run("record -- touch ../started"), 1);
  EXPECT_THAT(folder.Log(), HasSubstr("cannot write trace.tlode: Permission denied"));
  EXPECT_FALSE(folder.Has("started"));
  folder.Shell("chmod u+w kept");
}

class MuchOutput : public testing::Test {
 protected:
  MuchOutput() {
    Counts stacks;
    for (int i = 0; i < 3000; ++i) stacks[fmt::format("main;{}{}", std::string(60, 'f'), i)] = 1;
    WriteStacks(folder_, "trace.etl", stacks);
  }

  TempFolder folder_;
};

TEST_F(MuchOutput, AClosedPipeEndsItQuietly) {
  for (const char* command :
       {"report --limit 0", "export --format firefox -o -", "sql 'SELECT * FROM functions'"}) {
    const std::string line = fmt::format(
        "tracelode {} trace.etl | head -c 1 >/dev/null; echo ${{PIPESTATUS[0]}}", command);
    EXPECT_EQ(RunIn(folder_, line), "141\n");
    EXPECT_EQ(RunIn(folder_, "trap '' PIPE; " + line),
              "tracelode: cannot write the standard output: Broken pipe\n1\n");
  }
}

TEST_F(MuchOutput, AFullDiskLeavesWhatWasThere) {
  folder_.Write("out/kept", "before");
  for (const char* format : {"folded", "firefox", "pprof", "svg", "jsonl", "tlode"}) {
    EXPECT_EQ(
        RunIn(folder_,
              fmt::format("(ulimit -f 1; tracelode export trace.etl --format {} -o out/kept); "
                          "echo $?; cat out/*",
                          format)),
        "tracelode: cannot write out/kept: File too large\n1\nbefore")
        << format;
  }
  EXPECT_THAT(RunIn(folder_, "tracelode export trace.etl --format svg -o /dev/full || true"),
              HasSubstr("No space left on device"));
  EXPECT_THAT(RunIn(folder_,
                    "head -c 70M /dev/zero | cat trace.etl - | gzip -1 > large.gz; "
                    "ulimit -f 1000; tracelode info large.gz || true"),
              HasSubstr("(TMPDIR names the folder): File too large"));
}

TEST_F(MuchOutput, AnInterruptedExportLeavesNoPart) {
  folder_.Write("out/kept", "before");
  // The trace is read from a pipe that nobody writes to, with the output open.
  EXPECT_EQ(RunIn(folder_,
                  "mkfifo stalled; tracelode export stalled --format jsonl -o out/kept & "
                  "exec 3>stalled; kill $!; wait $! 2>/dev/null; echo $?; cat out/*"),
            "143\nbefore");
}

}  // namespace
}  // namespace tracelode::test
