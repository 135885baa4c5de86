#include "support/etl/corpus.h"
#include "support/perf_pipe.h"

namespace tracelode::test {
namespace {

// The shares are those of 'perf report'.
TEST_F(Corpus, CyclesByFrequencyWeighTheirPeriods) {
  const Json report =
      Files({PathOf("../samples/perf_data_converter/perf.data.singleprocess-3.8")}).Report();
  const auto percent_of = [&](const Json& row) {
    return 100 * row["self"].get<double>() / report["total"].get<double>();
  };
  EXPECT_EQ(report["functions"][0]["name"], "0xffffffff966cd8b3");
  EXPECT_NEAR(percent_of(report["functions"][0]), 20.48, 0.01);
  const Json& most_sampled = FindBy(report["functions"], "name", "0xffffffff96613abf");
  EXPECT_NEAR(percent_of(most_sampled), 0.24, 0.01);
  EXPECT_EQ(most_sampled["self_samples"], 6);
}

TEST(PerfRecords, ThrottlingIsAProblem) {
  constexpr uint32_t kThrottleRecord = 5;
  PerfPipe file;
  file.Sample(1, 0x401010);
  file.Note(kThrottleRecord, 0, ByteWriter().Zeros(24));
  EXPECT_EQ(FileOf(file.bytes()).Problems()["throttled_sampling"], 1);
}

}  // namespace
}  // namespace tracelode::test
