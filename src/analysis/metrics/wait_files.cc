#include "analysis/metrics/wait_files.h"

#include <algorithm>

#include "base/containers/search.h"
#include "trace/engines/event_names.h"

namespace tracelode {

WaitFiles::WaitFiles(const Trace& trace) : trace_(trace) {
  for (const Marker& marker : trace.markers.rows) {
    const bool is_hard_fault = marker.category == SliceCategory::kHardFault;
    if (!is_hard_fault &&
        (marker.category != SliceCategory::kDisk || trace.strings[marker.name] != kDiskReadSlice))
      continue;
    for (const MarkerField& field : trace.markers.FieldsOf(marker)) {
      const auto* file = std::get_if<StringIndex>(&field.value);
      if (file != nullptr && trace.strings[field.key] == kFileField)
        reads_[marker.thread].push_back({marker.time, *file, is_hard_fault});
    }
  }
  for (auto thread = reads_.begin(); thread != reads_.end(); ++thread)
    SortBy(thread.value(), [](const Read& read) { return read.time.end; });
}

std::string_view WaitFiles::Of(size_t wait_row) const {
  // A read that ended long before or after the wake-up was asynchronous.
  constexpr TimeNs kLongestWakeup = kMillisecond / 2;
  const Wait wait = trace_.waits[wait_row];
  const auto own = reads_.find(wait.thread);
  if (own == reads_.end() || wait.ready == wait.begin) return {};
  const TimeNs earliest_end = std::max(wait.begin, wait.ready - kLongestWakeup);
  auto read = std::partition_point(own->second.begin(), own->second.end(), [&](const Read& other) {
    return other.time.end < earliest_end;
  });
  for (; read != own->second.end(); ++read) {
    const bool is_near = read->time.end <= wait.ready + kLongestWakeup;
    // A hard fault is over only once its thread runs again.
    if (read->time.begin <= wait.begin && (is_near || read->is_hard_fault))
      return trace_.strings[read->file];
    if (!is_near) break;
  }
  return {};
}

}  // namespace tracelode
