#pragma once

#include <cstdint>

#include "binary/eh_frame.h"
#include "unwind/frame_rule.h"

namespace tracelode::unwind {

// Runs the DWARF program of a function's entry as far as `address`.
FrameRule RuleFromProgram(const CommonFrameEntry& common, const FrameEntry& entry,
                          uint64_t address);

}  // namespace tracelode::unwind
