#include "support/etl/call_scenario.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

constexpr const char* kCallsFolded =
    "app.exe (100);main 1\n"
    "app.exe (100);main;a;a 2\n"
    "app.exe (100);main;a;leaf x.js:1:2 4\n"
    "app.exe (100);main;b;leaf x.js:1:2 3\n";

Outcome ExportTo(const Files& trace, const std::string& path, const std::string& process = "app") {
  return trace.Try("export", {"--format", "folded", "-o", path, "--process", process});
}

TEST(Folded, OneSortedLineForEachStackAcrossThreads) {
  EXPECT_EQ(ExportTo(Scenario(CallScenario()), "-").out, kCallsFolded);
}

TEST(Folded, NamesCannotBreakALineOrAFrame) {
  const Scenario trace(
      WithApp("0s js.load pid=100 start=0x1000 name=a;b\rc\n"
              "0s js.load pid=100 start=0x2000 name='a:b c'\n"
              "1ms sample tid=1 stack=0x1010\n2ms sample tid=1 stack=0x2010"));
  EXPECT_EQ(ExportTo(trace, "-").out, "app.exe (100);a:b c 2\n");
}

TEST(Folded, FileIsReplacedOnlyBySuccessAndStaysPrivate) {
  const Scenario trace(CallScenario());
  const TempFolder folder;
  const std::string path = folder.Write("out.txt", "earlier");
  folder.Shell("chmod 600 out.txt && ln -s out.txt link");

  EXPECT_EQ(ExportTo(trace, path, "absent").status, 1);
  EXPECT_EQ(ReadFile(path), "earlier");
  EXPECT_EQ(ExportTo(trace, folder.PathOf("link")).status, 0);
  EXPECT_EQ(ReadFile(path), kCallsFolded);
  EXPECT_EQ(folder.Shell("stat -c '%n %a' *"), "link 777\nout.txt 600\n");
}

TEST(Folded, UnwritableOutputIsAnError) {
  const Scenario trace(CallScenario());
  const TempFolder folder;
  EXPECT_TRUE(IsRefused(ExportTo(trace, folder.PathOf("absent/out")), 1, "cannot write"));
  EXPECT_TRUE(IsRefused(ExportTo(trace, folder.path()), 1, "cannot write"));
  EXPECT_TRUE(IsRefused(ExportTo(trace, "/dev/full"), 1, "No space left"));
  EXPECT_TRUE(IsRefused(ExportTo(trace, trace.path()), 2, "is being read"));
}

}  // namespace
}  // namespace tracelode::test
