#pragma once

#include <cstdint>

#include "binary/frame_entry.h"
#include "unwind/frame_rule.h"

namespace tracelode::unwind {

// Runs the DWARF program of a function's entry as far as `address`. It allocates nothing.
FrameRule RuleFromProgram(const CommonFrameEntry& common, const FrameEntry& entry,
                          uint64_t address);

}  // namespace tracelode::unwind
