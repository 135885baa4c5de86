#include "analysis/transform/runs.h"

#include <algorithm>

#include "analysis/transform/extract.h"
#include "base/error.h"
#include "trace/model/table_passes.h"

namespace tracelode {
namespace {

class TimeShift {
 public:
  TimeShift(TimeRange extent, TimeNs new_begin)
      : extent_(extent), shift_(new_begin - extent.begin) {}

  void ApplyTo(Trace& trace) const {
    schema::ForEachTable([&]<typename Description>(Description /*table*/) {
      if constexpr (Description::kInfo.rows != schema::Rows::kShared)
        schema::ChangeRows<Description>(trace,
                                        [&](auto& row) { Description::Columns(row, *this); });
    });
  }

  void operator()(schema::Time /*role*/, TimeNs& time) const { Move(time); }
  void operator()(schema::End /*role*/, TimeNs& time) const {
    if (time != kAfterTrace) Move(time);
  }
  void operator()(schema::Lifetime /*role*/, TimeRange& lifetime) const {
    Move(lifetime.begin);
    Move(lifetime.end);
  }
  void operator()(auto /*role*/, auto& /*cell*/) const {}

  TimeNs new_end() const { return extent_.end + shift_; }

 private:
  void Move(TimeNs& time) const { time = std::clamp(time, extent_.begin, extent_.end) + shift_; }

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
