// pprof, speedscope and folded stacks.
#include "support/foreign_files.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

TEST(Pprof, EachSampleTypeIsAMetric) {
  const FileOf trace(PprofProfile());
  const std::string main = "unknown (-1);app!main";
  EXPECT_EQ(trace.Report()["metric"], "space");
  EXPECT_EQ(trace.Report()["unit"], "bytes");
  EXPECT_EQ(trace.Folded(), (Counts{{main, 50}, {main + ";app!f();app!g", 300}}));
  EXPECT_EQ(trace.Folded({"--metric", "objects", "--thread", "worker"}), (Counts{{main, 1}}));
  EXPECT_THAT(trace.Text("report", {"--to", "1s"}), HasSubstr("only sums"));
  EXPECT_EQ(trace.Problems({}), Counts());
  EXPECT_TRUE(IsRefused(FileOf(PprofProfile().substr(0, 100)).Try("info"), 1, "cut short"));
}

TEST(Speedscope, SampledAndEventedProfilesAreThreads) {
  const FileOf trace(kSpeedscopeFile);
  EXPECT_EQ(trace.Folded({"--thread", "first"}),
            (Counts{{"unknown (-1);main;f app.js:3:1", 1'500'000'000}}));
  EXPECT_EQ(trace.Folded({"--thread", "second"}),
            (Counts{{"unknown (-1);main", 1'000'000'000}, {"unknown (-1);main;g", 2'000'000'000}}));
}

TEST(Speedscope, WholeNumbersMayHaveAPoint) {
  const FileOf trace(R"({"shared": {"frames": [{"name": "a"}, {"name": "b"}]}, "profiles": [
    {"type": "sampled", "unit": "none", "samples": [[0.0, 1.0], [0.0]], "weights": [3.0, "x"]}]})");
  EXPECT_EQ(trace.Folded(), (Counts{{"unknown (-1);a;b", 3}}));
  EXPECT_EQ(trace.Problems()["malformed_records"], 1);
}

TEST(FoldedStacks, NamesKeepTheirTextAndGetTheirKinds) {
  const FileOf trace(kFoldedStacks);
  const Json report = trace.Report();
  EXPECT_EQ(report["total"], 19);
  EXPECT_EQ(FindBy(report["functions"], "name", "memcpy_[k]")["kind"], "kernel");
  EXPECT_EQ(FindBy(report["functions"], "name", "malloc")["module"], "libc.so.6");
  EXPECT_EQ(FindBy(report["functions"], "name", "café")["line"], 3);
  EXPECT_EQ(
      FindBy(report["functions"], "name", "std::vector<int, A>::operator!=(int const&)")["total"],
      12);
  EXPECT_EQ(trace.Problems({}), Counts());
}

TEST(FoldedStacks, OddLinesAreNeverLostSilently) {
  const FileOf trace("a;b 1.5\r\na;c\t2.5 \r\nno weight\r\n");
  EXPECT_EQ(trace.Report()["total"], 4);
  EXPECT_EQ(trace.Problems(), (Counts{{"malformed_records", 1}, {"rounded_weights", 2}}));
  EXPECT_TRUE(IsRefused(FileOf("a;b 1\ra;c 2\r").Try("report"), 1, "CR alone"));
  EXPECT_TRUE(IsRefused(FileOf("a;b 1 2\na;c 3 4\na 5 6\n").Try("report"), 1, "two weights"));
  EXPECT_TRUE(
      IsRefused(FileOf("Some notes; no more.\nPage 2\nThe end\n").Try("report"), 1, "is not"));
}

TEST(FoldedStacks, FramesOutsideATruncatedOneAreSaved) {
  const TempFolder folder;
  const std::string saved = folder.path() + "/saved.tlode";
  const FileOf trace("worker;[truncated];parse 3\n");
  ASSERT_EQ(trace.Try("export", {"--format", "tlode", "-o", saved}).status, 0);
  EXPECT_EQ(FindBy(Files({saved}).Report()["functions"], "name", "worker")["total"], 3);
}

TEST(FoldedStacks, TwoAreComparedAndOneBesideATraceIsNoRun) {
  const TempFolder folder;
  const Files pair(
      {folder.Write("a.txt", "main;f 1000\n"), folder.Write("b.txt", "main;f 3000\n")});
  EXPECT_EQ(pair.Try("diff", {"--fail-above", "100%"}).status, 3);
  folder.Write("run.cpuprofile", kCpuProfile);
  EXPECT_EQ(Files({folder.path(), folder.path()}).Try("diff").status, 0);
}

}  // namespace
}  // namespace tracelode::test
