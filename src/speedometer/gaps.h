#pragma once

#include <string>
#include <vector>

#include "compare/comparison.h"
#include "speedometer/results.h"

namespace tracelode::speedometer {

struct Gap {
  const StepResults* part = nullptr;  // A suite, a step, or all together.
  Change scored;                      // In milliseconds an iteration.
  double score_effect = 0;  // The share by which the score would change if this gap were closed.
  std::vector<Comparison> causes;
};

Change ScoredChangeOf(const StepResults& part, size_t other_browser);

// How another browser differs from the first: in all, and then in the suites and steps that weigh
// most on the score. Functions are among the causes where both browsers name them, and modules
// where labels explain too little.
std::vector<Gap> FindGaps(const Results& results, size_t other_browser, const LabelRules& rules);

}  // namespace tracelode::speedometer
