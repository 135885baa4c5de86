#pragma once

#include <optional>
#include <string_view>

#include "analysis/stacks/functions.h"
#include "base/json/json_writer.h"
#include "trace/model/trace.h"

// What the JSON of several commands has in common.
namespace tracelode {

std::optional<std::string_view> TextOrNull(std::string_view text);

// The key "problems".
void WriteProblems(const ProblemList& problems, JsonWriter& json);

// An object with the ids and names of the thread and its process, or null.
void WriteThread(std::string_view key, const Trace& trace, ThreadIndex index, JsonWriter& json);

// The key "stack": labels, outermost first, or null.
void WriteStack(const Functions& functions, StackIndex stack, JsonWriter& json);

}  // namespace tracelode
