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

// Passes the file's records to `visit` in time order, and returns whether the last was whole.
bool ForEachInTimeOrder(const Input& input, PerfHeader& header, Progress& progress,
                        const std::function<void(const OrderedRecord&)>& visit);

}  // namespace tracelode::perf
