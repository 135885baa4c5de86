#pragma once

#include "analysis/functions.h"
#include "analysis/profile.h"
#include "base/output.h"
#include "trace/trace.h"

namespace tracelode {

// One line for each distinct stack: "NAME (PID);outermost;…;innermost WEIGHT". The lines are
// sorted by their frames, so equal profiles give equal files.
void WriteFolded(const Trace& trace, const Profile& profile, const Functions& functions,
                 Output& out);

}  // namespace tracelode
