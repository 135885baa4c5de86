#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/common/outside_code.h"
#include "trace/model/trace.h"

namespace tracelode::etl {

// A process has begun to shut down, and what it frees from here on was still held at its end.
struct Shutdown {
  OsId pid = kUnknownOsId;
  uint64_t timestamp = 0;
};

// What the .etl files lack. Timestamps are of the performance counter, in nanoseconds.
struct Supplements {
  // Adds what merging would have, on the machine that still has the module's file.
  std::function<void(Module&, StringPool&)> complete_image;
  // Is told which thread compiled a function whose name starts with kIsolateTagPrefix.
  std::function<void(std::string_view tag, ThreadIndex)> on_isolate_tag;
  // When the user asked for the end. The sessions run on for their rundowns, which only name code.
  std::optional<uint64_t> stop_timestamp;
  std::vector<Shutdown> shutdowns;
  std::vector<OutsideCode> outside_code;
};

}  // namespace tracelode::etl
