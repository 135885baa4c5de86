#pragma once

#include <functional>

#include "base/io/progress.h"
#include "formats/perf/perf_header.h"

namespace tracelode::perf {

struct OrderedRecord {
  RecordOrigin origin;
  const EventLayout* event = nullptr;
  Bytes bytes;
};

// Passes the records to `visit` in time order, and returns whether all were whole. `parts` are the
// other files of a folder from perf record --threads.
bool ForEachInTimeOrder(const Input& input, std::span<const Input> parts, PerfHeader& header,
                        Progress& progress, ProblemList& problems,
                        const std::function<void(const OrderedRecord&)>& visit);

}  // namespace tracelode::perf
