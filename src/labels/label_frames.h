#pragma once

#include "labels/label_rules.h"
#include "trace/model/trace.h"

namespace tracelode {

FrameIndex InternLabelFrame(std::string_view label, Trace& trace);

// Puts each label into the stacks as a frame of its own, above the frame where it begins.
void InsertLabelFrames(const LabelRules& rules, Trace& trace);

}  // namespace tracelode
