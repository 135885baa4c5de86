#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/metrics/metric.h"
#include "analysis/stacks/functions.h"
#include "base/json/json_writer.h"
#include "trace/model/trace.h"

// What the JSON of several commands has in common.
namespace tracelode {

std::optional<std::string_view> TextOrNull(std::string_view text);

// Writes "self", then "self_time_ns" and "self_samples", or "self_count" and "self_error", or two
// parts such as "self_blocked_ns" and "self_runnable_ns".
void WriteWeight(std::string_view key, const Metric& metric, Weight weight, JsonWriter& json);

// Opens the document of a report on weighted stacks, with the keys that all have.
void BeginReport(std::string_view view, const Trace& trace, const Metric& metric, Weight total,
                 const std::vector<std::string>& notes, JsonWriter& json);
void EndReport(JsonWriter& json);

// The keys that identify a function.
void WriteFunction(const FunctionInfo& function, JsonWriter& json);

// The key "problems".
void WriteProblems(const ProblemList& problems, JsonWriter& json);

// An object with the ids and names of the thread and its process, or null.
void WriteThread(std::string_view key, const Trace& trace, ThreadIndex index, JsonWriter& json);

// The key "stack": labels, outermost first, or null.
void WriteStack(const Functions& functions, StackIndex stack, JsonWriter& json);

}  // namespace tracelode
