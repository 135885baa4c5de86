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
  const int64_t slack = 200 + WeightOf(stacks, {"[not sampled]"});
  EXPECT_LT(slack, 5000);
  EXPECT_THAT(WeightOf(stacks, {"^>_start", "main>TouchMany>Touch"}), IsWithin(slack, 30'000));
  EXPECT_THAT(WeightOf(stacks, {"^>_start", "main>TouchFew>Touch"}), IsWithin(slack, 10'000));

  EXPECT_EQ(trace.Report()["metric"], "cpu");
  EXPECT_EQ(trace.Report({"--metric", "faults"})["unit"], "events");
  const Outcome sum = Tracelode({"sql", "--json",
                                 "SELECT sum(value) FROM stack_events JOIN stack_event_types t "
                                 "ON t.id = type_id WHERE name = 'faults'",
                                 trace.path()});
  EXPECT_EQ(Json::parse(sum.out)["rows"][0][0], Sum(stacks));
}

TEST(RecordFaults, LostSamplesStayInTheTotal) {
  Recorded trace({"with_tables"});
  ASSERT_EQ(trace.Record(
                {"--faults=1", "--no-cpu", "--keep-last", "60s", "--", "./with_tables", "faults"}),
            0)
      << trace.Log();
  // Without samples, they are the default metric.
  EXPECT_THAT(trace.Report()["total"].get<int64_t>(), kAllFaults);
  EXPECT_EQ(WeightOf(trace.Folded(), {"[not sampled]"}), trace.Problems()["lost_faults"]);
}

}  // namespace
}  // namespace tracelode::test
