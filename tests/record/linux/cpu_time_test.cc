#include <unistd.h>

#include <csignal>
#include <list>
#include <thread>

#include "support/record/recorded.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// For what only a user without privileges lacks.
class RecordUnprivileged : public testing::Test {
 protected:
  void SetUp() override {
    if (!AreUsersUnprivileged()) GTEST_SKIP() << "any user may sample the kernel";
  }
};

Words Measured(Words command, Words options = {}) {
  options.insert(options.end(), {"--", "./time_users", "measure"});
  options.insert(options.end(), command.begin(), command.end());
  return options;
}

// What getrusage() said, within 5%.
auto IsTrueTime(const Recorded& trace) {
  const int64_t nanoseconds = std::stoll(ReadFile(trace.PathOf("truth"))) * 1000;
  return IsWithin(nanoseconds / 20, nanoseconds);
}

int64_t CpuTimeOf(const Files& trace) {
  return trace.Report()["total_time_ns"];
}

class RecordCpuTime : public testing::TestWithParam<std::string> {};

TEST_P(RecordCpuTime, AddsUpForAnyUser) {
  for (const RunAs user : {RunAs::kOrdinaryUser, RunAs::kThisUser}) {
    Recorded trace({"time_users"});
    ASSERT_EQ(trace.Record(Measured({"./time_users", GetParam()}), user), 0) << trace.Log();
    EXPECT_THAT(CpuTimeOf(trace), IsTrueTime(trace));
    EXPECT_EQ(trace.Report()["unit"], "samples");
  }
}

INSTANTIATE_TEST_SUITE_P(Record, RecordCpuTime, testing::Values("faults", "threads", "ping-pong"));

TEST_F(RecordUnprivileged, SystemCallsCountUnderTheirCallers) {
  Recorded trace({"time_users"});
  ASSERT_EQ(trace.Record(Measured({"./time_users", "reads", "0.25"}, {"--no-waits"})), 0)
      << trace.Log();
  EXPECT_THAT(CpuTimeOf(trace), IsTrueTime(trace));
  const Counts stacks = trace.Folded();
  EXPECT_THAT(WeightOf(stacks, {"^>_start", "main>LongReads", "[kernel: read]"}),
              IsWithin(25, 250));
  EXPECT_THAT(WeightOf(stacks, {"main>ShortReads"}), IsWithin(50, 250));
  EXPECT_THAT(WeightOf(stacks, {"main>BufferedReads"}), IsWithin(50, 250));
  EXPECT_THAT(WeightOf(stacks, {"Compute"}), IsWithin(15, 100));
  EXPECT_EQ(WeightOf(stacks, {"Compute", "[kernel: read]"}), 0);
  EXPECT_THAT(trace.Text("export", {"--format", "folded", "-o", "-"}),
              testing::Not(HasSubstr("libtracelode_calls.so!read;libc")));
  EXPECT_EQ(trace.Info()["waits"], 0);
  EXPECT_THAT(trace.Problems(), IsEmpty());
}

TEST_F(RecordUnprivileged, NodesSynchronousReadsComeFirst) {
  Recorded trace;
  trace.Write("sync.js", R"js(
    const fs = require('fs');
    fs.writeFileSync('big.bin', Buffer.alloc(8e6, 1));
    function readConfigSync() { return fs.readFileSync('big.bin').length; }
    function render() { let sum = 0; for (let i = 0; i < 3e5; i++) sum += i % 3; return sum; }
    let spent = 0;
    (function request(left) {
      const start = performance.now();
      readConfigSync();
      spent += performance.now() - start;
      render();
      if (left > 0) setTimeout(request, 2, left - 1);
      else fs.writeFileSync('clock', String(Math.round(spent * 1e6)));
    })(120);)js");
  ASSERT_EQ(trace.Record({"--", "node", "sync.js"}), 0) << trace.Log();
  const int64_t clock = std::stoll(ReadFile(trace.PathOf("clock")));
  const Counts wall = trace.Folded({"--metric", "wall"});
  EXPECT_THAT(WeightOf(wall, {"readConfigSync"}), IsWithin(clock / 5, clock));
  EXPECT_GT(WeightOf(trace.Folded(), {"readConfigSync"}), WeightOf(trace.Folded(), {"render"}));
  EXPECT_LT(WeightOf(trace.Folded({"--state", "blocked"}), {"render"}), 5'000'000);
}

TEST_F(RecordUnprivileged, WhatHasNoProbeIsKernelTimeOfItsThread) {
  for (const Words& command :
       {Words{"./static_time_users", "reads", "0.1"}, Words{"./time_users", "sandbox"}}) {
    Recorded trace({"time_users", "static_time_users"});
    ASSERT_EQ(trace.Record(Measured(command)), 0) << trace.Log();
    EXPECT_THAT(CpuTimeOf(trace), IsTrueTime(trace));
    const Counts stacks = trace.Folded();
    EXPECT_GT(WeightOf(stacks, {"^>[kernel]>$"}), Sum(stacks) * 6 / 10) << command[1];
    EXPECT_THAT(trace.Text("report"), HasSubstr("[kernel] is time in the kernel"));
  }
}

TEST_F(RecordUnprivileged, AnAttachedProcessHasItsKernelTime) {
  Recorded trace({"time_users"});
  const BackgroundProgram reader({"./time_users", "reads", "20"}, trace.PathOf(""),
                                 trace.PathOf("reader.log"), RunAs::kOrdinaryUser);
  usleep(300'000);
  ASSERT_EQ(trace.Record({"--pid", std::to_string(reader.pid()), "--duration", "500ms"}), 0)
      << trace.Log();
  const int64_t waited = trace.Report({"--open-waits"})["total"];
  EXPECT_THAT(WeightOf(trace.Folded(), {"^>[kernel]>$"}) + waited / 1'000'000, IsWithin(50, 500));
}

TEST_F(RecordUnprivileged, ShortProcessesHaveTheirTimeUnderTheirNames) {
  Recorded trace({"time_users"});
  ASSERT_EQ(trace.Record(Measured({"./time_users", "processes", "800"})), 0) << trace.Log();
  EXPECT_THAT(CpuTimeOf(trace), IsTrueTime(trace));
  // Each computes for 0.4 ms, which is not the kernel's time.
  const Counts jobs = trace.Folded({"--thread", "job"});
  EXPECT_GT(WeightOf(jobs, {"[not sampled]"}) + WeightOf(jobs, {"ShortJob"}), 280);
  EXPECT_THAT(ProblemMessage(trace.Info(), "unsampled_cpu_time"), HasSubstr("as root"));
}

TEST(RecordShortProcesses, HaveStacksForRoot) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  Recorded trace({"time_users"});
  ASSERT_EQ(trace.Record(Measured({"./time_users", "processes", "1500"}), RunAs::kThisUser), 0)
      << trace.Log();
  EXPECT_THAT(CpuTimeOf(trace), IsTrueTime(trace));
  EXPECT_THAT(WeightOf(trace.Folded(), {"^>_start", "RunShortProcesses>ShortJob"}),
              IsWithin(150, 630));
  EXPECT_EQ(trace.Rows("SELECT DISTINCT name FROM processes"), Json::parse(R"([["time_users"]])"));
}

// Behind other work, each process starts at a tick of the scheduler.
TEST(LongRecordShortProcesses, AreSampledEvenlyOnABusyMachine) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  const TempFolder folder;
  std::list<BackgroundProgram> others;
  for (unsigned cpu = 0; cpu < std::thread::hardware_concurrency(); ++cpu) {
    others.emplace_back(
        Words{"taskset", "-c", std::to_string(cpu), "sh", "-c", "while :; do :; done"},
        folder.path(), folder.PathOf("log"), RunAs::kThisUser);
  }
  Recorded command({"time_users"});
  Recorded all;
  all.StartRecording({"--all"}, RunAs::kThisUser);
  ASSERT_TRUE(all.EventuallyHas([](const Json& info) { return info["samples"] > 0; }));
  ASSERT_EQ(command.Record({"--", "./time_users", "processes", "1500"}, RunAs::kThisUser), 0);
  ASSERT_EQ(all.Interrupt(), 0) << all.Log();
  for (const Recorded* trace : {&command, &all})
    EXPECT_THAT(WeightOf(trace->Folded(), {"RunShortProcesses>ShortJob"}), IsWithin(150, 630));
}

TEST(RecordLostSamples, StayInTheTotal) {
  Recorded trace({"time_users"});
  BackgroundProgram& recorder = trace.StartRecording(Measured({"./time_users", "compute", "0.8"}));
  ASSERT_TRUE(Eventually([&] { return trace.Log().find("added") != std::string::npos; }));
  usleep(50'000);
  // It stays stopped to the end, so that no later record can tell of the loss.
  kill(recorder.pid(), SIGSTOP);
  Eventually([&] { return trace.Has("truth"); });
  kill(recorder.pid(), SIGCONT);
  ASSERT_EQ(recorder.Wait(), 0) << trace.Log();
  const int64_t lost = trace.Problems()["lost_samples"];
  EXPECT_GT(lost, 200);
  EXPECT_THAT(CpuTimeOf(trace), IsTrueTime(trace));
  EXPECT_THAT(WeightOf(trace.Folded(), {"[not sampled]"}), IsWithin(40, lost));
}

TEST(RecordProblems, NoneStandsOnAPlainRecording) {
  Recorded trace({"phases.js"});
  ASSERT_EQ(trace.Record({"--", "node", "phases.js"}), 0) << trace.Log();
  EXPECT_THAT(trace.Text("info"), HasSubstr("No problems found."));
}

TEST(RecordProblems, OneStandsIfNoSampleWasTaken) {
  Recorded trace({"time_users"});
  ASSERT_EQ(trace.Record({"--rate", "2", "--", "./time_users", "compute", "0.1"}), 0);
  EXPECT_EQ(trace.Problems()["unsampled_cpu_time"], 1);
}

TEST(RecordCallProbe, LeavesResultsAsTheyAre) {
  Recorded trace({"time_users"});
  ASSERT_EQ(trace.Record({"--", "sh", "-c", "./time_users check > out 2>&1"}), 0) << trace.Log();
  EXPECT_EQ(ReadFile(trace.PathOf("out")), "ok 1 2.5 3 4 5 6 7.5\n");
}

TEST(RecordCallProbe, LetsASanitizedProgramStart) {
  Recorded trace;
  trace.Shell("echo 'int main() {}' | g++ -fsanitize=address -x c++ - -o checked");
  EXPECT_EQ(trace.Record({"--", "env", "ASAN_OPTIONS=detect_leaks=0", "./checked"}), 0)
      << trace.Log();
}

TEST(RecordCallProbe, IsNotMissedInsideAnotherRoot) {
  Recorded trace;
  trace.Shell(
      "mkdir jail && for file in /bin/true $(ldd /bin/true | grep -o '/[^ ]*'); do "
      "cp --parents $file jail; done");
  const Words command = {"sh", "-c", "unshare -r /usr/sbin/chroot jail /bin/true > out 2>&1"};
  if (trace.Run(command) != 0) GTEST_SKIP() << "needs user namespaces";
  ASSERT_EQ(trace.Record({"--", command[0], command[1], command[2]}), 0) << trace.Log();
  EXPECT_EQ(ReadFile(trace.PathOf("out")), "");
}

}  // namespace
}  // namespace tracelode::test
