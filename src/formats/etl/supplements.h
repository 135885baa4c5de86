#pragma once

#include <functional>
#include <vector>

#include "trace/outside_code.h"
#include "trace/trace.h"

namespace tracelode::etl {

// Adds what merging would have, on the machine that still has the module's file.
using ImageCompletion = std::function<void(Module&, StringPool&)>;

// What the .etl files lack.
struct Supplements {
  ImageCompletion complete_image;
  std::vector<OutsideCode> wasm_code;
};

}  // namespace tracelode::etl
