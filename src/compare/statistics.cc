#include "compare/statistics.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace tracelode {
namespace {

// The regularised incomplete beta function, by the continued fraction of DLMF 8.17.22.
double IncompleteBeta(double x, double a, double b) {
  if (x <= 0) return 0;
  // The fraction converges quickly on this side only.
  if (x > (a + 1) / (a + b + 2)) return 1 - IncompleteBeta(1 - x, b, a);

  constexpr int kTermPairs = 60;
  double tail = 0;
  for (int pair = kTermPairs; pair >= 0; --pair) {
    const double m = pair;
    const double odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1));
    tail = odd / (1 + tail);
    if (pair > 0) tail = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / (1 + tail);
  }
  const double log_beta = std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b);
  return std::exp(a * std::log(x) + b * std::log1p(-x) - log_beta) / a / (1 + tail);
}

// How many standard errors an interval reaches to each side.
double CriticalValue(double degrees_of_freedom) {
  constexpr int kSteps = 24;
  double low = 1.9;  // Those for infinitely many degrees, and for one, lie between these.
  double high = 12.8;
  for (int step = 0; step < kSteps; ++step) {
    const double middle = (low + high) / 2;
    if (StudentTails(middle, degrees_of_freedom) > kSignificance) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return high;
}

}  // namespace

double StudentTails(double t, double degrees_of_freedom) {
  return IncompleteBeta(degrees_of_freedom / (degrees_of_freedom + t * t), degrees_of_freedom / 2,
                        0.5);
}

Mean Mean::Of(Sums sums, size_t runs) {
  if (runs == 0) return {};
  const auto count = static_cast<double>(runs);
  const double mean = sums.of_values / count;
  const double spread = std::max(sums.of_squares - mean * sums.of_values, 0.0);
  return {mean, runs > 1 ? spread / (count - 1) : 0, runs};
}

Mean Mean::Of(std::span<const double> values) {
  Sums sums;
  for (const double value : values) sums.Add(value);
  return Of(sums, values.size());
}

std::optional<double> Mean::Margin() const {
  if (runs < 2) return std::nullopt;
  const auto count = static_cast<double>(runs);
  return CriticalValue(count - 1) * std::sqrt(variance / count);
}

Change Change::Between(Mean before, Mean after, double least_variance) {
  Change change = {before, after};
  if (before.runs == 0 || after.runs == 0 || before.runs + after.runs < 3) return change;

  const auto squared_error = [&](const Mean& own, const Mean& other) {
    const double variance = own.runs > 1 ? own.variance : other.variance;
    return std::max(variance, least_variance) / static_cast<double>(own.runs);
  };
  const double of_before = squared_error(before, after);
  const double of_after = squared_error(after, before);
  const double both = of_before + of_after;
  if (both == 0) return {before, after, 0, change.amount() == 0 ? 1 : 0};

  const auto before_degrees = static_cast<double>(before.runs - 1);
  const auto after_degrees = static_cast<double>(after.runs - 1);
  const double degrees =
      before.runs == 1 || after.runs == 1
          ? before_degrees + after_degrees
          : both * both /
                (of_before * of_before / before_degrees + of_after * of_after / after_degrees);
  change.margin = CriticalValue(degrees) * std::sqrt(both);
  change.p_value = StudentTails(change.amount() / std::sqrt(both), degrees);
  return change;
}

std::optional<double> Change::Share() const {
  return before.value == 0 ? std::nullopt : std::optional(amount() / std::abs(before.value));
}

double HighestAcceptedPValue(std::span<const double> p_values) {
  std::vector<double> sorted(p_values.begin(), p_values.end());
  std::sort(sorted.begin(), sorted.end());
  for (size_t rank = sorted.size(); rank > 0; --rank) {
    const double share = static_cast<double>(rank) / static_cast<double>(sorted.size());
    if (sorted[rank - 1] < kSignificance * share) return sorted[rank - 1];
  }
  return -1;
}

}  // namespace tracelode
