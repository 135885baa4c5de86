#include "record/runtimes/node/node_heaps.h"

#include <algorithm>

#include "base/containers/search.h"
#include "base/error.h"
#include "base/io/folders.h"
#include "base/os/system.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "record/heap_problems.h"

namespace tracelode::record {
namespace {

v8::Moment MomentOf(std::string_view kind) {
  if (kind == "remains") return v8::Moment::kAfterLastTask;
  return kind == "busy" ? v8::Moment::kInTask : v8::Moment::kBetweenTasks;
}

}  // namespace

std::vector<NodeHeapFile> ListNodeHeapFiles(const std::string& folder) {
  std::vector<std::string> paths;
  try {
    paths = ListFolder(folder);
  } catch (const Error&) {
    // The command has removed the folder, and its heaps are reported as unread.
  }
  std::vector<NodeHeapFile> files;
  for (const std::string& path : paths) {
    std::string_view name = BaseName(path);
    if (!TakePrefix(name, "heap-")) continue;
    const std::string task(TakeUntil(name, '-'));
    const uint64_t timestamp = ParseDecimal(TakeUntil(name, '.')).value_or(0);
    if (!name.empty()) files.push_back({timestamp, path, task, std::string(name)});
  }
  SortBy(files, &NodeHeapFile::timestamp);
  return files;
}

void AskNodeForLastReadings(const std::string& folder) {
  if (std::FILE* request = OpenStreamForWriting(folder + "/stopped", /*exclusive=*/true))
    std::fclose(request);
}

NodeHeaps::NodeHeaps(std::string folder, uint64_t interval, uint64_t origin, Trace& trace,
                     HeapTracker& heaps, ThreadFinder find_thread, ExitListener on_exit)
    : folder_(std::move(folder)),
      interval_(interval),
      origin_(origin),
      trace_(trace),
      find_thread_(std::move(find_thread)),
      on_exit_(std::move(on_exit)),
      profiles_(trace, heaps) {}

void NodeHeaps::Take(TimeNs time) {
  for (const NodeHeapFile& saved : ListNodeHeapFiles(folder_)) {
    const TimeNs made_at = TimeSince(origin_, saved.timestamp);
    if (made_at < time && saved.kind != "graph") Take(made_at, saved);
  }
  profiles_.EndWorkers(time);
}

void NodeHeaps::TakeExits() {
  for (const NodeHeapFile& saved : ListNodeHeapFiles(folder_)) {
    if (saved.kind == "exit") Take(TimeSince(origin_, saved.timestamp), saved);
  }
}

void NodeHeaps::AskForLastReadings(TimeNs time) {
  stopped_at_ = time;
  for (auto& [thread, is_read] : is_read_)
    is_read &= HasProcessEnded(thread) || exited_.contains(thread);
  AskNodeForLastReadings(folder_);
}

bool NodeHeaps::TakeLastReadings() {
  for (const NodeHeapFile& saved : ListNodeHeapFiles(folder_)) {
    if (saved.kind == "last" || saved.kind == "remains") Take(stopped_at_ - 1, saved);
  }
  return std::all_of(is_read_.begin(), is_read_.end(), [&](const auto& entry) {
    return entry.second || HasProcessEnded(entry.first);
  });
}

void NodeHeaps::ReportProblems(ProblemList& problems, bool is_final) const {
  problems.Add(kLostJsHeapProfiles, unusable_);
  for (const auto& [thread, is_read] : is_read_) {
    // Ctrl-C ends Node before it can answer, and its growth had been read.
    const bool was_read_earlier = HasProcessEnded(thread) && profiles_.HasHeapOf(thread);
    if (is_final && !is_read && !was_read_earlier)
      problems.Add(kUnreadJsHeaps, 1, trace_.ProcessLabel(trace_.threads[thread].process));
  }
}

bool NodeHeaps::HasProcessEnded(ThreadIndex thread) const {
  return trace_.processes[trace_.threads[thread].process].lifetime.end != kAfterTrace;
}

void NodeHeaps::Take(TimeNs time, const NodeHeapFile& saved) {
  const SharedSource file = TryOpenFile(saved.path);
  std::error_code ignored;
  std::filesystem::remove(AsPath(saved.path), ignored);
  const ThreadIndex thread = find_thread_(saved.task, time);
  if (!file || !thread.valid()) {
    ++unusable_;
  } else if (saved.kind == "start") {
    is_read_.try_emplace(thread, false);
  } else if (saved.kind == "exit") {
    exited_.insert(thread);
    on_exit_(trace_.threads[thread].process, time);
  } else {
    const v8::SampledHeap profile = v8::TryReadSampledHeap(file);
    const v8::HeapOwner owner = {thread, std::hash<std::string>()(saved.task) >> 32, interval_};
    const bool is_added = profiles_.Add(profile, time, owner, MomentOf(saved.kind));
    unusable_ += is_added ? 0 : 1;
    if (const auto main = is_read_.find(thread); main != is_read_.end()) main->second |= is_added;
  }
}

}  // namespace tracelode::record
