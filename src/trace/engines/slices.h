#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trace/model/trace.h"

namespace tracelode {

struct Slice {
  const Marker* marker = nullptr;
  uint32_t depth = 0;  // How many slices of its thread's track enclose it. 0 on other tracks.
};

// The markers that have a category, nested on their threads. The trace's markers must not change
// while this lives.
class Slices {
 public:
  explicit Slices(const Trace& trace);

  // By their beginning, each before those that it encloses.
  std::span<const Slice> Of(ThreadIndex thread) const { return threads_[thread].slices; }
  // The innermost slice on the thread's own track, or null.
  const Marker* InnermostAt(ThreadIndex thread, TimeNs time) const;
  SliceCategory CategoryAt(ThreadIndex thread, TimeNs time) const {
    const Marker* slice = InnermostAt(thread, time);
    return slice == nullptr ? SliceCategory::kNone : slice->category;
  }

 private:
  struct Change {
    TimeNs time = 0;
    const Marker* innermost = nullptr;
  };

  struct ThreadSlices {
    std::vector<Slice> slices;
    std::vector<Change> changes;
  };

  static void Nest(ThreadSlices& thread);

  Table<ThreadIndex, ThreadSlices> threads_;
};

}  // namespace tracelode
