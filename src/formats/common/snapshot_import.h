#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/model/trace.h"
#include "trace/trackers/heap_tracker.h"
#include "trace/trackers/marker_tracker.h"
#include "trace/trackers/process_tracker.h"

namespace tracelode {

// Brings memory snapshots, and the traces that browsers write, into a trace. If the trace holds a
// recording of the same run, they join its clock, processes and modules. Otherwise they are the
// recording.
class SnapshotImport {
 public:
  explicit SnapshotImport(Trace& trace);

  void BeginFile(const SourceFile& file, std::string_view format);
  // From the monotonic clock, or Windows' performance counter.
  TimeNs TimeOf(uint64_t nanoseconds);
  // The same for a moment that may lie long before the file's other events, and should not move
  // the trace's start.
  TimeNs OutlyingTimeOf(uint64_t nanoseconds);
  // Makes the trace last at least to a time that was computed from those.
  TimeNs Note(TimeNs time);
  // For files that have no clock: the moment of the `number`th of `count`, counted from 0.
  TimeNs UntimedMoment(OsId pid, size_t number, size_t count);

  // These two make a row if the trace has none.
  ProcessIndex ProcessAt(TimeNs time, OsId pid) { return processes_.ProcessAt(time, pid); }
  // Without a tid, it is the main thread.
  ThreadIndex ThreadOf(ProcessIndex process, OsId tid = kUnknownOsId);
  // The recording's own names win.
  void NameProcess(OsId pid, std::string_view name);
  void NameThread(OsId pid, OsId tid, std::string_view name) { thread_names_[{pid, tid}] = name; }

  // In any order.
  void AddReading(TimeNs time, OsId pid, std::string_view counter, uint64_t bytes);
  void AddReading(TimeNs time, const Counter& counter, int64_t value);

  void Finish();

  bool is_alone() const { return is_alone_; }
  // Whether times of the files compare with those of any recording beside them.
  bool has_common_clock() const { return is_alone_ || trace_.recording.clock_origin; }
  Trace& trace() { return trace_; }
  HeapTracker& heaps() { return heaps_; }
  MarkerTracker& markers() { return markers_; }

 private:
  void EndFile();
  void AddNames();
  void StartAtFirstEvent();

  Trace& trace_;
  HeapTracker heaps_;
  ProcessTracker processes_;
  MarkerTracker markers_;
  bool is_alone_;
  size_t own_counters_;  // Those that the recording has itself.
  std::optional<uint64_t> origin_;
  std::string file_name_;
  TimeRange file_times_ = kNever;
  TimeRange all_times_ = kNever;
  std::map<std::pair<ProcessIndex, OsId>, ThreadIndex> threads_;
  std::map<OsId, std::string> process_names_;
  std::map<std::pair<OsId, OsId>, std::string> thread_names_;
  std::vector<CounterPoint> readings_;
};

// The load of the build with the module's debug id in `process`. If there is none, `module` is
// added with one.
ModuleLoad FindOrAddLoad(Trace& trace, ProcessIndex process, const Module& module, uint64_t base);

}  // namespace tracelode
