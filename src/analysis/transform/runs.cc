#include "analysis/transform/runs.h"

#include "analysis/transform/extract.h"
#include "base/error.h"
#include "trace/model/time_shift.h"

namespace tracelode {

void AppendRun(Trace run, Trace& joined) {
  constexpr TimeNs kLongest = TimeNs{1} << 60;
  Recording& recording = joined.recording;
  const bool is_first = recording.format.empty();
  const TimeRange extent = run.Extent().Intersect({-kLongest, kLongest});
  if (recording.duration > kLongest) throw Error("the runs are too long to be joined");
  const TimeNs shift = (is_first ? 0 : recording.duration + 1) - extent.begin;
  ShiftTimes(run, shift, extent);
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
  recording.duration = extent.end + shift;
}

}  // namespace tracelode
