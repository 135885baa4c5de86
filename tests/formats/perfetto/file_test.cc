#include "base/io/protobuf.h"
#include "support/foreign_files.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

TEST(PerfettoFile, TrackEventsAreSlicesAndCounters) {
  const FileOf trace(PerfettoTrace(/*has_samples=*/false));
  EXPECT_EQ(trace.Folded({"--thread", "Worker"}),
            (Counts{{"chrome (7);RunTask", 3'000'000}, {"chrome (7);RunTask;Layout", 2'000'000}}));
  EXPECT_EQ(trace.Rows("SELECT name, text FROM marker_fields"),
            Json::parse(R"([["source", "timer"]])"));
  EXPECT_EQ(trace.Rows("SELECT DISTINCT name, value FROM counters"),
            Json::parse(R"([["queue", 4]])"));
  EXPECT_EQ(trace.Problems(), Counts());
}

TEST(PerfettoFile, StackSamplesInZstdPackets) {
  const TempFolder folder;
  folder.Write("plain", PerfettoTrace(/*has_samples=*/true));
  const FileOf trace(
      MessageWriter().Add(1, MessageWriter().Add(133, folder.Shell("zstd -c plain"))).bytes());
  EXPECT_EQ(trace.Folded(),
            (Counts{{"chrome (7);app!spin()", 1}, {"chrome (7);Layout;app!spin()", 1}}));
  EXPECT_EQ(trace.Report()["total_time_ns"], 20'000'000);
}

TEST(PerfettoFile, FramesOutsideAnUnwindingErrorSurviveSaving) {
  using Part = MessageWriter;
  Part interned;
  interned.Add(5, Part().Add(1, 2).Add(2, "ERROR unwind_info")).Add(6, Part().Add(1, 2).Add(2, 2));
  interned.Add(7, Part().Add(1, 2).Add(2, 1).Add(2, 2).Add(2, 1));
  Part packet;
  packet.Add(8, 1'009'000'000).Add(10, 2).Add(12, interned);
  packet.Add(66, Part().Add(2, 7).Add(3, 8).Add(4, 2));
  const FileOf trace(PerfettoTrace(/*has_samples=*/true) + Part().Add(1, packet).bytes());
  const FileOf saved(trace.Saved());
  EXPECT_EQ(saved.Folded()["chrome (7);app!spin();[truncated];app!spin()"], 1);
}

TEST(PerfettoFile, SaysWhichPacketsItDoesNotRead) {
  const std::string ftrace =
      MessageWriter().Add(1, MessageWriter().Add(10, 3).Add(1, MessageWriter().Add(1, 0))).bytes();
  EXPECT_TRUE(IsRefused(FileOf(ftrace).Try("report"), 1, "does not read: ftrace events"));
  EXPECT_EQ(FileOf(PerfettoTrace(/*has_samples=*/true) + ftrace).Problems(),
            (Counts{{"unread_data", 1}}));
}

}  // namespace
}  // namespace tracelode::test
