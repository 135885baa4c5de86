#pragma once

#include "trace/model/trace.h"

namespace tracelode::record {

// What --keep-last leaves of a trace: all from `from` on, and the memory that was held then.
Trace KeepFrom(const Trace& trace, TimeNs from);

}  // namespace tracelode::record
