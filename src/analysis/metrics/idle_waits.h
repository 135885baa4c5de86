#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "analysis/select/selection.h"
#include "base/containers/hash.h"
#include "trace/model/trace.h"

namespace tracelode {

// Tells the waits in which a helper thread has nothing to do from those that hold work up. A
// runtime has many such threads, and each waits for as long as the process lives.
//
// A wait can only be idle if it is in a call that waits for work, such as on a condition variable,
// and never on a lock, a join or I/O. No wait of a main thread is, and none in a process of which
// the selection names only some threads.
class IdleWaits {
 public:
  IdleWaits(const Trace& trace, const Selection& selection);

  // Its thread is one of several that wait there, comes back there, or has never worked.
  bool IsIdle(size_t row);
  // A stricter test: its stack shows a pool, or the loop of a thread that has never worked.
  bool IsSurelyIdle(size_t row);
  // Its thread has never worked, whatever the wait is for.
  bool IsOfDormantThread(size_t row) const;

 private:
  // Where a stack waits: its innermost frames outside the system's own code.
  using Callers = std::array<FrameIndex, 4>;
  struct Place {
    Callers callers;
    bool waits_for_work = false;
  };
  // How one process uses one place.
  struct Uses {
    ThreadIndex first_thread;
    uint32_t waits = 0;
    bool has_several_threads = false;
  };
  struct ThreadFacts {
    bool may_be_idle = false;
    bool is_main = false;
    uint32_t samples = 0;  // Up to a few.
  };

  void FindHelpers(const Selection& selection);
  const Place& PlaceOf(StackIndex stack);
  // Null unless it is a helper's wait for work.
  Uses* UsesOf(size_t row);

  const Trace& trace_;
  Table<ThreadIndex, ThreadFacts> threads_;
  HashMap<StackIndex, Place> places_;
  HashMap<std::tuple<ProcessIndex, FrameIndex, FrameIndex, FrameIndex, FrameIndex>, Uses> uses_;
};

}  // namespace tracelode
