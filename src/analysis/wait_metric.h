#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "analysis/selection.h"
#include "trace/trace.h"

namespace tracelode {

// The parts of one wait that lie inside a selection.
struct SelectedWait {
  size_t row = 0;
  TimeNs blocked = 0;
  TimeNs runnable = 0;
};

// Visits the waits that reach into the selection, and returns notes as a Profile has them.
std::vector<std::string> ForEachSelectedWait(const Trace& trace, const Selection& selection,
                                             const std::function<void(const SelectedWait&)>& visit);

}  // namespace tracelode
