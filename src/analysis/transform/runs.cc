#include "analysis/transform/runs.h"

#include <algorithm>

#include "analysis/transform/extract.h"
#include "base/error.h"

namespace tracelode {
namespace {

class TimeShift {
 public:
  TimeShift(TimeRange extent, TimeNs new_begin)
      : extent_(extent), shift_(new_begin - extent.begin) {}

  void ApplyTo(Trace& trace) const {
    for (const ProcessIndex process : trace.processes.indexes()) {
      Move(trace.processes[process].lifetime);
    }
    for (const ThreadIndex thread : trace.threads.indexes()) Move(trace.threads[thread].lifetime);
    for (ModuleLoad& load : trace.module_loads) Move(load.lifetime);
    for (Marker& marker : trace.markers.rows) Move(marker.time);
    for (Column<TimeNs>* column : {&trace.samples.time, &trace.waits.begin, &trace.waits.ready,
                                   &trace.waits.end, &trace.heap.blocks.time}) {
      for (TimeNs& time : *column) Move(time);
    }
    for (TimeNs& time : trace.heap.blocks.freed_at) {
      if (time != kAfterTrace) Move(time);
    }
    for (OlderFree& older : trace.heap.older_frees) Move(older.time);
    for (HeapSnapshot& snapshot : trace.heap.snapshots) Move(snapshot.time);
    for (VmEvent& event : trace.vm.events) Move(event.time);
    for (CounterPoint& point : trace.counters.points) Move(point.time);
  }

  TimeNs new_end() const { return extent_.end + shift_; }

 private:
  void Move(TimeNs& time) const { time = std::clamp(time, extent_.begin, extent_.end) + shift_; }
  void Move(TimeRange& range) const {
    Move(range.begin);
    Move(range.end);
  }

  TimeRange extent_;
  TimeNs shift_;
};

}  // namespace

void AppendRun(Trace run, Trace& joined) {
  constexpr TimeNs kLongest = TimeNs{1} << 60;
  Recording& recording = joined.recording;
  const bool is_first = recording.format.empty();
  const TimeRange extent = run.Extent().Intersect({-kLongest, kLongest});
  if (recording.duration > kLongest) throw Error("the runs are too long to be joined");
  const TimeShift shift(extent, is_first ? 0 : recording.duration + 1);
  shift.ApplyTo(run);
  CopyEvents(run, joined);

  joined.problems.AddAll(run.problems);
  if (is_first) {
    recording = run.recording;
  } else {
    const std::vector<SourceFile>& files = run.recording.files;
    recording.files.insert(recording.files.end(), files.begin(), files.end());
    recording.records += run.recording.records;
    recording.providers.clear();
    recording.clock_origin.reset();
    if (recording.command_end != run.recording.command_end) recording.command_end = {};
    recording.is_excerpt |= run.recording.is_excerpt;
  }
  recording.duration = shift.new_end();
}

}  // namespace tracelode
