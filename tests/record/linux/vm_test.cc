#include <unistd.h>

#include <csignal>

#include "support/etl/scenario_line.h"
#include "support/harness.h"
#include "support/memory_reports.h"
#include "support/record/browsers.h"
#include "support/record/recorded.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

Counts Reserved(const Files& trace) {
  return trace.Folded({"--metric", "vm-reserved"});
}

Counts Committed(const Files& trace) {
  return trace.Folded({"--metric", "vm-committed"});
}

void ExpectEveryCall(const Files& trace) {
  const Counts reserved = Reserved(trace);
  const Counts committed = Committed(trace);
  EXPECT_EQ(WeightOf(reserved, {"^>_start", "main>EveryCall>Reserve>$"}),
            (100 - 3 - 6 - 20) * kMiB);
  EXPECT_EQ(WeightOf(committed, {"Reserve"}), 0);
  EXPECT_EQ(WeightOf(committed, {"Commit>$"}), 10 * kMiB);
  EXPECT_EQ(WeightOf(committed, {"CommitOverlapping>$"}), 7 * kMiB);
  for (const Counts& stacks : {reserved, committed}) {
    EXPECT_EQ(WeightOf(stacks, {"MapOver>$"}), 3 * kMiB);
    EXPECT_EQ(WeightOf(stacks, {"Move>$"}), 6 * kMiB);
    EXPECT_EQ(WeightOf(stacks, {"MoveBreak"}), 8 * kMiB);
  }
  const Json space = SpaceOf(trace);
  EXPECT_EQ(space["discarded"], 4 * kMiB);
  const Json failed = space["failed_calls"].at(0);
  EXPECT_EQ(failed["size"], int64_t{1} << 47);
  EXPECT_EQ(failed["error"], "ENOMEM");
  EXPECT_LT(failed["largest_free"], failed["size"]);
  EXPECT_THAT(failed["stack"].back().get<std::string>(), HasSubstr("AskTooMuch"));
}

// Root has the kernel's tracepoints, and an ordinary user the probe.
class RecordVm : public testing::TestWithParam<RunAs> {
 protected:
  void SetUp() override {
    if (is_root() && geteuid() != 0) GTEST_SKIP() << "needs root";
  }

  static bool is_root() { return GetParam() == RunAs::kThisUser; }
  static void Record(Recorded& trace, const std::string& workload) {
    ASSERT_EQ(trace.Record({"--vm", "--no-cpu", "--", "./mappings", workload}, GetParam()), 0)
        << trace.Log();
    EXPECT_EQ(trace.Info()["vm_source"], is_root() ? "tracepoints" : "probe");
    EXPECT_FALSE(trace.Problems().contains("lost_vm_calls"));
    // The kernel's own list must hold nothing that the calls do not explain.
    EXPECT_EQ(trace.Problems().contains("vm_ranges_unseen"), !is_root());
  }
};

TEST_P(RecordVm, EverySecondOfAThousandBlocks) {
  Recorded trace({"mappings"});
  Record(trace, "holes");
  EXPECT_EQ(WeightOf(Reserved(trace), {"^>_start", "main>MakeHoles>$"}), 500 * kMiB);
  EXPECT_EQ(WeightOf(Committed(trace), {"MakeHoles"}), 500 * kMiB);
  EXPECT_EQ(trace.Info()["samples"], 0);

  const Json space = SpaceOf(trace);
  EXPECT_THAT(FindBy(space["holes"], "at_least", kMiB)["count"].get<int64_t>(), IsWithin(3, 500));
  EXPECT_THAT(space["blame"][0]["stack"].back().get<std::string>(), HasSubstr("MakeHoles"));
  EXPECT_THAT(space["blame"][0]["split_bytes"].get<int64_t>(), IsWithin(3 * kMiB, 500 * kMiB));
  EXPECT_THAT(space["regions"].dump(), HasSubstr("[stack]"));
  const Json counter = FindBy(trace.Report({"--counters"})["counters"], "name", "vm-committed");
  EXPECT_THAT(counter["peak"].get<int64_t>() - counter["end"].get<int64_t>(),
              IsWithin(16 * kMiB, 500 * kMiB));
  EXPECT_EQ(counter["end"], space["committed"]);
  const FileOf scrubbed(trace.Saved({"--scrub"}));
  EXPECT_THAT(SpaceOf(scrubbed)["regions"].dump(), testing::Not(HasSubstr("\"mappings\"")));
  EXPECT_THAT(space["regions"].dump(), HasSubstr("\"mappings\""));
  // /proc/PID/statm is an independent count.
  EXPECT_EQ(FindBy(trace.Report({"--counters"})["counters"], "name", "virtual")["end"],
            space["reserved"]);
}

TEST_P(RecordVm, EveryKindOfCall) {
  Recorded trace({"mappings"});
  Record(trace, "calls");
  ExpectEveryCall(trace);
}

TEST_P(RecordVm, AForkInheritsAndAnExecDoesNot) {
  Recorded trace({"mappings"});
  Record(trace, "fork");
  EXPECT_EQ(WeightOf(Reserved(trace), {"Reserve"}), 2 * 100 * kMiB);
  EXPECT_EQ(WeightOf(Reserved(trace), {"InChild"}), 7 * kMiB);
  EXPECT_EQ(WeightOf(trace.Folded({"--metric", "vm-reserved", "--from", "500ms"}), {"Reserve"}),
            100 * kMiB);
}

TEST_P(RecordVm, ThreadsThatReuseEachOthersAddresses) {
  Recorded trace({"mappings"});
  Record(trace, "threads");
  const Counts reserved = Reserved(trace);
  EXPECT_EQ(WeightOf(reserved, {"Contend"}) + WeightOf(reserved, {"[no stack]"}), 300 * kMiB);
}

TEST_P(RecordVm, CallsFromASignalHandlerOnASmallStack) {
  Recorded trace({"mappings"});
  Record(trace, "signals");
  EXPECT_EQ(WeightOf(Committed(trace), {"OnAlarm"}), kMiB);
}

// Ranges that touch become one.
std::map<uint64_t, uint64_t> Joined(const std::vector<std::pair<uint64_t, uint64_t>>& ranges) {
  std::map<uint64_t, uint64_t> joined;
  for (const auto& [begin, end] : ranges) {
    (!joined.empty() && joined.rbegin()->second == begin ? joined.rbegin()->second
                                                         : joined[begin]) = end;
  }
  return joined;
}

TEST_P(RecordVm, ASandboxedRenderer) {
  Recorded trace({"leaks.js"});
  trace.Write("page.html", "<script src=leaks.js></script>");
  const PageServer server(trace.TempFolder::path());
  Words command = {"--vm", "--no-cpu", "--"};
  if (is_root()) command.insert(command.begin(), {"--user", "nobody"});
  for (const std::string& word : ChromiumCommand(server.UrlOf("page.html")))
    command.push_back(word);
  trace.StartRecording(command, GetParam());
  ASSERT_TRUE(trace.EventuallyHas([](const Json& info) { return CountUserTimings(info) >= 3; }))
      << trace.Log();
  const pid_t pid =
      FindBy(trace.Info({"--markers", "--no-symbols"})["markers"], "provider", "UserTiming")["pid"];
  const std::string folder = "/proc/" + std::to_string(pid);
  EXPECT_THAT(ReadFile(folder + "/status"), HasSubstr("Seccomp:\t2"));

  kill(pid, SIGSTOP);
  usleep(300'000);
  std::vector<std::pair<uint64_t, uint64_t>> listed;
  int64_t accessible = 0;
  for (const std::string& line : Split(ReadFile(folder + "/maps"), '\n')) {
    if (line.ends_with("[vsyscall]")) continue;
    listed.emplace_back(std::stoull(line, nullptr, 16),
                        std::stoull(line.substr(line.find('-') + 1), nullptr, 16));
    accessible +=
        line.find(" ---") == std::string::npos ? listed.back().second - listed.back().first : 0;
  }
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();

  const Json space = SpaceOf(trace, {"--process", std::to_string(pid), "--no-symbols"});
  std::vector<std::pair<uint64_t, uint64_t>> regions;
  for (const Json& region : space["regions"]) {
    regions.emplace_back(region["address"],
                         region["address"].get<uint64_t>() + region["size"].get<uint64_t>());
  }
  EXPECT_EQ(Joined(regions), Joined(listed));
  EXPECT_EQ(space["committed"], accessible);
  EXPECT_GT(space["reserved"], int64_t{1} << 40);
  EXPECT_LT(space["committed"], int64_t{4} << 30);

  const Counts committed =
      trace.Folded({"--metric", "vm-committed", "--no-symbols", "--process", std::to_string(pid)});
  if (is_root()) {
    EXPECT_THAT(WeightOf(committed, {"keepBuffers"}), IsWithin(12 * kMiB, 84 * kMiB));
    // Only what the kernel mapped itself, such as the program, came from the list.
    EXPECT_LT(space["unseen"], 400 * kMiB);
    EXPECT_FALSE(trace.Problems().contains("lost_vm_calls"));
  } else {
    EXPECT_GT(space["unseen"], int64_t{1} << 40);
    EXPECT_GE(trace.Problems()["vm_not_seen"], 2);
  }
}

INSTANTIATE_TEST_SUITE_P(Record, RecordVm, testing::Values(RunAs::kThisUser, RunAs::kOrdinaryUser),
                         [](const auto& user) {
                           return user.param == RunAs::kThisUser ? "Root" : "Ordinary";
                         });

TEST(RecordVmAlone, TheRecorderSleepsWithItsTarget) {
  Recorded trace;
  BackgroundProgram& recorder =
      trace.StartRecording({"--vm", "--no-cpu", "--no-symbols", "--", "sleep", "3"});
  ASSERT_EQ(recorder.Wait(), 0) << trace.Log();
  EXPECT_LT(recorder.own_cpu_seconds(), 1);  // A loop that never blocks takes all three.
}

TEST(RecordVmAlone, ReportsWhatWasRecorded) {
  Recorded trace({"mappings"});
  ASSERT_EQ(trace.Record({"--vm", "--no-cpu", "--report", "--", "./mappings", "holes"}), 0);
  EXPECT_THAT(trace.Log(), testing::ContainsRegex("500.0 MiB.*MakeHoles"));
}

TEST(RecordVmByPerf, TracepointsInPerfData) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  Recorded folder({"mappings"});
  const std::string command =
      "perf record -q -N --call-graph dwarf -m 1024 -e "
      "'syscalls:sys_*_m*map,syscalls:sys_*_mprotect,syscalls:sys_*_madvise,syscalls:sys_*_brk' "
      "./mappings calls";
  // perf mounts tracefs if it must, which the new namespace keeps to itself.
  ASSERT_EQ(folder.Run({"unshare", "--mount", "sh", "-c", command}, RunAs::kThisUser), 0)
      << folder.Log();
  const Files data({folder.PathOf("perf.data")});
  ExpectEveryCall(data);
  EXPECT_THAT(data.Text("address-space"), HasSubstr("had not been compared"));
}

TEST(RecordVmWithHeap, BothComeThroughOneProbe) {
  Recorded trace({"allocations", "static_program"});
  ASSERT_EQ(trace.Record({"--vm", "--heap=all", "--", "sh", "-c",
                          "LD_PRELOAD=$LD_PRELOAD:libjemalloc.so.2 exec ./allocations leak 1000"}),
            0);
  EXPECT_EQ(WeightOf(trace.Folded({"--metric", "heap-live"}), {"Leak"}), 10'000'000);
  EXPECT_GT(WeightOf(Committed(trace), {"main>Leak"}), 5'000'000);
  EXPECT_FALSE(trace.Problems().contains("vm_not_seen"));
  ASSERT_EQ(trace.Record({"--vm", "--", "./static_program"}), 0);
  EXPECT_EQ(trace.Problems()["vm_not_seen"], 1);
  EXPECT_EQ(trace.Record({"--vm", "--pid", "1"}), 1);
  EXPECT_THAT(trace.Log(), HasSubstr("--vm needs root"));
}

}  // namespace
}  // namespace tracelode::test
