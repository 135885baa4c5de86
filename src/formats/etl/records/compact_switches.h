#pragma once

#include <cstdint>
#include <vector>

#include "base/io/byte_reader.h"
#include "formats/etl/records/payloads.h"

namespace tracelode::etl {

// A compact switch names only the thread that leaves. The one that enters is the one that leaves
// at the CPU's next switch.
struct CompactSwitch {
  int64_t ticks = 0;
  uint32_t old_tid = 0;
  uint8_t wait_reason = 0;
  ThreadState old_state = ThreadState::kRunning;
};

// Appends the switches of one batch. Returns false if the batch ends in the middle of one.
bool ParseCompactSwitches(Bytes payload, uint32_t os_build, std::vector<CompactSwitch>& switches);

}  // namespace tracelode::etl
