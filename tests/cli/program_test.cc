// What needs the program as a process of its own, or large input.
#include <fmt/core.h>

#include "large_trace.h"
#include "support/etl/call_scenario.h"
#include "support/harness.h"
#include "support/programs/subprocess.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr bench::TraceShape kSmallBusyBrowser = {.samples = 40'000,
                                                 .repeated_stacks = 3000,
                                                 .jit_methods = 400,
                                                 .unique_percent = 30,
                                                 .samples_per_reload = 10};

// Runs a shell command in which `tracelode` is the program and $T the trace.
std::string Shell(const Files& trace, const std::string& command) {
  return TempFolder().ShellWithProgram(fmt::format("export T='{}'; {}", trace.path(), command));
}

void ExpectTruthIsReported(const Files& trace, const bench::TraceTruth& truth, uint64_t samples) {
  const Json report = trace.Report({"--no-symbols"});
  Counts reported;
  for (const Json& function : report["functions"]) {
    if (function["kind"] == "js" && function["self"] != 0)
      reported[function["name"]] = function["self"];
  }
  EXPECT_EQ(report["total"], samples);
  EXPECT_GT(reported.size(), 1000U);
  EXPECT_TRUE(reported == truth.self_samples_by_jit_function);
  EXPECT_THAT(report["problems"], testing::IsEmpty());
}

TEST(Program, ReadsAPipeAndSeparatesDataFromMessages) {
  const Scenario trace(CallScenario() + "session events_lost=1");
  EXPECT_EQ(
      Shell(trace,
            "gzip -c $T | tracelode export /dev/stdin --format folded -o - 2>/dev/null | wc -l"),
      "4\n");
}

TEST(Program, ExitStatuses) {
  const Scenario trace(CallScenario());
  EXPECT_EQ(Shell(trace,
                  "exec 2>/dev/null; tracelode info absent; echo $?; tracelode info; echo $?; "
                  "tracelode info $T >/dev/full; echo $?"),
            "1\n2\n1\n");
}

TEST(Program, FitsARealTerminalAndHonoursNoColor) {
  const Scenario trace(CallScenario());
  const std::string text = Shell(trace,
                                 "env -u COLUMNS -u NO_COLOR TERM=xterm script -qec 'stty cols 40; "
                                 "tracelode report $T' /dev/null </dev/null");
  EXPECT_THAT(text, HasSubstr("\x1b[1mSelf%  Self  Total%  Function"));
  EXPECT_THAT(Shell(trace, "NO_COLOR=1 script -qec 'tracelode report $T' /dev/null </dev/null"),
              Not(HasSubstr("\x1b")));
}

TEST(Program, ManyBlocksAndThreadsGiveTheKnownAnswer) {
  const TempFolder folder;
  const Files trace({folder.PathOf("busy.etl")});
  ExpectTruthIsReported(trace, WriteLargeTrace(kSmallBusyBrowser, trace.path()),
                        kSmallBusyBrowser.samples);

  const std::string report = "tracelode report $T --inverted --min-percent 0.02 | md5sum";
  EXPECT_EQ(Shell(trace, "taskset -c $(taskset -pc $$ | grep -oE '[0-9]+$') " + report),
            Shell(trace, report));
}

TEST(LongLargeInput, GigabyteInZip64IsReadInBoundedMemory) {
  const TempFolder folder;
  const bench::TraceTruth truth = WriteLargeTrace(bench::TraceShape(), folder.PathOf("large.etl"));
  // A member after four gigabytes of another needs 64-bit offsets.
  folder.Shell(
      "truncate -s 4100M padding && zip -q -1 -n padding large.zip padding large.etl && rm padding "
      "large.etl");
  const Files trace({folder.PathOf("large.zip")});
  const Finished finished = RunProgram({TRACELODE_PROGRAM, "report", trace.path()});
  EXPECT_EQ(finished.status, 0);
  EXPECT_LT(finished.peak_resident_bytes, 400'000'000U);
  ExpectTruthIsReported(trace, truth, bench::TraceShape().samples);
}

}  // namespace
}  // namespace tracelode::test
