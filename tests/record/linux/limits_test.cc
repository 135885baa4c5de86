#include <filesystem>

#include "support/record/recorded.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

TEST(RecordLimits, KeepLastHasTheEndAndAllThatIsStillHeld) {
  Recorded trace({"reporter"});
  ASSERT_EQ(
      trace.Record({"--keep-last", "500ms", "--heap=all", "--vm", "--", "./reporter", "eras"}), 0)
      << trace.Log();
  const Counts cpu = trace.Folded();
  EXPECT_EQ(WeightOf(cpu, {"FirstEra"}), 0);
  EXPECT_GT(WeightOf(cpu, {"LastEra"}), 0);
  EXPECT_LE(Sum(cpu), 510);
  EXPECT_EQ(trace.Rows("SELECT DISTINCT name FROM markers"), Json::parse(R"([["last"]])"));
  EXPECT_EQ(trace.Rows("SELECT DISTINCT text FROM marker_fields"), Json::parse(R"([["late"]])"));

  const Words pool = {"--allocator", "pool", "--metric", "heap-live"};
  EXPECT_EQ(WeightOf(trace.Folded(pool), {"FirstEra"}), 5000) << "the other block was freed later";
  EXPECT_EQ(WeightOf(trace.Folded({"--metric", "heap-total"}), {"FirstEra"}), 0);
  EXPECT_EQ(WeightOf(trace.Folded({"--metric", "vm-reserved"}), {"FirstEra"}), 1 << 20);
  EXPECT_EQ(FindBy(trace.Report({"--counters"})["counters"], "name", "era")["start"], 1);
  EXPECT_THAT(trace.Text("info"), HasSubstr("the last 500.0 ms"));
}

TEST(RecordLimits, KeepLastHoldsLessIfItsSizeIsReached) {
  Recorded trace({"reporter"});
  ASSERT_EQ(trace.Record({"--keep-last", "1h", "--max-size", "1M", "--", "./reporter", "flood"}),
            0);
  EXPECT_LT(trace.Rows("SELECT count(*) FROM markers")[0][0], 1'000'000);
  EXPECT_EQ(trace.Problems()["start_dropped"], 1);
}

TEST(RecordLimits, MaxSizeEndsTheRecordingButNotTheCommand) {
  Recorded trace({"reporter"});
  ASSERT_EQ(trace.Record({"--max-size", "1M", "--", "./reporter", "flood"}), 0);
  EXPECT_THAT(trace.Log(), testing::ContainsRegex("reached 1.0 MiB(.|\n)*flood is over"));
  EXPECT_THAT(std::filesystem::file_size(trace.path()), IsWithin(3 << 19, 5 << 19));
  EXPECT_EQ(trace.Problems()["size_limit_reached"], 1);
  EXPECT_GT(trace.Rows("SELECT count(*) FROM markers")[0][0], 10'000);
}

TEST(RecordLimits, SmallLockedMemoryWillDo) {
  Recorded trace({"with_tables"});
  trace.Shell("cp " TRACELODE_PROGRAM " .");
  ASSERT_EQ(trace.Run({"prlimit", "--memlock=65536", "./tracelode", "record", "--", "./with_tables",
                       "recurse", "2"}),
            0)
      << trace.Log();
  EXPECT_GT(WeightOf(trace.Folded(), {"^>_start", "main>Recurse>Recurse>Hot"}), 100);
  ASSERT_EQ(trace.Run({"prlimit", "--memlock=65536", "./tracelode", "doctor"}), 0);
  if (!AreUsersUnprivileged()) GTEST_SKIP() << "any user may sample the kernel";
  EXPECT_THAT(trace.Log(),
              testing::AllOf(HasSubstr("Your own programs: yes"), HasSubstr("All processes: no"),
                             HasSubstr("sudo sysctl kernel.perf_event_paranoid=1"),
                             HasSubstr("Buffers: limited")));
  EXPECT_EQ(trace.Record({"--all"}), 1);
  EXPECT_THAT(trace.Log(), HasSubstr("--all needs root"));
}

}  // namespace
}  // namespace tracelode::test
