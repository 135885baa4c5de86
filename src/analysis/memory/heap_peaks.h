#pragma once

#include "analysis/select/selection.h"
#include "trace/model/trace.h"

namespace tracelode {

// For each process, the first selected moment at which the given heaps together held most.
Table<ProcessIndex, TimeNs> FindHeapPeaks(const Trace& trace, const Selection& selection,
                                          const Table<HeapIndex, bool>& heaps);

}  // namespace tracelode
