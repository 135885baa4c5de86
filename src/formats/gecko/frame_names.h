#pragma once

#include <string_view>

#include "trace/code/jit_name.h"

namespace tracelode::gecko {

// Takes apart a frame that is not native code. The result has views into `location`.
JitName NameOfGeckoFrame(std::string_view location, std::string_view subcategory);

// Whether the line that Gecko gives such a frame is where it was. A baseline frame keeps the one at
// which it left the interpreter.
bool HasCurrentLine(const JitName& name);

}  // namespace tracelode::gecko
