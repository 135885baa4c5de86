#include <unistd.h>

#include "support/record/recorded.h"

// A recorded command must behave as it does alone.
namespace tracelode::test {
namespace {

using testing::HasSubstr;

TEST(RecordHarmlessly, NodesOutputIsItsOwnInAReadOnlyFolder) {
  Recorded trace;
  ASSERT_EQ(trace.Record({"--", "sh", "-c", "(cd /usr && node -p 42) > out"}), 0) << trace.Log();
  EXPECT_EQ(ReadFile(trace.PathOf("out")), "42\n");
}

TEST(RecordHarmlessly, NodeStartsWhereItMayNotReadOurScripts) {
  const std::string flag = "$(node --help | grep -o -m1 -e '--[a-z-]*permission')";
  for (const std::string& command :
       {"node " + flag + " -p 42", "NODE_OPTIONS=\"$NODE_OPTIONS " + flag + "\" node -p 42"}) {
    Recorded trace;
    ASSERT_EQ(trace.Record({"--heap", "--", "sh", "-c", command + " > out"}), 0) << trace.Log();
    EXPECT_EQ(ReadFile(trace.PathOf("out")), "42\n");
  }
}

TEST(RecordHarmlessly, NodeWithAnotherTmpOrPidNamespaceRuns) {
  Recorded trace;
  if (trace.Run({"unshare", "-rmpf", "--mount-proc", "true"}) != 0) GTEST_SKIP() << trace.Log();
  const std::string script =
      "performance.mark(\"a\"); performance.measure(\"m\", \"a\"); setTimeout(() => {}, 300)";
  ASSERT_EQ(trace.Record({"--", "unshare", "-rpf", "--mount-proc", "node", "-e", script}), 0)
      << trace.Log();
  EXPECT_EQ(CountUserTimings(trace.Info()), 2);
  // Node 18 also collects garbage as it starts.
  EXPECT_TRUE(IsNode18() || trace.Info({"--markers"})["markers"].size() == 2);

  // A program under /tmp would lose its own libraries with it.
  const bool may_hide_tmp = trace.Log().find("LD_PRELOAD='/tmp/") == std::string::npos;
  const std::string command = std::string("mount -t tmpfs none $TMPDIR && ") +
                              (may_hide_tmp ? "mount -t tmpfs none /tmp && cd /tmp && " : "") +
                              "node -e '" + script + "'";
  ASSERT_EQ(trace.Record({"--", "unshare", "-rm", "sh", "-c", command}), 0) << trace.Log();
  EXPECT_EQ(trace.Problems()["node_scripts_missing"], 1);
}

TEST(RecordHarmlessly, DaemonStopsDumpingWhenTheRecordingEnds) {
  Recorded trace;
  trace.Write("daemon.js", R"(
    const fs = require('fs');
    const hiddenFiles = () => fs.readdirSync('/proc/self/fd').filter((fd) => {
      try { return /(jit|perf)-.*deleted/.test(fs.readlinkSync(`/proc/self/fd/${fd}`)); } catch { return false; }
    }).length;
    const look = setInterval(() => {
      if (!fs.existsSync('go')) return;
      const before = hiddenFiles();
      for (let i = 0; i < 2000; i++) eval(`(function f${i}() {})`)();
      fs.writeFileSync('count', `${before} ${hiddenFiles()}`);
      clearInterval(look);
    }, 50);)");
  ASSERT_EQ(trace.Record({"--", "sh", "-c", "timeout 60 node daemon.js & sleep 1"}), 0)
      << trace.Log();
  trace.Shell("sleep 0.3; touch go");
  ASSERT_TRUE(
      Eventually([&] { return trace.Has("count") && !ReadFile(trace.PathOf("count")).empty(); }));
  EXPECT_EQ(ReadFile(trace.PathOf("count")), "2 0");
}

TEST(RecordHarmlessly, SnapshotBuilderLeavesNoLitter) {
  Recorded trace;
  trace.Write("a.js", "");
  ASSERT_EQ(trace.Record({"--", "node", "--build-snapshot", "a.js"}), 0) << trace.Log();
  EXPECT_EQ(trace.Listing(), (Words{"a.js", "snapshot.blob"}));
}

TEST(RecordHarmlessly, ProgramNamedLikeABrowserGetsNoArguments) {
  Recorded trace;
  for (const std::string name : {"firefox-report", "google-chrome-cleaner"}) {
    trace.Write(name, "#!/bin/sh\necho \"[$*]\"");
    trace.Shell("chmod +x " + name);
    ASSERT_EQ(trace.Record({"--", "./" + name}), 0);
    EXPECT_THAT(trace.Log(), HasSubstr("[]\n"));
  }
}

}  // namespace
}  // namespace tracelode::test
