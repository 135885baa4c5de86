#pragma once

#include "trace/model/trace.h"

namespace tracelode {

// Unless V8 is told otherwise, all interpreted functions run in one piece of code, and look like
// it. This adds a problem if the trace's samples are of that kind. Call it once frames have their
// names.
void NoteHiddenInterpreter(Trace& trace);

}  // namespace tracelode
