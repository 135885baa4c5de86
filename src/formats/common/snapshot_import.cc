#include "formats/common/snapshot_import.h"

#include <algorithm>

#include "base/containers/search.h"
#include "base/text/paths.h"
#include "trace/engines/process_roles.h"
#include "trace/model/time_shift.h"
#include "trace/trackers/counter_tracker.h"

namespace tracelode {
namespace {

constexpr ProblemKind kUnmatchedClock = {
    "unmatched_clock",
    "Snapshots and browser traces that could not be aligned with the recording's clock",
    "Their times cannot be compared with the recording's. Record perf.data with -k mono and ETW "
    "with its usual clock, and open files of one run. A .heapprofile has no times, and is put at "
    "its process's end."};

}  // namespace

SnapshotImport::SnapshotImport(Trace& trace)
    : trace_(trace),
      heaps_(trace),
      processes_(trace),
      markers_(trace),
      is_alone_(trace.recording.format.empty()),
      own_counters_(trace.counters.counters.size()),
      origin_(trace.recording.clock_origin) {
  for (const ThreadIndex index : trace.threads.indexes()) {
    const Thread& thread = trace.threads[index];
    threads_.try_emplace({thread.process, thread.tid}, index);
    threads_.try_emplace({thread.process, kUnknownOsId}, index);
  }
}

void SnapshotImport::BeginFile(const SourceFile& file, std::string_view format) {
  EndFile();
  file_name_ = file.name;
  trace_.recording.files.push_back(file);
  if (trace_.recording.format.empty()) trace_.recording.format = format;
}

TimeNs SnapshotImport::TimeOf(uint64_t nanoseconds) {
  return Note(OutlyingTimeOf(nanoseconds));
}

TimeNs SnapshotImport::OutlyingTimeOf(uint64_t nanoseconds) {
  if (!origin_) origin_ = nanoseconds;
  return TimeSince(*origin_, nanoseconds);
}

TimeNs SnapshotImport::UntimedMoment(OsId pid, size_t number, size_t count) {
  if (is_alone_) return Note(static_cast<TimeNs>(number) * kSecond);
  trace_.problems.Add(kUnmatchedClock, 1, file_name_);
  const TimeNs duration = trace_.recording.duration;
  const TimeNs end = std::min(trace_.processes[ProcessAt(duration, pid)].lifetime.end, duration);
  return end - static_cast<TimeNs>(count - number);
}

ThreadIndex SnapshotImport::ThreadOf(ProcessIndex process, OsId tid) {
  // On Linux the main thread has the process's id, and inside a sandbox it has 1.
  const bool is_main = tid == kUnknownOsId || (tid == 1 && !is_alone_);
  for (const OsId key :
       {is_main ? trace_.processes[process].pid : tid, is_main ? kUnknownOsId : tid}) {
    if (const auto known = threads_.find({process, key}); known != threads_.end())
      return known->second;
  }
  const ThreadIndex thread = trace_.threads.Add({.tid = tid, .process = process});
  if (tid == 1) threads_.try_emplace({process, kUnknownOsId}, thread);
  return threads_[{process, is_main ? kUnknownOsId : tid}] = thread;
}

// Chromium may give a child's whole command line, which is private.
void SnapshotImport::NameProcess(OsId pid, std::string_view name) {
  const size_t flags = name.find(" --");
  process_names_[pid] = flags == name.npos ? name : BaseName(name.substr(0, flags));
}

void SnapshotImport::AddReading(TimeNs time, OsId pid, std::string_view counter, uint64_t bytes) {
  AddReading(time, {ProcessAt(time, pid), trace_.strings.Intern(counter)},
             static_cast<int64_t>(std::min<uint64_t>(bytes, INT64_MAX)));
}

void SnapshotImport::AddReading(TimeNs time, const Counter& counter, int64_t value) {
  const CounterIndex index = trace_.counters.counters.Intern(counter);
  if (index.value() >= own_counters_) readings_.push_back({time, value, index});
}

void SnapshotImport::Finish() {
  EndFile();
  SortBy(readings_, &CounterPoint::time);
  CounterTracker counters(trace_.counters);
  for (const CounterPoint& point : readings_) counters.Set(point.counter, point.time, point.value);
  markers_.Finish();
  if (is_alone_) trace_.samples.SortByTime();
  AddNames();
  if (is_alone_ && all_times_.begin <= all_times_.end) StartAtFirstEvent();
}

TimeNs SnapshotImport::Note(TimeNs time) {
  for (TimeRange* times : {&file_times_, &all_times_}) {
    *times = {std::min(times->begin, time), std::max(times->end, time)};
  }
  return time;
}

void SnapshotImport::EndFile() {
  const TimeRange times = std::exchange(file_times_, kNever);
  if (is_alone_ || times.end < times.begin) return;
  const bool meets_recording = times.end >= 0 && times.begin <= trace_.recording.duration;
  if (!trace_.recording.clock_origin || !meets_recording)
    trace_.problems.Add(kUnmatchedClock, 1, file_name_);
}

void SnapshotImport::AddNames() {
  for (const ProcessIndex index : trace_.processes.indexes()) {
    Process& process = trace_.processes[index];
    if (!process.name.valid()) process.name = trace_.strings.Intern(process_names_[process.pid]);
  }
  for (const ThreadIndex index : trace_.threads.indexes()) {
    Thread& thread = trace_.threads[index];
    const auto name = thread_names_.find({trace_.processes[thread.process].pid, thread.tid});
    if (thread.name.valid() || name == thread_names_.end()) continue;
    thread.name = trace_.strings.Intern(name->second);
    StringIndex& role = trace_.processes[thread.process].role;
    if (!role.valid()) role = trace_.strings.Intern(RoleOfMainThread(name->second));
  }
}

void SnapshotImport::StartAtFirstEvent() {
  const TimeNs start = all_times_.begin;
  ShiftTimes(trace_, -start);
  trace_.recording.duration = all_times_.end - start;
  if (origin_) trace_.recording.clock_origin = *origin_ + start;
}

ModuleLoad FindOrAddLoad(Trace& trace, ProcessIndex process, const Module& module, uint64_t base) {
  for (const ModuleLoad& load : trace.module_loads) {
    if (load.process != process) continue;
    const Module& known = trace.modules[load.module];
    if (module.debug_id.valid() ? known.debug_id == module.debug_id : known.path == module.path)
      return load;
  }
  const auto is_same_build = [&](const Module& known) { return known.debug_id == module.debug_id; };
  const auto known = module.debug_id.valid()
                         ? std::find_if(trace.modules.begin(), trace.modules.end(), is_same_build)
                         : trace.modules.end();
  const ModuleIndex index = known == trace.modules.end()
                                ? trace.modules.Intern(module)
                                : ModuleIndex(known - trace.modules.begin());
  return trace.module_loads.emplace_back(ModuleLoad{index, process, base});
}

}  // namespace tracelode
