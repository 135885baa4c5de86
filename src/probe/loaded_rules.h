#pragma once

#include <cstdint>

#include "unwind/frame_rule.h"

namespace tracelode::probe {

// The rule for an instruction of this process, from the tables that are loaded with its code.
unwind::FrameRule LoadedRuleAt(uint64_t address);

// How many libraries this process has unloaded.
uint64_t UnloadCount();

}  // namespace tracelode::probe
