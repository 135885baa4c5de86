#pragma once

#include <memory>

#include "base/io/byte_source.h"
#include "trace/code/jit_code_log.h"

namespace tracelode::jitdump {

// The machine code and line tables of a jitdump. A table's position is that of its record.
std::unique_ptr<JitCodeFile> OpenCodeFile(SharedSource file, Processor processor, bool is_from_v8);

}  // namespace tracelode::jitdump
