#include "record/windows/etw/runtime_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/io/output.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "base/text/utf8.h"
#include "formats/jitdump/text_logs.h"
#include "formats/v8/heap_profile.h"
#include "record/heap_problems.h"
#include "record/runtimes/node/node_heaps.h"
#include "trace/trackers/marker_tracker.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kUnplacedMarks = {
    "unplaced_marks", "Marks and measures of Node processes that ETW did not see",
    "They are left out. The session ended early, or lost those processes' events."};

// A task is "RANDOM.PID.WORKER".
OsId PidOfTask(std::string_view task) {
  TakeUntil(task, '.');
  return static_cast<OsId>(ParseDecimal(TakeUntil(task, '.')).value_or(0));
}

}  // namespace

void RuntimeFilesForEtw::SaveChromiumProfile(const std::string& tag, uint64_t isolate,
                                             uint64_t timestamp, std::string_view profile) {
  const std::string path = fmt::format("{}/isolate-{}.json", folder_, chromium_profiles_.size());
  FileOutput file(path);
  file.Write(profile);
  file.Commit();
  chromium_profiles_.push_back({tag, isolate, timestamp, path});
}

std::vector<OsId> RuntimeFilesForEtw::NodesOwingReadings() const {
  std::set<std::string> tasks;
  for (const NodeHeapFile& file : ListNodeHeapFiles(folder_)) {
    if (file.kind == "start") tasks.insert(file.task);
    if (file.kind == "last" || file.kind == "remains") tasks.erase(file.task);
  }
  std::vector<OsId> pids(tasks.size());
  std::transform(tasks.begin(), tasks.end(), pids.begin(), PidOfTask);
  return pids;
}

etl::Supplements RuntimeFilesForEtw::MakeSupplements() {
  etl::Supplements supplements;
  supplements.on_isolate_tag = [this](std::string_view tag, ThreadIndex thread) {
    tagged_threads_.try_emplace(std::string(tag), thread);
  };
  for (const NodeHeapFile& file : ListNodeHeapFiles(folder_)) {
    if (file.kind == "exit")
      supplements.shutdowns.push_back({PidOfTask(file.task), file.timestamp});
  }
  return supplements;
}

void RuntimeFilesForEtw::Import(Trace& trace) {
  if (!trace.recording.clock_origin) return;
  ImportNodeMarks(trace);
  if (heap_interval_) ImportHeaps(trace);
}

// The main thread stands in where V8 did not report the tag.
ThreadIndex RuntimeFilesForEtw::FindNodeThread(const Trace& trace, std::string_view task,
                                               TimeNs time) const {
  std::string tag(task);
  std::replace(tag.begin(), tag.end(), '.', '_');
  if (const auto tagged = tagged_threads_.find(tag); tagged != tagged_threads_.end())
    return tagged->second;
  const OsId pid = PidOfTask(task);
  for (const ThreadIndex thread : trace.threads.indexes()) {
    const Process& process = trace.processes[trace.threads[thread].process];
    if (process.pid == pid && process.lifetime.Contains(time)) return thread;
  }
  return {};
}

void RuntimeFilesForEtw::ImportNodeMarks(Trace& trace) const {
  const SharedSource file = TryOpenFile(folder_ + "/marks.txt");
  if (!file) return;
  const std::vector<uint8_t> bytes = file->Read(0, file->size());
  const uint64_t origin = *trace.recording.clock_origin;
  const StringIndex provider = trace.strings.Intern(kUserTimingProvider);
  MarkerTracker markers(trace);
  HashMap<std::string_view, ThreadIndex> threads;
  // A process that still runs may be in the middle of the last line.
  for (std::string_view text = AsText(bytes); text.find('\n') != std::string_view::npos;) {
    std::string_view line = TakeUntil(text, '\n');
    const std::string_view task = TakeUntil(line, ' ');
    const std::optional<jitdump::MarkerLine> mark = jitdump::ParseMarkerLine(line);
    if (!mark) continue;
    const TimeRange time = {TimeSince(origin, mark->begin), TimeSince(origin, mark->end)};
    if (time.begin > trace.recording.duration) continue;
    ThreadIndex& thread = threads[task];
    if (!thread.valid()) thread = FindNodeThread(trace, task, time.end);
    const MarkerEvent event = {thread, provider,
                               trace.strings.Intern(NarrowToUtf8(AsBytes(mark->name)))};
    if (!thread.valid()) {
      trace.problems.Add(kUnplacedMarks, 1);
    } else if (time.begin == time.end) {
      markers.AddInstant(time.begin, event);
    } else {
      markers.AddInterval(time, event);
    }
  }
  markers.Finish();
}

void RuntimeFilesForEtw::ImportHeaps(Trace& trace) const {
  const uint64_t origin = *trace.recording.clock_origin;
  const uint64_t interval = RuntimeHeapInterval(*heap_interval_);
  const TimeNs end = trace.recording.duration;
  HeapTracker heaps(trace);
  NodeHeaps node(
      folder_, interval, origin, trace, heaps,
      [&](std::string_view task, TimeNs time) { return FindNodeThread(trace, task, time); },
      [](ProcessIndex /*process*/, TimeNs /*time*/) {});
  node.Take(end);
  node.AskForLastReadings(end);
  node.TakeLastReadings();
  node.ReportProblems(trace.problems, /*is_final=*/true);

  v8::HeapProfiles profiles(trace, heaps);
  for (const SavedProfile& saved : chromium_profiles_) {
    const auto tagged = tagged_threads_.find(saved.tag);
    const SharedSource file = TryOpenFile(saved.path);
    const bool is_added = file && tagged != tagged_threads_.end() &&
                          profiles.Add(v8::TryReadSampledHeap(file),
                                       std::min(TimeSince(origin, saved.timestamp), end - 1),
                                       {tagged->second, saved.isolate, interval});
    trace.problems.Add(kLostJsHeapProfiles, is_added ? 0 : 1);
  }
  profiles.EndWorkers(end);
}

}  // namespace tracelode::record
