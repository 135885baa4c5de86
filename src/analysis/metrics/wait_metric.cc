#include "analysis/metrics/wait_metric.h"

#include <fmt/core.h>

#include "analysis/metrics/metric.h"
#include "analysis/metrics/wait_files.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

SelectedWait Clip(const WaitTable& waits, size_t row, const Selection& selection) {
  const WaitPart part = selection.request().wait_part;
  SelectedWait wait = {row};
  if (part != WaitPart::kRunnable) {
    wait.blocked = selection.Overlap(waits.thread[row], {waits.begin[row], waits.ready[row]});
  }
  if (part != WaitPart::kBlocked) {
    wait.runnable = selection.Overlap(waits.thread[row], {waits.ready[row], waits.end[row]});
  }
  return wait;
}

std::string ExplainLackOfWaits(const Recording& recording) {
  const std::string none = "The trace has no waits. ";
  if (recording.source_format() == "etl") {
    return none +
           "ETW records them with xperf -on PROC_THREAD+LOADER+CSWITCH+DISPATCHER -stackwalk "
           "CSwitch+ReadyThread, or wpr -start CPU, and 'tracelode record' without --no-waits.";
  }
  if (recording.source_format() == "perf") return none + "perf records them with --switch-events.";
  return none + "'tracelode record' has them, unless it is given --no-waits.";
}

Weight WeightOf(const SelectedWait& wait) {
  return {wait.blocked + wait.runnable, wait.runnable};
}

void ListWaits(const Trace& trace, const Selection& selection, const TimedStackSink& sink) {
  const WaitPart part = selection.request().wait_part;
  ForEachSelectedWait(trace, selection, [&](const SelectedWait& selected) {
    const Wait wait = trace.waits[selected.row];
    const TimeRange asked = {part == WaitPart::kRunnable ? wait.ready : wait.begin,
                             part == WaitPart::kBlocked ? wait.ready : wait.end};
    for (const TimeRange& time : selection.PartsOf(wait.thread, asked)) {
      sink(wait.thread, {wait.stack, time, time.end - time.begin});
    }
  });
}

void CollectWaits(const Trace& trace, const Selection& selection, ProfileBuilder& profile) {
  const WaitTable& waits = trace.waits;
  const WaitFiles files(trace);
  TimeNs for_files = 0;
  TimeNs stackless = 0;
  std::vector<std::string> notes =
      ForEachSelectedWait(trace, selection, [&](const SelectedWait& wait) {
        profile.Add(waits.thread[wait.row], waits.stack[wait.row], WeightOf(wait));
        if (!waits.stack[wait.row].valid()) stackless += WeightOf(wait).value;
        if (!files.empty() && !files.Of(wait.row).empty()) for_files += WeightOf(wait).value;
      });
  if (for_files > 0) {
    profile.AddNote(fmt::format("Reads from a disk explain {}; --by file says of which files.",
                                FormatDuration(for_files)));
  }
  for (std::string& note : notes) profile.AddNote(std::move(note));
  NoteStacklessWaits(trace, stackless, profile);
}

void ListFilesOfWaits(const Trace& trace, const Selection& selection, const SubjectSink& sink) {
  const WaitFiles files(trace);
  ForEachSelectedWait(trace, selection,
                      [&](const SelectedWait& wait) { sink(files.Of(wait.row), WeightOf(wait)); });
}

}  // namespace

WaitFilter::Verdict WaitFilter::Judge(size_t row) {
  if (includes_all_) return Verdict::kCounts;
  const WaitFlags flags = trace_.waits.flags[row];
  if (flags.predates_recording) return Verdict::kPredatesRecording;
  // Most helpers sleep through the recording's end, while a wait that ended has served a purpose.
  const bool is_idle = flags.is_open ? idle_.IsIdle(row) : idle_.IsSurelyIdle(row);
  return is_idle ? Verdict::kIdle : Verdict::kCounts;
}

void OmittedWaits::Add(TimeNs time) {
  ++count_;
  AddChecked(time_, time);
}

void OmittedWaits::AddNoteTo(std::vector<std::string>& notes) const {
  if (count_ == 0) return;
  notes.push_back(fmt::format("Left out: {} in {} {}; --open-waits includes them.",
                              FormatDuration(time_), FormatCountOf(count_, "wait"), which_));
}

void NoteStacklessWaits(const Trace& trace, TimeNs stackless, ProfileBuilder& profile) {
  if (stackless <= profile.total().value / 10 || !trace.recording.system.starts_with("Linux"))
    return;
  profile.AddNote(
      "[no stack] is time in waits whose stack is unknown. Without root, those are the short waits "
      "of sandboxed, static or attached programs, and most waits for a free CPU.");
}

std::vector<std::string> ForEachSelectedWait(
    const Trace& trace, const Selection& selection,
    const std::function<void(const SelectedWait&)>& visit) {
  if (trace.waits.size() == 0) {
    return {ExplainLackOfWaits(trace.recording)};
  }

  WaitFilter filter(trace, selection);
  OmittedWaits older("that began before the recording");
  OmittedWaits idle(kOfIdleThreads);
  for (size_t row = 0; row < trace.waits.size(); ++row) {
    const SelectedWait wait = Clip(trace.waits, row, selection);
    if (wait.blocked + wait.runnable == 0) continue;
    const WaitFilter::Verdict verdict = filter.Judge(row);
    if (verdict == WaitFilter::Verdict::kCounts) {
      visit(wait);
    } else {
      (verdict == WaitFilter::Verdict::kIdle ? idle : older).Add(wait.blocked + wait.runnable);
    }
  }
  std::vector<std::string> notes;
  older.AddNoteTo(notes);
  idle.AddNoteTo(notes);
  return notes;
}

const Metric kWaitMetric = {
    .name = "wait",
    .meaning = "time off the CPU",
    .unit = Unit::kNanoseconds,
    .detail_name = "runnable",
    .detail_unit = Unit::kNanoseconds,
    .remainder_name = "blocked",
    .data = MetricData::kWaits,
    .filters = {.wait_part = true, .open_waits = true},
    .is_recorded = [](const Trace& trace) { return trace.waits.size() > 0; },
    .collect = CollectWaits,
    .list_events = ListWaits,
    .subject = "file",
    .list_subjects = ListFilesOfWaits};

}  // namespace tracelode
