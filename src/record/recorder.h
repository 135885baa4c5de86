#pragma once

#include <string>

#include "base/io/progress.h"
#include "base/text/units.h"
#include "record/request.h"

namespace tracelode::record {

// Throws an Error if it cannot record, or could not write all that it recorded.
RecordResult Record(const RecordRequest& request, const Tell& tell, Progress& progress);

// For a recording without a command.
inline std::string DescribeEnd(const RecordRequest& request) {
  return request.duration ? "recording for " + FormatDuration(*request.duration)
                          : "recording until Ctrl-C";
}

}  // namespace tracelode::record
