#include "trace/code/jit_frames.h"

namespace tracelode {

JitFunctionIndex InternJitFunction(const JitName& name, Trace& trace) {
  return trace.jit_functions.Intern({trace.strings.Intern(name.function),
                                     trace.strings.Intern(name.url), name.line, name.column,
                                     name.kind});
}

FrameIndex InternJitFrame(const JitName& name, Trace& trace, uint32_t line) {
  return trace.frames.Intern(Frame::Jit(InternJitFunction(name, trace), name.tier, line));
}

}  // namespace tracelode
