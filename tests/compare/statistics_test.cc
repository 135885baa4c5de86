#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "compare/comparison.h"
#include "compare/statistics.h"

namespace tracelode::test {
namespace {

TEST(Statistics, StudentsDistributionIsThatOfThePublishedTables) {
  for (const auto& [degrees, t] :
       {std::pair(1, 12.7062), {2, 4.30265}, {4, 2.77645}, {19, 2.09302}, {1000, 1.96234}}) {
    EXPECT_NEAR(StudentTails(t, degrees), 0.05, 1e-5) << degrees;
  }
  EXPECT_NEAR(StudentTails(4.58689, 10), 0.001, 1e-6);
  EXPECT_NEAR(StudentTails(0.69981, 10), 0.5, 1e-4);
  EXPECT_EQ(StudentTails(0, 5), 1);
}

// Student's sleep data, for which R's t.test gives p = 0.07939 and -0.2054832 to 3.3654832.
TEST(Statistics, WelchsTestAgreesWithR) {
  const std::vector before = {0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
  const std::vector after = {1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
  const Change change = Change::Between(Mean::Of(before), Mean::Of(after));
  EXPECT_NEAR(change.p_value.value_or(0), 0.07939, 1e-5);
  EXPECT_NEAR(change.amount() + change.margin.value_or(0), 3.3654832, 1e-5);
}

// However few and noisy the runs are.
TEST(Statistics, EqualRunsRarelyTripAGate) {
  constexpr int kTrials = 2000;
  std::mt19937 random(1);
  for (const double noise : {0.02, 0.1, 0.3}) {
    for (const auto& [before, after] : {std::pair(2, 2), {3, 3}, {1, 5}, {20, 20}}) {
      const auto runs = [&](int count) {
        std::vector<double> totals(count);
        for (double& total : totals) total = std::lognormal_distribution(0.0, noise)(random);
        return ComparedSide{.totals = totals};
      };
      int trips = 0;
      for (int trial = 0; trial < kTrials; ++trial) {
        Comparison comparison = {.sides = {runs(before), runs(after)}};
        comparison.total = Change::Between(Mean::Of(comparison.sides[kBefore].totals),
                                           Mean::Of(comparison.sides[kAfter].totals));
        trips += int{comparison.Exceeds(0.1)};
      }
      EXPECT_LT(trips, kTrials / 20) << noise << " " << before;
    }
  }
}

}  // namespace
}  // namespace tracelode::test
