#pragma once

#include <string_view>
#include <vector>

#include "base/io/protobuf.h"
#include "trace/model/trace.h"

namespace tracelode::perfetto {

struct MemoryReading {
  TimeNs time = 0;
  OsId pid = kUnknownOsId;
  std::string_view counter;
  uint64_t bytes = 0;
};

void ReadMemoryTotals(const Message& packet, TimeNs time, std::vector<MemoryReading>& readings);

}  // namespace tracelode::perfetto
