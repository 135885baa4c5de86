#include "trace/engines/slices.h"

#include "base/containers/search.h"

namespace tracelode {

Slices::Slices(const Trace& trace) : threads_(trace.threads.size()) {
  for (const Marker& marker : trace.markers.rows) {
    if (marker.category != SliceCategory::kNone)
      threads_[marker.thread].slices.push_back({&marker});
  }
  for (const ThreadIndex thread : threads_.indexes()) Nest(threads_[thread]);
}

const Marker* Slices::InnermostAt(ThreadIndex thread, TimeNs time) const {
  const Change* change = LastAtOrBefore(threads_[thread].changes, time, &Change::time);
  return change == nullptr ? nullptr : change->innermost;
}

// Clocks are rounded, so a slice can outlast the one around it. The later then counts to its end.
void Slices::Nest(ThreadSlices& thread) {
  SortBy(thread.slices, [](const Slice& slice) {
    return std::tuple(slice.marker->time.begin, ~slice.marker->time.end, slice.marker->category);
  });
  std::vector<const Marker*> open;
  const auto close_until = [&](TimeNs time) {
    while (!open.empty() && open.back()->time.end <= time) {
      const TimeNs end = open.back()->time.end;
      while (!open.empty() && open.back()->time.end <= end) open.pop_back();
      thread.changes.push_back({end, open.empty() ? nullptr : open.back()});
    }
  };
  for (Slice& slice : thread.slices) {
    const Marker& marker = *slice.marker;
    if (!NestsOnThread(marker.category)) continue;
    close_until(marker.time.begin);
    slice.depth = static_cast<uint32_t>(open.size());
    if (marker.time.empty()) continue;
    open.push_back(&marker);
    thread.changes.push_back({marker.time.begin, &marker});
  }
  close_until(kAfterTrace);
}

}  // namespace tracelode
