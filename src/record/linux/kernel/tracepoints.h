#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace tracelode::record {

// The kernel's ids for the tracepoints of the virtual-memory calls.
struct CallTracepoints {
  std::vector<uint64_t> entries;
  std::vector<uint64_t> returns;

  // Nothing unless this user can find them. Whether they may be opened is another matter.
  static std::optional<CallTracepoints> Find();
};

}  // namespace tracelode::record
