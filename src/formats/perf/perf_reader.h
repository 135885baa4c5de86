#pragma once

#include <vector>

#include "base/io/inputs.h"
#include "formats/perf/binaries.h"

namespace tracelode::perf {

bool StartsLikePerfData(Bytes head);
// Of the files that perf record --threads writes beside its file "data". They count as side files.
bool IsPartName(std::string_view path);

// `side_files` are jitdumps, perf maps and marker files that the user named. A binary that is not
// at its own path is left to `find_elsewhere`, which may be empty.
void ReadPerfData(const Input& input, std::vector<Input> side_files,
                  const BinarySearch& find_elsewhere, Trace& trace, Progress& progress);

}  // namespace tracelode::perf
