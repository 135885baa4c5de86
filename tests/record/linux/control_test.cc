#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <csignal>

#include "support/record/recorded.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Words kUntilTold = {"--", "./with_tables", "until-told"};

bool HasSamples(const Json& info) {
  return info["samples"] >= 300;
}

void ExpectThatTargetRunsOn(const Recorded& trace) {
  trace.Write("stop", "");
  EXPECT_TRUE(Eventually([&] { return trace.Has("finished"); }));
}

TEST(RecordCommand, PassesOnStatusAndOutput) {
  Recorded trace;
  EXPECT_EQ(trace.Record({"--", "sh", "-c", "echo \"[$0]\"; exit 7", "--rate"}), 7);
  EXPECT_THAT(trace.Log(), HasSubstr("[--rate]"));
  EXPECT_EQ(trace.Info()["processes"][0]["name"], "sh");
  EXPECT_EQ(trace.Info()["original_format"], "linux");
  EXPECT_THAT(trace.Listing(), testing::IsEmpty());
}

TEST(RecordCommand, ThatCannotRunLeavesTheEarlierFile) {
  Recorded trace;
  trace.Write("data.txt", "not a program");
  EXPECT_EQ(trace.Record({"--", "./data.txt"}), 1);
  EXPECT_THAT(trace.Log(), HasSubstr("cannot run ./data.txt: Permission denied"));
  EXPECT_FALSE(trace.Has("trace.tlode"));

  ASSERT_EQ(trace.Record({"--", "true"}), 0);
  const std::string earlier = ReadFile(trace.path());
  EXPECT_EQ(trace.Record({"--", "no-such-program"}), 1);
  EXPECT_EQ(trace.Record({"--", "./data.txt"}), 1);
  EXPECT_TRUE(ReadFile(trace.path()) == earlier);

  EXPECT_EQ(trace.Record({"-o", "missing/trace.tlode", "--", "touch", "ran"}), 1);
  EXPECT_THAT(trace.Listing(), ElementsAre("data.txt"));
}

TEST(RecordCommand, RateSetsThePeriod) {
  Recorded trace({"with_tables"});
  ASSERT_EQ(trace.Record({"--rate", "10000", "--no-waits", "--", "./with_tables", "recurse", "1"}),
            0);
  const Json hot = FindBy(trace.Report()["functions"], "name", "Hot");
  EXPECT_EQ(hot["total_time_ns"], hot["total"].get<int64_t>() * 100'000);
  EXPECT_THAT(hot["total"].get<int64_t>() + trace.Problems()["lost_samples"], IsWithin(700, 2000));
  EXPECT_EQ(trace.Info()["waits"], 0);
}

TEST(RecordEnding, CtrlCLeavesAWholeFileAndNoProcess) {
  Recorded trace({"with_tables"});
  trace.StartRecording(kUntilTold);
  ASSERT_TRUE(trace.EventuallyHas(HasSamples));
  EXPECT_THAT(trace.Shell(TRACELODE_PROGRAM " record -- true 2>&1 || true"),
              HasSubstr("another recording is writing"));
  EXPECT_EQ(trace.Interrupt(), 0);
  EXPECT_FALSE(trace.Problems().contains("truncated_tlode"));
  EXPECT_GE(WeightOf(trace.Folded({"--no-symbols"}), {"main>RunUntilTold>Hot"}), 250);
  EXPECT_NE(kill(trace.Info()["processes"][0]["pid"], 0), 0);
}

TEST(RecordEnding, DurationEndsTheCommandsChildrenToo) {
  Recorded trace({"with_tables"});
  ASSERT_EQ(
      trace.Record({"--duration", "500ms", "--", "sh", "-c", "./with_tables until-told; true"}), 0);
  EXPECT_GE(trace.Info()["duration_ns"], 500'000'000);
  EXPECT_TRUE(FindBy(trace.Info()["processes"], "name", "with_tables")["end_ns"].is_number());
}

TEST(LongRecordEnding, AChildThatIgnoresTheRequestIsKilled) {
  Recorded trace({"with_tables"});
  ASSERT_EQ(trace.Record({"--duration", "500ms", "--", "sh", "-c",
                          "(trap '' TERM; exec ./with_tables until-told); true"}),
            0);
  EXPECT_TRUE(FindBy(trace.Info()["processes"], "name", "with_tables")["end_ns"].is_number());
}

TEST(RecordEnding, KilledTarget) {
  Recorded trace({"with_tables"});
  EXPECT_EQ(trace.Record({"--", "./with_tables", "crash"}), 128 + SIGKILL);
  EXPECT_THAT(WeightOf(trace.Folded({"--no-symbols"}), {"main>Hot"}), IsWithin(100, 300));
  EXPECT_FALSE(trace.Problems().contains("truncated_tlode"));
}

TEST(RecordEnding, KilledRecorder) {
  Recorded trace({"with_tables"});
  BackgroundProgram& recorder = trace.StartRecording(kUntilTold);
  ASSERT_TRUE(Eventually([&] { return trace.Has("started"); }));
  ASSERT_TRUE(
      trace.EventuallyHas([](const Json& info) { return info["duration_ns"] > 1'500'000'000; }));
  kill(recorder.pid(), SIGKILL);
  ASSERT_EQ(recorder.Wait(), 128 + SIGKILL);

  // How far the file lags is tested on the loop, with a clock of its own.
  EXPECT_GT(WeightOf(trace.Folded({"--from", "1s"}), {"main>RunUntilTold>Hot"}), 0);
  EXPECT_EQ(trace.Problems()["truncated_tlode"], 1);
  ExpectThatTargetRunsOn(trace);
  EXPECT_TRUE(Eventually([&] {
    return trace.Listing() == Words{"finished", "started", "stop", "with_tables"};
  }));
}

TEST(RecordEnding, FullDisk) {
  Recorded trace({"with_tables"});
  BackgroundProgram recorder({"prlimit", "--fsize=12000", TRACELODE_PROGRAM, "record", "--",
                              "./with_tables", "until-told"},
                             trace.PathOf(""), trace.PathOf("log"), RunAs::kThisUser);
  ASSERT_TRUE(
      Eventually([&] { return trace.Log().find("runs on unrecorded") != std::string::npos; }));
  ExpectThatTargetRunsOn(trace);
  EXPECT_EQ(recorder.Wait(), 1);
  EXPECT_THAT(trace.Log(), HasSubstr("cannot write trace.tlode"));
  EXPECT_GT(WeightOf(trace.Folded(), {"main>RunUntilTold>Hot"}), 100);
}

TEST(RecordRunning, ProcessWithItsChild) {
  Recorded trace({"with_tables"});
  const BackgroundProgram shell({"sh", "-c", "./with_tables until-told; true"}, trace.PathOf(""),
                                trace.PathOf("shell.log"), RunAs::kOrdinaryUser);
  ASSERT_TRUE(Eventually([&] { return trace.Has("started"); }));
  trace.StartRecording({"--pid", std::to_string(shell.pid())});
  ASSERT_TRUE(trace.EventuallyHas(HasSamples)) << trace.Log();
  EXPECT_EQ(trace.Interrupt(), 0);

  EXPECT_EQ(FindBy(trace.Info()["processes"], "name", "with_tables")["command_line"],
            "./with_tables until-told");
  EXPECT_GE(WeightOf(trace.Folded(), {"^>_start", "main>RunUntilTold>Hot"}), 250);
  const std::string pid = std::to_string(shell.pid());
  EXPECT_EQ(trace.Report({"--process", pid, "--open-waits"})["total"], trace.Info()["duration_ns"]);
  ExpectThatTargetRunsOn(trace);

  EXPECT_EQ(trace.Record({"--pid", "2147483647"}), 1);
  EXPECT_THAT(trace.Log(), HasSubstr("there is no process"));
}

TEST(RecordRunning, WholeMachine) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  Recorded trace({"with_tables"});
  const BackgroundProgram busy({"./with_tables", "until-told"}, trace.PathOf(""),
                               trace.PathOf("busy.log"), RunAs::kOrdinaryUser);
  ASSERT_TRUE(Eventually([&] { return trace.Has("started"); }));
  trace.StartRecording({"--all"}, RunAs::kThisUser);
  ASSERT_TRUE(trace.EventuallyHas([&](const Json& info) {
    return std::any_of(info["processes"].begin(), info["processes"].end(),
                       [&](const Json& process) {
                         return process["pid"] == busy.pid() && process["samples"] > 200;
                       });
  }));
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();
  EXPECT_GT(WeightOf(trace.Folded({"--process", std::to_string(busy.pid())}),
                     {"^>_start", "main>RunUntilTold>Hot"}),
            100);
}

TEST(RecordUser, IsWhoRanSudoOrWhoIsNamed) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  Recorded trace;
  const Words who = {"--", "sh", "-c", "echo \"ran as $(id -u) $(id -G) $USER.\""};
  Words command = {"env", "SUDO_UID=65534", TRACELODE_PROGRAM, "record"};
  command.insert(command.end(), who.begin(), who.end());
  ASSERT_EQ(trace.Run(command, RunAs::kThisUser), 0) << trace.Log();
  EXPECT_THAT(trace.Log(), HasSubstr("ran as 65534 65534 nobody."));
  struct stat status = {};
  ASSERT_EQ(stat(trace.path().c_str(), &status), 0);
  EXPECT_EQ(status.st_uid, 65534U);
  EXPECT_NO_THROW(FindBy(trace.Info()["processes"], "name", "id"));

  command.insert(command.begin() + 4, {"--user", "daemon"});
  ASSERT_EQ(trace.Run(command, RunAs::kThisUser), 0) << trace.Log();
  EXPECT_THAT(trace.Log(), HasSubstr("ran as 1 1 daemon."));
  EXPECT_THAT(trace.Listing(), testing::IsEmpty());
  EXPECT_EQ(trace.Record({"--user", "root", "--", "true"}), 1);
  EXPECT_THAT(trace.Log(), HasSubstr("only root can"));
}

TEST(RecordSelfTest, PassesForAnOrdinaryUserAndLeavesNothing) {
  Recorded folder;
  EXPECT_EQ(folder.Run({TRACELODE_PROGRAM, "doctor", "--self-test"}), 0) << folder.Log();
  EXPECT_THAT(folder.Log(), HasSubstr("--heap: yes\n    1,000,000 bytes"));
  EXPECT_EQ(folder.Listing(), Words());
}

}  // namespace
}  // namespace tracelode::test
