#pragma once

#include <string>

#include "trace/code/live_code_resolver.h"

namespace tracelode::test {

// "NAME", "NAME:LINE" where a line is known, "?" for no code and "??" for ambiguous code.
inline std::string JitNameAt(LiveCodeResolver& names, Trace& trace, uint64_t address, TimeNs time) {
  const LiveCodeResolver::Answer answer = names.Name(address, time, trace);
  if (!answer.frame.valid()) return answer.is_ambiguous ? "??" : "?";
  const Frame& frame = trace.frames[answer.frame];
  const std::string name(trace.strings[trace.jit_functions[frame.jit_function()].name]);
  return frame.jit_line() == 0 ? name : name + ":" + std::to_string(frame.jit_line());
}

}  // namespace tracelode::test
