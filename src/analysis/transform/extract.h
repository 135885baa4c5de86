#pragma once

#include <string>
#include <vector>

#include "analysis/select/selection.h"
#include "trace/model/trace.h"

namespace tracelode {

struct ExtractOptions {
  bool scrub = false;                     // Make it fit for a public bug.
  std::vector<std::string> kept_markers;  // Globs for the marker names that scrubbing leaves.
  bool has_memory = true;                 // Heaps, address spaces and counters.
  bool has_foreign_stacks = true;         // Those of wakers in processes that are not selected.
};

// A trace of only the selected threads and times, and of the code that their stacks hold. Waits are
// cut to the selection. Idle samples and open waits stay, and times keep their origin.
// Heap blocks stay if they were live in it. Of another process that ended a wait, the names stay.
// `notes` gains sentences on what the user should check.
Trace Extract(const Trace& trace, const Selection& selection, const ExtractOptions& options,
              std::vector<std::string>& notes);

// Adds the processes, threads and events of `from`, which must all be later than those of `to`.
void CopyEvents(const Trace& from, Trace& to);

}  // namespace tracelode
