#include <csignal>

#include "support/record/recorded.h"

namespace tracelode::test {
namespace {

// The program touches 40,000 fresh pages, and starting it takes about a hundred more.
const auto kAllFaults = testing::AllOf(testing::Ge(40'000), testing::Le(40'600));

TEST(RecordFaults, CountUnderTheStacksThatTouchedThePages) {
  Recorded trace({"with_tables"});
  ASSERT_EQ(trace.Record({"--faults", "--", "./with_tables", "faults"}), 0) << trace.Log();
  const Counts stacks = trace.Folded({"--metric", "faults"});
  EXPECT_THAT(Sum(stacks), kAllFaults);
  const int64_t slack =
      200 + WeightOf(stacks, {"[not sampled]"}) + WeightOf(stacks, {"[truncated]"});
  EXPECT_LT(slack, 5000);
  EXPECT_THAT(WeightOf(stacks, {"^>_start", "main>TouchMany>Touch"}), IsWithin(slack, 30'000));
  EXPECT_THAT(WeightOf(stacks, {"^>_start", "main>TouchFew>Touch"}), IsWithin(slack, 10'000));

  EXPECT_EQ(trace.Report()["metric"], "cpu");
  EXPECT_EQ(trace.Report({"--metric", "faults"})["unit"], "events");
  EXPECT_EQ(trace.Info()["stack_events"][0]["total"], Sum(stacks));
  const Outcome sum = Tracelode({"sql", "--json",
                                 "SELECT sum(value) FROM stack_events JOIN stack_event_types t "
                                 "ON t.id = type_id WHERE name = 'faults'",
                                 trace.path()});
  EXPECT_EQ(Json::parse(sum.out)["rows"][0][0], Sum(stacks));
}

TEST(RecordFaults, ShortThreadsAndProcessesCountExactly) {
  Recorded trace({"with_pointers"});
  ASSERT_EQ(trace.Record({"--faults", "--no-cpu", "--", "./with_pointers", "short-faults"}), 0)
      << trace.Log();
  // Without samples, they are the default metric. A child also faults on its copy of the stack.
  EXPECT_THAT(WeightOf(trace.Folded(), {"Touch>$"}),
              testing::AllOf(testing::Ge(4000), testing::Le(4300)));
  EXPECT_EQ(trace.Info()["jit_functions"].get<int>(), 0);
}

TEST(RecordFaults, LostOnesStayInTheTotal) {
  Recorded trace({"with_tables"});
  trace.Write("fault.sh", R"(
    touch started
    until [ -e go ]; do :; done
    for round in 1 2 3 4 5; do ./with_tables faults; done
    touch done)");
  BackgroundProgram& recorder =
      trace.StartRecording({"--faults", "--no-cpu", "--", "sh", "fault.sh"});
  ASSERT_TRUE(Eventually([&] { return trace.Has("started"); }));
  kill(recorder.pid(), SIGSTOP);
  trace.Write("go", "");
  Eventually([&] { return trace.Has("done"); });
  kill(recorder.pid(), SIGCONT);
  ASSERT_EQ(recorder.Wait(), 0) << trace.Log();
  EXPECT_THAT(Sum(trace.Folded()), IsWithin(1000, 201'000));
  EXPECT_EQ(WeightOf(trace.Folded(), {"[not sampled]"}), trace.Problems()["lost_faults"]);
}

TEST(RecordFaults, ThoseThatTheKernelTakesAreInTheTotal) {
  Recorded trace;
  // The fields are the minor and major faults of the shell and of its children.
  trace.Write("read.sh", R"(
    dd if=/dev/zero of=/dev/null bs=40M count=1
    read -r fields < /proc/$$/stat
    set -- $fields
    echo $((${10} + ${11} + ${12} + ${13})) > truth)");
  ASSERT_EQ(trace.Record({"--faults", "--no-cpu", "--", "sh", "read.sh"}), 0) << trace.Log();
  EXPECT_THAT(Sum(trace.Folded()), IsWithin(320, std::stoll(ReadFile(trace.PathOf("truth")))));
}

TEST(RecordFaults, KeepLastCountsOnlyTheEnd) {
  Recorded trace({"with_tables"});
  ASSERT_EQ(trace.Record({"--faults", "--no-cpu", "--keep-last", "500ms", "--", "sh", "-c",
                          "./with_tables faults; sleep 1; ./with_tables"}),
            0)
      << trace.Log();
  EXPECT_THAT(Sum(trace.Folded()), testing::AllOf(testing::Gt(20), testing::Lt(1000)));
}

}  // namespace
}  // namespace tracelode::test
