#include "export/diff_flame.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text/units.h"

namespace tracelode {
namespace {

// From -1 to 1. Black text can be read on each.
std::string ColourOfShift(double shift) {
  using Rgb = std::array<double, 3>;
  constexpr Rgb kGrey = {228, 228, 228};
  const Rgb fullest = shift > 0 ? Rgb{244, 96, 80} : Rgb{88, 152, 236};
  const double strength = std::sqrt(std::abs(shift));
  std::string colour = "#";
  for (size_t i = 0; i < kGrey.size(); ++i) {
    colour += fmt::format("{:02x}", std::lround(std::lerp(kGrey[i], fullest[i], strength)));
  }
  return colour;
}

double BothSidesOf(const Change& change) {
  return change.before.value + change.after.value;
}

double ClearAmountOf(const Change& change) {
  return change.MayBeNoise() ? 0 : change.amount();
}

std::vector<std::string> FootnotesOf(const Comparison& comparison) {
  std::vector<std::string> notes = comparison.Notes();
  notes.emplace_back(
      "A box is as wide as its mean of both sides, and is coloured by the change with all that it "
      "calls. Calls below 0.05% have no box.");
  if (comparison.total.margin) {
    notes.emplace_back("Each box is tested alone, so one in 20 may have a colour by chance.");
  }
  for (const ComparedSide& side : comparison.sides) {
    for (const Problem& problem : side.problems) {
      notes.push_back(fmt::format("{}: {}", side.name, problem.Brief()));
    }
  }
  return notes;
}

}  // namespace

FlamePicture DrawComparison(const Comparison& comparison) {
  FlamePicture picture = {
      .title = fmt::format("{} from {} to {}: {}{}", comparison.metric.name,
                           comparison.sides[kBefore].name, comparison.sides[kAfter].name,
                           comparison.Describe(comparison.total),
                           comparison.total.MayBeNoise() ? ", within the noise" : ""),
      .legend = {{ColourOfShift(1), "More"},
                 {ColourOfShift(-1), "Less"},
                 {ColourOfShift(0), comparison.total.margin ? "Within the noise" : "The same"}},
      .footnotes = FootnotesOf(comparison)};

  double largest = 0;
  double roots = 0;  // Markers can overlap, and so weigh more than the total.
  for (const ComparedNode& node : comparison.tree) {
    largest = std::max(largest, std::abs(ClearAmountOf(node.total)));
    if (node.depth == 0) roots += BothSidesOf(node.total);
  }
  const double whole = std::max(roots, BothSidesOf(comparison.total));
  std::vector<double> next_left = {0};  // By depth.
  for (const ComparedNode& node : comparison.tree) {
    const double left = next_left[node.depth];
    const double width = BothSidesOf(node.total) / whole;
    next_left.resize(node.depth);
    next_left.insert(next_left.end(), {left + width, left});
    const ComparedRow& row = comparison.rows[node.row];
    picture.boxes.push_back(
        {node.depth, left, width, row.name, row.label, comparison.Describe(node.total),
         ColourOfShift(largest == 0 ? 0 : ClearAmountOf(node.total) / largest)});
  }
  return picture;
}

}  // namespace tracelode
