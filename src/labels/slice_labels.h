#pragma once

#include "trace/model/trace.h"

namespace tracelode {

// Puts what the engine was doing into the stack of each sample, wait and stack event, as a label
// frame: under the script that caused it, or else at the root. To do it again changes nothing.
void InsertSliceLabels(Trace& trace);

}  // namespace tracelode
