#pragma once

#include <cstdint>
#include <string>

#include "trace/code/jit_name.h"
#include "trace/model/trace.h"

namespace tracelode {

// Wasm code or a builtin from a Perfetto trace, used to name ETW samples.
struct OutsideCode {
  OsId pid = kUnknownOsId;
  uint64_t timestamp = 0;  // Of the recording's clock, in nanoseconds.
  AddressRange addresses;
  std::string function;
  std::string url;
  CodeKind kind = CodeKind::kWasm;
  Tier tier = Tier::kUnknown;

  JitName Name() const {
    return {.function = function.empty() ? kAnonymousFunction : function,
            .url = url,
            .kind = kind,
            .tier = tier};
  }
};

}  // namespace tracelode
