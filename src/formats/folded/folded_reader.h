#pragma once

#include <string_view>

#include "base/io/inputs.h"
#include "trace/model/trace.h"

// Folded stacks, as FlameGraph's scripts write them: lines of "outermost;…;innermost WEIGHT".
namespace tracelode::folded {

bool StartsLikeFoldedStacks(std::string_view path, Bytes head);

// The weights become the metric `samples`. Throws an Error if no line is a stack.
void ReadFoldedStacks(const Input& file, Trace& trace);

}  // namespace tracelode::folded
