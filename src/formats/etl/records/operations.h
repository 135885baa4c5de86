#pragma once

#include <cstdint>
#include <optional>

#include "formats/etl/records/record.h"

namespace tracelode::etl {

// A record that may have a stack, and is no sample, context switch or memory event. It is parsed
// when it is replayed.
struct Operation {
  enum class Family : uint8_t {
    kDisk,
    kFile,
    kHardFault,
    kPageFault,
    kNetwork,
    kInterrupt,
    kCounterSample,
    kAllocationTick
  };

  Family family = Family::kDisk;
  Bytes bytes;
  // Whose stack it has, if the record says.
  uint32_t pid = kNoId;
  uint32_t tid = kNoId;
  uint64_t address = 0;  // Of the code that ran, to stand in for a missing stack. 0 if unknown.
};

// Nothing for any other record. The result's bytes are the record's own.
std::optional<Operation> AsOperation(const Record& record);

}  // namespace tracelode::etl
