// CPU time and waits together. Waits are exact and samples are estimates, so a thread's samples are
// fitted into the time that its waits leave. Its total is then the selected time.

#include <algorithm>
#include <functional>

#include "analysis/metrics/activity.h"
#include "analysis/metrics/idle_waits.h"
#include "analysis/metrics/metric.h"
#include "analysis/metrics/profile.h"
#include "analysis/metrics/wait_metric.h"

namespace tracelode {
namespace {

class WallClock {
 public:
  using Visit = std::function<void(ThreadIndex, const TimedStack&, bool is_running)>;

  WallClock(const Trace& trace, const Selection& selection, const Visit& visit)
      : trace_(trace), selection_(selection), visit_(visit), threads_(trace.threads.size()) {}

  // Returns notes as a Profile has them.
  std::vector<std::string> Run() {
    for (const ThreadIndex thread : trace_.threads.indexes()) {
      const TimeRange lifetime = LifetimeOf(thread);
      threads_[thread].unexplained = lifetime.empty() ? 0 : selection_.Overlap(thread, lifetime);
    }
    std::vector<std::string> notes;
    VisitWaits(notes);
    VisitSamples();
    VisitUnexplainedTime();
    return notes;
  }

 private:
  struct ThreadTime {
    TimeNs unexplained = 0;  // Its selected time, less what has been visited.
    TimeNs sampled = 0;      // The periods of the samples that are still to be visited.
    bool has_events = false;
  };

  TimeRange LifetimeOf(ThreadIndex index) const {
    const Thread& thread = trace_.threads[index];
    const TimeRange extent = trace_.Extent();
    return thread.lifetime.Intersect(trace_.processes[thread.process].lifetime)
        .Intersect({extent.begin, extent.end - 1});
  }

  void VisitWaits(std::vector<std::string>& notes) {
    IdleWaits idle(trace_, selection_);
    OmittedWaits omitted(kOfIdleThreads);
    for (size_t row = 0; row < trace_.waits.size(); ++row) {
      const Wait wait = trace_.waits[row];
      const TimeNs length = selection_.Overlap(wait.thread, {wait.begin, wait.end});
      if (length == 0) continue;
      ThreadTime& time = threads_[wait.thread];
      time.unexplained -= std::min(length, time.unexplained);
      time.has_events = true;
      // Most of a machine's processes sleep through a whole recording.
      const bool is_dormant =
          wait.flags.predates_recording && idle.IsOfDormantThread(row) && !NamesAny();
      if (!selection_.request().include_open_waits && (is_dormant || idle.IsIdle(row))) {
        omitted.Add(length);
        continue;
      }
      for (const TimeRange& part : selection_.PartsOf(wait.thread, {wait.begin, wait.end})) {
        visit_(wait.thread, {wait.stack, part, part.end - part.begin}, /*is_running=*/false);
      }
    }
    omitted.AddNoteTo(notes);
  }

  template <typename VisitSample>
  void ForEachSample(const VisitSample& visit) const {
    const auto [first, last] = trace_.samples.RowsIn(selection_.request().time);
    for (size_t row = first; row < last; ++row) {
      const Sample sample = trace_.samples[row];
      const Thread& thread = trace_.threads[sample.thread];
      // An idle sample is of a sleeping thread, unless it is of the system's idle process.
      const bool is_of_idle_cpu = sample.flags.is_idle && IsIdleProcess(thread.process);
      if (selection_.Contains(sample.thread, sample.time) && sample.time < thread.lifetime.end &&
          (!is_of_idle_cpu || selection_.request().include_idle)) {
        visit(sample, has_periods_ ? sample.period_ns : ShownPeriod(0));
      }
    }
  }

  void VisitSamples() {
    ForEachSample([&](const Sample& sample, TimeNs period) {
      AddChecked(threads_[sample.thread].sampled, period);
    });
    ForEachSample([&](const Sample& sample, TimeNs period) {
      ThreadTime& time = threads_[sample.thread];
      time.has_events = true;
      TimeNs length = period;
      // Samples shrink to fit, but never grow: time that none covers may be any code's.
      if (time.sampled > time.unexplained &&
          !IsIdleProcess(trace_.threads[sample.thread].process)) {
        const double share = static_cast<double>(period) / static_cast<double>(time.sampled);
        length = RoundEstimate(share * static_cast<double>(time.unexplained));
      }
      time.sampled -= period;
      time.unexplained -= length;
      if (length == 0) return;
      visit_(sample.thread, {sample.stack, {sample.time, sample.time + length}, length},
             /*is_running=*/!sample.flags.is_idle);
    });
  }

  void VisitUnexplainedTime() const {
    if (trace_.recording.is_excerpt) return;
    const bool has_waits = trace_.waits.size() > 0;
    for (const ThreadIndex thread : threads_.indexes()) {
      const ThreadTime& time = threads_[thread];
      if (time.unexplained <= 0 || IsIdleProcess(trace_.threads[thread].process)) continue;
      // Without waits, nothing tells idle threads from others.
      if (!selection_.request().NamesThreads() && !selection_.HasInterval(thread) &&
          !(time.has_events && has_waits)) {
        continue;
      }
      const TimeNs end = selection_.PartsOf(thread, LifetimeOf(thread)).back().end;
      visit_(thread, {{}, {end - time.unexplained, end}, time.unexplained},
             /*is_running=*/has_waits);
    }
  }

  bool IsIdleProcess(ProcessIndex process) const { return trace_.processes[process].pid == 0; }
  bool NamesAny() const {
    return selection_.request().NamesThreads() || !selection_.request().processes.empty();
  }

  const Trace& trace_;
  const Selection& selection_;
  const Visit& visit_;
  Table<ThreadIndex, ThreadTime> threads_;
  bool has_periods_ = std::any_of(trace_.samples.period_ns.begin(), trace_.samples.period_ns.end(),
                                  [](TimeNs period) { return period != 0; });
};

void CollectWallTime(const Trace& trace, const Selection& selection, ProfileBuilder& profile) {
  TimeNs stackless = 0;
  const WallClock::Visit add = [&](ThreadIndex thread, const TimedStack& event, bool is_running) {
    profile.Add(thread, event.stack, {event.value, is_running ? event.value : 0});
    if (!is_running && !event.stack.valid()) stackless += event.value;
  };
  for (std::string& note : WallClock(trace, selection, add).Run()) profile.AddNote(std::move(note));
  if (trace.waits.size() == 0) {
    profile.AddNote(
        "The trace has no waits. Time that no sample covers counts only for the threads of "
        "--thread and --during, as [no stack].");
  } else {
    NoteStacklessWaits(trace, stackless, profile);
  }
}

void ListWallTime(const Trace& trace, const Selection& selection, const TimedStackSink& sink) {
  const WallClock::Visit pass = [&](ThreadIndex thread, const TimedStack& event,
                                    bool /*is_running*/) { sink(thread, event); };
  WallClock(trace, selection, pass).Run();
}

// A recorded command may never have left its CPU.
bool HasWallTime(const Trace& trace) {
  return trace.waits.size() > 0 ||
         (trace.recording.command_end.is_known() && trace.samples.size() > 0);
}

}  // namespace

const Metric kWallMetric = {.name = "wall",
                            .meaning = "time on and off the CPU",
                            .unit = Unit::kNanoseconds,
                            .detail_name = "running",
                            .detail_unit = Unit::kNanoseconds,
                            .remainder_name = "waiting",
                            .data = MetricData::kWaits,
                            .filters = {.open_waits = true},
                            .is_recorded = HasWallTime,
                            .collect = CollectWallTime,
                            .list_events = ListWallTime,
                            .sums_by_itself = true};

}  // namespace tracelode
