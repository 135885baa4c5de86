#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/metrics/profile.h"
#include "analysis/select/selection.h"
#include "trace/model/trace.h"

namespace tracelode {

// One counter, from the selection's start to its end.
struct CounterCurve {
  CounterIndex counter;
  std::vector<CounterPoint> points;  // At least one. The first may be the value carried in.
  CounterPoint peak;
};

// The process with the highest peak first, and its counters together.
std::vector<CounterCurve> SelectedCurves(const Trace& trace, const Selection& selection);

// The stretch in which a counter grew most, and what its process ran then.
struct CounterGrowth {
  CounterIndex counter;
  TimeRange time;
  int64_t bytes = 0;
  Weight
      weight;  // Here and in the stacks, the value is as for `cpu`, and the detail counts samples.
  std::vector<WeightedStack> stacks;  // The heaviest first.
};

// Of one counter's points, and without the stacks. Its bytes are 0 if it never grew.
CounterGrowth SteepestRise(std::span<const CounterPoint> points, const TimeWindows& windows);

// Without a name, it is the resident size if there is one. Empty if there are no curves. Throws an
// Error if the name is none of the curves'.
std::string_view ChooseCounter(const Trace& trace, const std::vector<CounterCurve>& curves,
                               const std::optional<std::string>& name);

// Of any process. Nothing if the counter never grew.
std::optional<CounterGrowth> FindGreatestGrowth(const Trace& trace, const Selection& selection,
                                                const std::vector<CounterCurve>& curves,
                                                std::string_view name);

}  // namespace tracelode
