// Each recording lacks something, and must say so.

#include <unistd.h>

#include <csignal>

#include "support/record/recorded.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

TEST(RecordProblems, ProgramCopiedWithoutItsLibraries) {
  if (!AreUsersUnprivileged()) GTEST_SKIP() << "the kernel gives those stacks";
  Recorded trace;
  trace.Shell("cp '" TRACELODE_PROGRAM "' alone");
  ASSERT_EQ(trace.Run({"./alone", "record", "--", "true"}), 0) << trace.Log();
  EXPECT_EQ(trace.Problems()["call_probe_missing"], 1);
}

TEST(RecordProblems, CallsWhileTheRecorderIsStopped) {
  if (!AreUsersUnprivileged()) GTEST_SKIP() << "the kernel gives those stacks";
  Recorded trace;
  trace.Write("read.sh", R"(
    touch started
    until [ -e go ]; do sleep 0.01; done
    (ulimit -t $(($(nproc) / 2 + 1)); exec dd if=/dev/zero of=/dev/null bs=1M)
    touch done)");
  BackgroundProgram& recorder = trace.StartRecording({"--rate", "10000", "--", "sh", "read.sh"});
  ASSERT_TRUE(Eventually([&] { return trace.Has("started"); }));
  kill(recorder.pid(), SIGSTOP);
  trace.Write("go", "");
  Eventually([&] { return trace.Has("done"); });
  kill(recorder.pid(), SIGCONT);
  ASSERT_EQ(recorder.Wait(), 0) << trace.Log();
  EXPECT_GE(trace.Problems()["lost_call_stacks"], 1);
}

TEST(RecordProblems, SetuidProgram) {
  Recorded trace;
  if (geteuid() != 0) GTEST_SKIP() << "needs root, to make one";
  trace.Shell(
      "cp /bin/sleep nap && chown root nap && chmod u+s nap && cp /usr/bin/id who && chmod u+s "
      "who");
  if (trace.Run({"./who", "-u"}) != 0 || trace.Log() != "0\n")
    GTEST_SKIP() << "setuid has no effect here";
  ASSERT_EQ(trace.Record({"--runtime", "none", "--", "sh", "-c", "./nap 1; true"}), 0)
      << trace.Log();
  EXPECT_EQ(trace.Problems()["unfollowed_processes"], 1);
}

TEST(RecordProblems, ProcessThatHidesItsMappings) {
  Recorded trace;
  // prctl(PR_SET_DUMPABLE, 0)
  ASSERT_EQ(trace.Record({"--vm", "--", "perl", "-e", "syscall(157, 4, 0); sleep 2"}), 0)
      << trace.Log();
  EXPECT_EQ(trace.Problems()["vm_maps_unread"], 1);
}

// A program that does nothing stands in for the browsers.
TEST(RecordProblems, BrowsersThatReportNothing) {
  Recorded trace;
  ASSERT_EQ(trace.Record({"--runtime", "firefox", "--gecko", "--", "true"}), 0) << trace.Log();
  EXPECT_EQ(trace.Problems()["gecko_profile_missing"], 1);
  ASSERT_EQ(trace.Record({"--runtime", "electron", "--heap", "--", "true"}), 0) << trace.Log();
  EXPECT_THAT(ProblemMessage(trace.Info(), "heap_profiler_missing"),
              testing::HasSubstr("malloc, js"));
}

}  // namespace
}  // namespace tracelode::test
