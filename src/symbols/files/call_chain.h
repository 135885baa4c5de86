#pragma once

#include <cstdint>

#include "symbols/names.h"

namespace tracelode {

// A lookup in a format that gives each inlined call the line of the call, and each instruction
// the line in its innermost function. DWARF and Breakpad do.
struct CallChain {
  uint64_t offset = 0;
  Lookup* lookup = nullptr;
  FunctionName function;  // The innermost so far.
  PlaceIndex callers;
  uint64_t scope = 0;  // The format's mark of where in its tree of calls the chain has got to.

  void Enter(const FunctionName& callee, SourceLine call, Names& names) {
    callers = names.Add(function, call, callers);
    function = callee;
  }

  void Finish(SourceLine line, Names& names) const {
    lookup->place = names.Add(function, line, callers);
  }
};

}  // namespace tracelode
