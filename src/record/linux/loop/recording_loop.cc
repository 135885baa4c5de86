#include "record/linux/loop/recording_loop.h"

#include <algorithm>
#include <utility>

namespace tracelode::record {
namespace {

constexpr TimeNs kPollInterval = 25 * kMillisecond;
constexpr TimeNs kSlowPollInterval = 100 * kMillisecond;

}  // namespace

RecordingLoop::RecordingLoop(Trace& trace, LoopClock& clock, LeadingSource& leader,
                             const std::vector<Source*>& others, Sink& sink,
                             EndListener on_early_end)
    : trace_(trace),
      clock_(clock),
      leader_(leader),
      sources_({&leader}),
      sink_(sink),
      on_early_end_(std::move(on_early_end)) {
  sources_.insert(sources_.end(), others.begin(), others.end());
}

void RecordingLoop::Step(TimeNs deadline) {
  TimeNs wake_at = std::min(next_poll_, deadline);
  poll_entries_.clear();
  entry_ends_.clear();
  for (Source* source : sources_) {
    source->AddPollEntries(poll_entries_);
    entry_ends_.push_back(poll_entries_.size());
    wake_at = std::min(wake_at, drained_until_ + source->TimeToNextVisit(drained_until_));
  }
  clock_.WaitUntil(wake_at, poll_entries_);

  Drain();
  for (size_t i = 0, begin = 0; i < sources_.size(); begin = entry_ends_[i++])
    sources_[i]->Serve(std::span(poll_entries_).subspan(begin, entry_ends_[i] - begin));
  // A full buffer may wake us a little before the poll is due, and saves another waking.
  if (drained_until_ >= next_poll_ - kPollInterval / 3) DoPeriodicWork();
  if (std::any_of(sources_.begin(), sources_.end(), std::mem_fn(&Source::IsFull))) Save();
}

void RecordingLoop::Drain() {
  const TimeNs until = clock_.Now();
  const LeadingSource::AdvanceOthers advance = [&](TimeNs time) {
    for (Source* source : sources_) source->Advance(time);
  };
  for (Source* source : sources_) source->BeforeDrain();
  leader_.Drain(until, advance);
  drained_until_ = until;
  advance(until);
}

void RecordingLoop::Stop() {
  if (stopped_at_) return;
  for (Source* source : sources_) source->PrepareStop();
  leader_.StopSampling();
  Drain();
  stopped_at_ = drained_until_;
  for (Source* source : sources_) source->Stop(drained_until_);
}

void RecordingLoop::Finish() {
  Stop();
  Drain();
  std::for_each(sources_.rbegin(), sources_.rend(), std::mem_fn(&Source::Finish));
  Save();
}

void RecordingLoop::AddSlowData() {
  for (Source* source : sources_) source->AddSlowData();
  Save();
}

void RecordingLoop::DoPeriodicWork() {
  const TimeNs now = drained_until_;
  const bool is_slow_poll = now >= next_slow_poll_ || now >= next_save_;
  next_poll_ = now + kPollInterval;
  if (is_slow_poll) next_slow_poll_ = now + kSlowPollInterval;
  for (Source* source : sources_) source->Poll(now, is_slow_poll);
  for (Source* source : sources_) source->Release(now - kWaitForNames);
  if (now < next_save_) return;
  next_save_ = now + kSaveInterval;
  Save();
}

void RecordingLoop::Save() {
  trace_.recording.duration =
      stopped_at_.value_or(std::max<TimeNs>(drained_until_ - kWaitForNames, 0));
  LateChanges changes;
  for (Source* source : sources_) source->PrepareSave(drained_until_, changes);
  trace_.problems = {};
  for (Source* source : sources_) source->ReportProblems(trace_.problems);
  sink_.ReportProblems(trace_.problems);

  sink_.Take(changes, stopped_at_.has_value());
  if (const StackTree* stacks = leader_.PruneStacks()) sink_.BeginCpuStacks(*stacks);
  if (stopped_at_) return;
  if (const std::optional<std::string> cause = sink_.CauseOfEnd()) {
    on_early_end_(*cause);
    Stop();
  }
}

}  // namespace tracelode::record
