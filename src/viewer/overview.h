#pragma once

#include "base/json/json_writer.h"
#include "trace/model/trace.h"
#include "viewer/marker_answers.h"
#include "viewer/memory_answers.h"

namespace tracelode::viewer {

// The fields of all that no selection changes: metrics, tracks and problems.
void WriteOverview(const Trace& trace, const MarkerAnswers& markers, const MemoryAnswers& memory,
                   JsonWriter& json);

}  // namespace tracelode::viewer
