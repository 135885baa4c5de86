#pragma once

#include <map>
#include <span>
#include <string>

#include "labels/labeller.h"

namespace tracelode::speedometer {

// The length of the intervals, split by what their own threads did: by label, and off the CPU.
std::map<std::string, TimeNs> SplitIntervals(const Trace& trace,
                                             std::span<const Marker* const> intervals,
                                             Labeller& labeller);

}  // namespace tracelode::speedometer
