#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "speedometer/cycle_result.h"
#include "trace/model/trace.h"

namespace tracelode::speedometer {

// Compares the trace's markers with the page's own measures, and notes the outcome in `result`.
void CheckScoredIntervals(const Trace& trace, std::span<const PageMeasure> measures,
                          CycleResult& result);

// The sync and async intervals of "Suite" or "Suite/Step".
std::vector<const Marker*> ScoredIntervalsOf(const Trace& trace, std::string_view part);

}  // namespace tracelode::speedometer
