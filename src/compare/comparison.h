#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/metrics/metric.h"
#include "analysis/stacks/flat_profile.h"
#include "compare/statistics.h"

namespace tracelode {

enum Side : uint8_t { kBefore, kAfter };

// What is compared.
// The last three are subjects of metrics.
enum class Basis { kFunction, kLabel, kModule, kMarker, kFile, kEndpoint, kType };

constexpr bool IsSubject(Basis basis) {
  return basis >= Basis::kFile;
}

std::string_view NameOf(Basis basis);
std::optional<Basis> FindBasis(std::string_view name);

constexpr std::string_view kUnnamed = "[unnamed]";
constexpr std::string_view kUnlabelled = "[unlabelled]";
constexpr std::string_view kOffCpu = "Off the CPU";

// Below this share of the weight, names or labels explain too little.
constexpr double kLeastCoverage = 0.8;

struct ComparedName {
  std::string name;
  std::string label;         // With its module or location.
  std::string label_before;  // Empty if it was the same.
  CodeKind kind = CodeKind::kUnknown;
  bool is_unknown = false;  // It has no name, or no label.
};

struct ComparedRow : ComparedName {
  Change self;
  Change total;
  // It changed, and by more than the noise if that is known.
  bool is_finding = false;
  bool is_own_finding = false;  // The same for `self`, whatever the rows are ranked by.
};

struct ComparedNode {
  size_t row = 0;
  size_t depth = 0;
  Change total;
};

struct ComparedSide {
  std::string name;
  std::vector<double> totals;  // One for each run.
  ProblemList problems;
};

// All weights are means over the runs of a side.
struct Comparison {
  Metric metric;
  Unit unit = Unit::kSamples;  // Samples become time, if all have a period.
  Basis basis = Basis::kFunction;
  FlatOrder order = FlatOrder::kBySelf;
  std::array<ComparedSide, 2> sides;
  Change total;
  std::vector<ComparedRow> rows;  // The findings first; then by the size of the change.
  // Each is followed by its descendants. Light ones are left out.
  std::vector<ComparedNode> tree;

  const Change& RankedChangeOf(const ComparedRow& row) const {
    return order == FlatOrder::kBySelf ? row.self : row.total;
  }
  // Whether the total grew by more than this share, and by more than the noise if that is known.
  bool Exceeds(double share) const;

  // "12.0 ms"
  std::string FormatWeight(double weight) const;
  // "+12.0 ms ± 1.10 ms"
  std::string FormatChange(const Change& change) const;
  // "50.0 ms → 62.0 ms, +12.0 ms ± 1.10 ms (+24.0%)"
  std::string Describe(const Change& change) const;
  // Sentences on how to read it.
  std::vector<std::string> Notes() const;
};

// "+24.0%", or "new"
std::string FormatShareOf(const Change& change);

}  // namespace tracelode
