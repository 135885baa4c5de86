#pragma once

#include <span>

#include "formats/etl/container/decode_files.h"
#include "trace/model/problems.h"

namespace tracelode::etl {

// Reports what the files' headers and buffers say is missing or damaged. Returns whether any
// records were lost.
bool ReportFileProblems(std::span<const EtlFile> files, const DecodedFiles& decoded,
                        ProblemList& problems);

}  // namespace tracelode::etl
