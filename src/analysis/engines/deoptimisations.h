#pragma once

#include <string>
#include <vector>

#include "analysis/select/selection.h"
#include "analysis/stacks/functions.h"

namespace tracelode {

struct Deoptimisations {
  FunctionIndex function;
  std::string reason;
  uint64_t count = 0;
};

// The selected ones whose function the engine has named, the most frequent first.
std::vector<Deoptimisations> CountDeoptimisations(const Trace& trace, const Selection& selection,
                                                  const Functions& functions);

}  // namespace tracelode
