#pragma once

#include "trace/code/jit_name.h"
#include "trace/model/trace.h"

namespace tracelode {

// Makes the function that a name stands for a row of the trace.
JitFunctionIndex InternJitFunction(const JitName& name, Trace& trace);

// The same, and a frame in it with the name's tier.
FrameIndex InternJitFrame(const JitName& name, Trace& trace, uint32_t line = 0);

}  // namespace tracelode
