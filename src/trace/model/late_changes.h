#pragma once

#include <cstdint>
#include <vector>

#include "base/containers/column.h"
#include "trace/model/indexes.h"
#include "trace/model/time.h"

// What a recorder learns about events after it has saved them and let go of them. Each names its
// event by a number, which counts the rows of that table from the recording's start.
namespace tracelode {

// Another stack for an event, because a name arrived after it.
struct StackCorrection {
  enum class Of : uint8_t { kSample, kWait, kStackEvent };

  Of table = Of::kSample;
  uint64_t event = 0;
  StackIndex stack;
};

struct LateFree {
  TimeNs time = 0;
  uint64_t block = 0;
};

// The block has turned out to be a pool that `heap` carves up.
struct LatePool {
  uint64_t block = 0;
  HeapIndex heap;
};

struct LateChanges {
  std::vector<StackCorrection> stacks;
  Column<LateFree> frees;
  Column<LatePool> pools;
};

}  // namespace tracelode
