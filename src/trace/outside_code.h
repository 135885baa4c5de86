#pragma once

#include <cstdint>
#include <string>

#include "trace/jit_name.h"
#include "trace/trace.h"

namespace tracelode {

// Wasm code that another file tells of than the one with the samples.
struct OutsideCode {
  OsId pid = kUnknownOsId;
  uint64_t reading = 0;  // Of the recording's clock, in nanoseconds.
  AddressRange addresses;
  std::string function;
  std::string url;
  Tier tier = Tier::kUnknown;

  JitName Name() const {
    return {.function = function.empty() ? kAnonymousFunction : function,
            .url = url,
            .kind = CodeKind::kWasm,
            .tier = tier};
  }
};

}  // namespace tracelode
