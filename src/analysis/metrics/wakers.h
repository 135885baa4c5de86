#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "analysis/select/selection.h"
#include "trace/model/trace.h"

namespace tracelode {

// The waits of one thread that one waker ended.
struct WakerRow {
  ThreadIndex waiter;
  ThreadIndex waker;  // None for an interrupt, or if the trace does not say.
  bool by_interrupt = false;
  uint64_t waits = 0;
  TimeNs blocked = 0;
  // Where the waker was, with the blocked time that it ended there. Heaviest first.
  std::vector<std::pair<StackIndex, TimeNs>> waker_stacks;
};

struct Wakers {
  std::vector<WakerRow> rows;  // Heaviest first.
  TimeNs blocked = 0;
  std::vector<std::string> notes;
};

// The selection chooses the waiting threads. Their wakers can be anywhere.
Wakers FindWakers(const Trace& trace, const Selection& selection);

}  // namespace tracelode
