#pragma once

#include "record/runtimes/runtime.h"
#include "record/windows/etw/plan.h"

namespace tracelode::record {

// Adds a problem for each source that was asked for and gave nothing.
void ReportMissingSources(const EtwOptions& options, const Runtime& runtime, Trace& trace);

}  // namespace tracelode::record
