#pragma once

#include <string>
#include <vector>

#include "compare/comparison.h"
#include "speedometer/results.h"

namespace tracelode::speedometer {

struct Gap {
  std::string part;         // A suite, a step, or empty for all together.
  Change scored;            // In milliseconds an iteration.
  double score_effect = 0;  // The share by which the score would change if this gap were closed.
  std::vector<Comparison> causes;
};

// How another browser differs from the first: in all, and then in the suites and steps that weigh
// most on the score. Functions and labels are among the causes only where they cover both browsers'
// samples.
std::vector<Gap> FindGaps(const Results& results, size_t other_browser, const LabelRules& rules);

}  // namespace tracelode::speedometer
