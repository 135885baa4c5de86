#pragma once

#include <optional>

#include "base/containers/hash.h"
#include "formats/etl/container/decode_files.h"
#include "formats/etl/supplements.h"
#include "trace/code/batch_code_resolver.h"
#include "trace/trackers/process_tracker.h"

namespace tracelode::etl {

// What one process reported through one provider.
struct JitCoverage {
  bool has_events = false;
  bool has_rundown = false;
};

struct JitReports {
  HashMap<ProcessIndex, JitCoverage> jscript;
  HashMap<ProcessIndex, JitCoverage> clr;
};

// Nothing if ImportJitCode() has no use for the record.
std::optional<Topic> JitTopic(const Record& record);

// Code events of Microsoft-JScript, which V8, SpiderMonkey and Chakra all use, and of the CLR.
JitReports ImportJitCode(const DecodedFiles& decoded, const Supplements& supplements,
                         ProcessTracker& processes, BatchCodeResolver& code, Trace& trace);

}  // namespace tracelode::etl
