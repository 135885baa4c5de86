#include <csignal>

#include "support/record/recorded.h"

// What a recording does to the file at its output's path.
namespace tracelode::test {
namespace {

using testing::HasSubstr;

TEST(RecordOutput, FileThatIsNoTraceIsNotReplaced) {
  Recorded trace;
  ASSERT_EQ(trace.Run({"sh", "-c", "echo 'touch ran' > app.sh"}), 0);
  EXPECT_EQ(trace.Record({"-o", "app.sh", "--", "sh", "app.sh"}), 1);
  EXPECT_THAT(trace.Log(), HasSubstr("app.sh is not a .tlode file"));
  EXPECT_EQ(ReadFile(trace.PathOf("app.sh")), "touch ran\n");
  EXPECT_FALSE(trace.Has("ran"));
}

TEST(RecordOutput, EarlierTraceIsKept) {
  Recorded trace;
  ASSERT_EQ(trace.Record({"--", "true"}), 0);
  const std::string first = ReadFile(trace.path());
  EXPECT_EQ(trace.Record({"--", "sh", "-c", "no-such-program"}), 127);
  EXPECT_THAT(trace.Log(), HasSubstr("still holds the earlier recording"));
  EXPECT_TRUE(ReadFile(trace.path()) == first);

  EXPECT_EQ(trace.Record({"--", "false"}), 1);
  EXPECT_TRUE(ReadFile(trace.path() + ".old") == first);
  EXPECT_EQ(trace.Shell("stat -c %a trace.tlode"), "600\n");
}

TEST(RecordOutput, KeepLastLeavesADraftAfterAKill) {
  Recorded trace;
  BackgroundProgram& recorder = trace.StartRecording(
      {"--keep-last", "5s", "--", "timeout", "10", "sh", "-c", "while [ ! -e stop ]; do :; done"});
  EXPECT_TRUE(trace.EventuallyHas([](const Json& info) { return info["samples"] > 100; }));
  kill(recorder.pid(), SIGKILL);
  recorder.Wait();
  trace.Write("stop", "");
  EXPECT_GT(trace.Info()["samples"], 100);
}

}  // namespace
}  // namespace tracelode::test
