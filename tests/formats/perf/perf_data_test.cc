#include "support/harness.h"
#include "support/record/known_phases.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

// A recording by the real perf.
class PerfData : public Recorded {
 public:
  PerfData(const Words& files, const std::string& arguments) : Recorded(files) {
    const std::string command =
        "perf record -q -N -F 1000 -e cpu-clock:u --user-callchains " + arguments;
    EXPECT_EQ(Run({"sh", "-c", command}), 0) << Log();
  }

  Files data() const { return Files({PathOf("perf.data")}); }
  int64_t SamplesByPerf() const {
    return std::stoll(Shell("perf script -f -G -F event | grep -c cpu-clock"));
  }
};

TEST(RecordByPerf, StackCopiesAreUnwound) {
  const PerfData perf({"with_tables"}, "--call-graph dwarf,16384 -m 256 ./with_tables chains");
  const Counts stacks = perf.data().Folded();
  EXPECT_EQ(Sum(stacks), perf.SamplesByPerf());
  EXPECT_GT(WeightOf(stacks, {"^>_start", "main>ThroughLibrary", "Compare>Hot"}), 100);
  EXPECT_GT(WeightOf(stacks, {"^>[truncated]>WithLargeFrame>Hot"}), 100);
  EXPECT_EQ(perf.data().Info()["format"], "perf");

  std::string foreign = ReadFile(perf.data().path());
  foreign.replace(foreign.rfind(std::string("x86_64\0\0", 8)), 7, "aarch64");
  EXPECT_EQ(WeightOf(FileOf(foreign).Folded(), {"main"}), 0);

  // Another build at its path must name nothing, and the right one is found by its id.
  perf.Shell("mkdir moved && mv with_tables moved && cp " TRACELODE_RECORDED_PROGRAMS
             "/with_both with_tables");
  EXPECT_EQ(WeightOf(perf.data().Folded(), {"Hot"}), 0);
  EXPECT_THAT(ProblemMessage(perf.data().Info(), "missing_binaries"), HasSubstr("with_tables"));
  EXPECT_EQ(perf.data().Folded({"--symbols", perf.PathOf("moved")}), stacks);
}

TEST(RecordByPerf, ChainsWithSwitchesAndOtherEvents) {
  const PerfData perf({"with_both"}, "-g --switch-events -e page-faults:u ./with_both waits");
  const Files data = perf.data();
  EXPECT_EQ(Sum(data.Folded()), perf.SamplesByPerf());
  EXPECT_GT(WeightOf(data.Folded(), {"main>Nap>Hot"}), 50);
  EXPECT_GT(data.Report({"--state", "blocked"})["total"], 1'300'000'000);
  EXPECT_GT(Sum(data.Folded({"--metric", "page-faults:u"})), 0);

  const std::string bytes = ReadFile(data.path());
  const FileOf cut(bytes.substr(0, bytes.size() / 2));
  EXPECT_EQ(cut.Problems()["truncated_file"], 1);
  EXPECT_GT(cut.Info()["samples"], 0);
}

TEST(RecordByPerf, CompressedFilesAndFoldersOfThreads) {
  for (const std::string flags : {"-z", "--threads", "--threads -z"}) {
    const PerfData perf({"with_both"}, "-g " + flags + " ./with_both chains");
    const Counts stacks = perf.data().Folded();
    EXPECT_EQ(Sum(stacks), perf.SamplesByPerf()) << flags;
    EXPECT_GT(WeightOf(stacks, {"main", "Hot"}), 50) << flags;
    EXPECT_FALSE(perf.data().Problems().contains("truncated_file")) << flags;
    if (flags != "--threads") continue;
    perf.Shell("zip -qr all.zip perf.data && cp perf.data/data alone");
    EXPECT_EQ(Files({perf.PathOf("all.zip")}).Info()["samples"], Sum(stacks));
    EXPECT_EQ(Files({perf.PathOf("perf.data/data"), perf.PathOf("perf.data/data.0")}).Folded(),
              stacks);
    EXPECT_TRUE(IsRefused(Files({perf.PathOf("alone")}).Try("report"), 1, "--threads"));
  }
}

TEST(RecordByPerf, AKernelWithoutBuildIdOrKaslrIsNamedOnlyInAFileOfThisBoot) {
  const Recorded folder;
  if (folder.Shell("grep ' _text$' /proc/kallsyms") != "ffffffff81000000 T _text\n")
    GTEST_SKIP() << "this kernel has KASLR, or hides its addresses";
  folder.Shell("perf record -q -z -g -o perf.data dd if=/dev/zero of=/dev/null count=300k 2>&1");
  const Files data({folder.PathOf("perf.data")});
  EXPECT_GT(WeightOf(data.Folded(), {"do_syscall_64"}), 0);
  folder.Shell("touch -d 2001-01-01 perf.data");
  EXPECT_EQ(WeightOf(data.Folded(), {"do_syscall_64"}), 0);
}

TEST(RecordByPerf, AnyEventIsAMetricByItsName) {
  const Recorded folder({"with_both"});
  folder.Shell("perf record -q -N -g -e page-faults:u -c 100 -o perf.data ./with_both faults");
  const Files data({folder.PathOf("perf.data")});
  const Json report = data.Report();
  EXPECT_EQ(report["metric"], "page-faults:u");
  EXPECT_EQ(report["total"],
            std::stoll(folder.Shell(
                "perf report -f -i perf.data --stdio | sed -n 's/.*Event count (approx.): //p'")));
  EXPECT_THAT(WeightOf(data.Folded(), {"main>TouchMany>Touch"}), IsWithin(400, 30'000));
  EXPECT_EQ(FileOf(data.Saved()).Folded(), data.Folded());
  EXPECT_THAT(data.Text("report", {"--metric", "cpu"}), HasSubstr("try --metric page-faults:u"));
  EXPECT_TRUE(
      IsRefused(data.Try("report", {"--metric", "page-faults"}), 2, "faults, page-faults:u"));
}

TEST(RecordByPerf, MembersOfASamplingGroupAreMetricsToo) {
  const Recorded folder({"with_both"});
  folder.Shell(
      "perf record -q -N -g -e '{page-faults:u,minor-faults:u,major-faults:u}:S' -c 100 -o "
      "perf.data ./with_both faults");
  const Json totals = Files({folder.PathOf("perf.data")}).Info()["stack_events"];
  ASSERT_EQ(totals.size(), 3U);
  EXPECT_THAT(totals[1]["name"].get<std::string>(), testing::StartsWith("minor-faults"));
  EXPECT_THAT(totals[1]["total"].get<int64_t>(), IsWithin(400, 40'000));
}

TEST(RecordByPerf, AChainThatEndsInsideALibraryIsTruncated) {
  const PerfData perf({"with_both"}, "-g ./with_both chains");
  const Counts stacks = perf.data().Folded();
  EXPECT_GT(WeightOf(stacks, {"Compare>Hot"}), 100);
  EXPECT_EQ(
      WeightOf(stacks, {"[truncated]", "Compare>Hot"}) + WeightOf(stacks, {"main", "Compare>Hot"}),
      WeightOf(stacks, {"Compare>Hot"}));
  EXPECT_GT(WeightOf(stacks, {"[truncated]>Recurse"}), 100);
  EXPECT_EQ(WeightOf(stacks, {"[truncated]", "WithLargeFrame>Hot"}), 0);
}

TEST(RecordByPerf, ThroughAPipeAndWithoutStacks) {
  const PerfData perf({"with_both"}, "-o - ./with_both recurse 1 > perf.data");
  EXPECT_GT(WeightOf(perf.data().Folded(), {"^>Hot>$"}), 100);
  EXPECT_EQ(perf.data().Problems()["samples_without_stack"], perf.data().Info()["samples"]);
}

TEST(RecordByPerf, NodeWithItsJitdump) {
  const PerfData perf({"phases.js"},
                      "-k mono -g node --perf-prof --interpreted-frames-native-stack phases.js 10");
  const Counts stacks = perf.data().Folded();
  ExpectKnownCallChains(stacks);

  perf.Shell("mkdir away && mv jit-*.dump away && zip -qj all.zip perf.data away/*");
  EXPECT_EQ(perf.data().Problems()["missing_runtime_files"], 1);
  EXPECT_EQ(Files({perf.PathOf("all.zip")}).Folded(), stacks);
  const std::string dump = perf.PathOf(perf.Shell("printf %s away/*"));
  EXPECT_EQ(Files({dump, perf.PathOf("perf.data")}).Folded(), stacks);
  EXPECT_TRUE(IsRefused(Tracelode({"report", dump}), 1, "name its perf.data file too"));
}

TEST(RecordByPerf, ReusedAddressIsNamedOnlyWithACommonClock) {
  const PerfData timed({"with_both"}, "-k mono -g ./with_both jitdump");
  EXPECT_THAT(WeightOf(timed.data().Folded(), {"first>Hot"}), IsWithin(100, 400));
  EXPECT_THAT(WeightOf(timed.data().Folded(), {"second>Hot"}), IsWithin(100, 400));

  const PerfData untimed({"with_both"}, "-g ./with_both jitdump");
  EXPECT_EQ(
      WeightOf(untimed.data().Folded(), {"first"}) + WeightOf(untimed.data().Folded(), {"second"}),
      0);
  EXPECT_THAT(untimed.data().Problems()["ambiguous_jit_names"], IsWithin(200, 800));
  EXPECT_EQ(untimed.data().Problems()["runtime_clock_mismatch"], 1);
}

TEST(RecordByPerf, RebuiltProgramLendsNoNamesAndACopyDoes) {
  const Recorded folder;
  folder.Write("a.c",
               "int NAME(void) { for (volatile int i = 0; i < 1e8; ++i); return 0; }\nint main() { "
               "return NAME(); }");
  folder.Shell(
      "mkdir kept && gcc -Wl,--build-id=none -DNAME=Before a.c -o app && cp app kept && "
      "perf record -q -N -e cpu-clock:u -o plain.data ./app && "
      "gcc -Wl,--build-id=none -DNAME=Later_ a.c -o new && cp new app");
  const Files plain({folder.PathOf("plain.data")});
  EXPECT_EQ(WeightOf(plain.Folded(), {"Later_"}), 0);
  EXPECT_GT(WeightOf(plain.Folded({"--symbols", folder.PathOf("kept/app")}), {"Before"}), 50);

  folder.Shell(
      "gcc -DNAME=Before a.c -o app && HOME=$PWD perf record -q -e cpu-clock:u -o cached.data "
      "./app && "
      "gcc -O1 -DNAME=Later_ a.c -o app");
  const Variable home("HOME", folder.PathOf(""));
  EXPECT_GT(WeightOf(Files({folder.PathOf("cached.data")}).Folded(), {"Before"}), 50);
}

TEST(RecordByPerf, InjectedCodeIsJavaScript) {
  const Recorded folder;
  folder.Write("a.js", "(function spin() { for (let i = 0, s = 0; i < 4e8; i++) s ^= i; })()");
  folder.Shell(
      "export HOME=$PWD && perf record -q -N -k mono -e cpu-clock:u -o a.data node --perf-prof "
      "a.js && "
      "perf inject --jit -i a.data -o j.data && rm jit-*.dump");
  const Files injected({folder.PathOf("j.data")});
  EXPECT_EQ(FindBy(injected.Report()["functions"], "name", "spin")["kind"], "js");
  EXPECT_FALSE(injected.Problems().contains("v8_flag_missing"));
}

}  // namespace
}  // namespace tracelode::test
