#pragma once

#include <cstddef>

#include "trace/model/trace.h"

namespace tracelode {

// Text that lists stacks grows with the square of their depth. V8 itself allows about 11,000 calls.
constexpr size_t kDeepestStack = 20'000;

// Whether any stack has more frames than that, inlined calls included.
bool HasTooDeepStack(const Trace& trace);

}  // namespace tracelode
