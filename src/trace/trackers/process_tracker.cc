#include "trace/trackers/process_tracker.h"

#include <algorithm>

namespace tracelode {
namespace {

// When a lifetime began that takes over an id. If its start was not seen, that was at the earliest
// just after its predecessor was last seen.
template <typename Known>
TimeNs BeginningOf(Observation observation, TimeNs time, const Known* predecessor) {
  if (observation == Observation::kStart) return time;
  return predecessor == nullptr ? kBeforeTrace : std::min(predecessor->last_seen + 1, time);
}

void EndBy(TimeRange& lifetime, TimeNs time) {
  lifetime.end = std::min(lifetime.end, time);
}

}  // namespace

ProcessTracker::ProcessTracker(Trace& trace) : trace_(trace) {
  for (const ProcessIndex index : trace.processes.indexes()) {
    const Process& process = trace.processes[index];
    // Another file's clock may put an event a little before its process began.
    const TimeNs since =
        pids_.Find(process.pid, kAfterTrace) == nullptr ? kBeforeTrace : process.lifetime.begin;
    pids_.Add(process.pid, since, {index, since});
  }
}

ProcessIndex ProcessTracker::ObserveProcess(Observation observation, TimeNs time,
                                            const ProcessDescription& described) {
  ++changes_;
  KnownProcess* known = pids_.Find(described.pid, time);
  if (observation == Observation::kStart || known == nullptr || !IsSameProcess(*known, described)) {
    known = &AddProcess(described.pid, BeginningOf(observation, time, known));
  }
  known->last_seen = time;
  known->instance = described.instance;

  Process& process = trace_.processes[known->index];
  if (process.parent_pid == kUnknownOsId) process.parent_pid = described.parent_pid;
  if (!process.name.valid()) process.name = trace_.strings.Intern(described.name);
  if (!process.command_line.valid()) {
    process.command_line = trace_.strings.Intern(described.command_line);
  }
  if (observation == Observation::kEnd) EndBy(process.lifetime, time);
  return known->index;
}

ThreadIndex ProcessTracker::ObserveThread(Observation observation, TimeNs time, OsId pid,
                                          OsId tid) {
  ++changes_;
  ProcessIndex process = ProcessAt(time, pid);
  // An ended process starts no threads: the start of the pid's next holder was lost.
  if (observation == Observation::kStart && time > trace_.processes[process].lifetime.end) {
    process = AddProcess(pid, time).index;
  }

  KnownThread* known = tids_.Find(tid, time);
  if (observation == Observation::kStart || known == nullptr ||
      trace_.threads[known->index].process != process) {
    known = &AddThread(tid, process, BeginningOf(observation, time, known));
  }
  known->last_seen = time;
  known->was_observed = true;
  if (observation == Observation::kEnd) EndBy(trace_.threads[known->index].lifetime, time);
  return known->index;
}

ProcessIndex ProcessTracker::ProcessAt(TimeNs time, OsId pid) {
  const KnownProcess* known = pids_.Find(pid, time);
  return known != nullptr ? known->index : AddProcess(pid, kBeforeTrace).index;
}

ThreadIndex ProcessTracker::LookUpThread(TimeNs time, OsId pid, OsId tid) {
  const KnownThread* known = tids_.Find(tid, time);
  if (known == nullptr) return AddThread(tid, RunningProcessAt(time, pid), kBeforeTrace).index;

  Thread& thread = trace_.threads[known->index];
  const Process& owner = trace_.processes[thread.process];
  const TimeNs end = std::min(thread.lifetime.end, owner.lifetime.end);
  const bool agrees = pid <= 0 || pid == owner.pid;
  if (known->was_observed && time <= end && agrees) {
    recent_[SlotOf(tid)] = {tid, owner.pid, changes_, {thread.lifetime.begin, end}, known->index};
    return known->index;
  }
  const OsId owner_pid = owner.pid;
  const ProcessIndex process = RunningProcessAt(time, pid == kUnknownOsId ? owner_pid : pid);
  if (owner_pid == kUnknownOsId) thread.process = process;
  return process == thread.process ? known->index : AddThread(tid, process, time).index;
}

ProcessIndex ProcessTracker::RunningProcessAt(TimeNs time, OsId pid) {
  // The last thread runs on for a moment after its process's end. Later it is another process.
  constexpr TimeNs kLongestExit = 1'000'000'000;
  const ProcessIndex process = ProcessAt(time, pid);
  return time - kLongestExit > trace_.processes[process].lifetime.end ? AddProcess(pid, time).index
                                                                      : process;
}

bool ProcessTracker::IsSameProcess(const KnownProcess& known,
                                   const ProcessDescription& described) const {
  const Process& process = trace_.processes[known.index];
  const std::string_view name = trace_.strings[process.name];
  // Some events carry only the first characters of a long name.
  if (!name.starts_with(described.name) && !described.name.starts_with(name)) return false;
  return process.lifetime.end == kAfterTrace || known.instance == described.instance;
}

ProcessTracker::KnownProcess& ProcessTracker::AddProcess(OsId pid, TimeNs since) {
  ++changes_;
  if (const KnownProcess* predecessor = pids_.Find(pid, since)) {
    EndBy(trace_.processes[predecessor->index].lifetime, since);
  }
  const ProcessIndex index = trace_.processes.Add({.pid = pid, .lifetime = {since, kAfterTrace}});
  return pids_.Add(pid, since, {index, since});
}

ProcessTracker::KnownThread& ProcessTracker::AddThread(OsId tid, ProcessIndex process,
                                                       TimeNs since) {
  ++changes_;
  if (const KnownThread* predecessor = tids_.Find(tid, since)) {
    EndBy(trace_.threads[predecessor->index].lifetime, since);
  }
  const ThreadIndex index =
      trace_.threads.Add({.tid = tid, .process = process, .lifetime = {since, kAfterTrace}});
  return tids_.Add(tid, since, {index, since});
}

}  // namespace tracelode
