#pragma once

#include <cstddef>
#include <optional>
#include <span>

// Means over runs and their differences. Every interval is one of 95% confidence.
namespace tracelode {

constexpr double kSignificance = 0.05;

// Enough to give the mean and variance. A value of zero need not be added.
struct Sums {
  double of_values = 0;
  double of_squares = 0;

  void Add(double value) {
    of_values += value;
    of_squares += value * value;
  }
};

struct Mean {
  double value = 0;
  double variance = 0;  // Between runs.
  size_t runs = 0;

  static Mean Of(Sums sums, size_t runs);
  static Mean Of(std::span<const double> values);

  // Half the width of its interval. Nothing for one run.
  std::optional<double> Margin() const;
};

struct Change {
  Mean before;
  Mean after;
  // Both are absent with one run a side.
  std::optional<double> margin;
  std::optional<double> p_value;

  // Welch's test. If one side has one run, it is taken to vary as the other does. No variance
  // counts as less than `least_variance`, since small counts are often equal by chance.
  static Change Between(Mean before, Mean after, double least_variance = 0);

  double amount() const { return after.value - before.value; }
  // As a share of `before`. Nothing if that is zero.
  std::optional<double> Share() const;
  bool MayBeNoise() const { return p_value && *p_value >= kSignificance; }
};

// The chance that Student's t is farther from zero than `t`.
double StudentTails(double t, double degrees_of_freedom);

// The highest p-value to accept among many tests, by Benjamini and Hochberg. Below zero if none.
double HighestAcceptedPValue(std::span<const double> p_values);

}  // namespace tracelode
