#pragma once

#include <span>
#include <vector>

#include "trace/model/virtual_memory.h"

namespace tracelode::etl {

// One region of a rundown.
struct ListedRegion {
  VmEvent region;
  uint64_t committed_bytes = 0;  // Windows does not say which pages those are.
  bool is_at_end = false;
};

// Works out what a process had before its recorded `calls`: what a rundown lists and no call made,
// and what is released without having been reserved. The events are maps whose origin is kUnseen,
// and a committed one may lie inside an earlier one. Those of no opening rundown are at `start`.
std::vector<VmEvent> OlderRegions(std::span<const VmEvent> calls,
                                  std::span<const ListedRegion> listed, TimeNs start);

}  // namespace tracelode::etl
