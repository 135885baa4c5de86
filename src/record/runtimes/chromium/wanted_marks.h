#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "record/linux/loop/graph_source.h"
#include "trace/model/trace.h"

namespace tracelode::record {

// Checks the trace's marks against the snapshots that were taken inside them. A thread that began
// before MarkStops reached it passes its marks without stopping.
class WantedMarks {
 public:
  WantedMarks(const Trace& trace, std::span<const std::string> globs)
      : trace_(trace), globs_(globs) {}

  std::span<const std::string> globs() const { return globs_; }

  // Call it before the trace's markers are saved and dropped.
  void FindNewMarks();
  void NoteStop(ThreadIndex thread, std::string mark);
  bool has_passed_marks() const { return !passed_.empty(); }
  // The name of the thread's first mark before `time` at which it did not stop.
  std::optional<std::string> TakePassed(ThreadIndex thread, TimeNs time);
  void ReportMissing(GraphSource& graphs) const;

 private:
  void DropStopped();

  const Trace& trace_;
  std::span<const std::string> globs_;
  std::set<std::pair<ThreadIndex, TimeNs>> seen_;
  std::vector<Marker> passed_;
  // Stops and marks arrive by different ways, in either order.
  std::multiset<std::pair<ThreadIndex, std::string>> unmatched_stops_;
};

}  // namespace tracelode::record
