#pragma once

#include <string>
#include <vector>

#include "base/io/progress.h"
#include "formats/etl/supplements.h"
#include "formats/perf/binaries.h"
#include "trace/model/trace.h"

namespace tracelode {

// Reads the files at `paths` as one recording. Their format is found from their content, through
// gzip and zip. Throws an Error if a path holds nothing that can be used.
//
// perf.data needs its binaries to be read at all. `find_binary` looks for those that have moved.
Trace LoadTrace(const std::vector<std::string>& paths, Progress& progress,
                const perf::BinarySearch& find_binary = {},
                const etl::Supplements& etl_supplements = {}, bool keeps_strings = false);

}  // namespace tracelode
