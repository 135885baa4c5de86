#pragma once

#include <string_view>

#include "trace/code/jit_name.h"

namespace tracelode::gecko {

// Takes apart a frame that is not native code. The result has views into `location`.
JitName NameOfGeckoFrame(std::string_view location, std::string_view subcategory);

}  // namespace tracelode::gecko
