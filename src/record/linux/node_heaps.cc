#include "record/linux/node_heaps.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "base/units.h"
#include "formats/v8/heap_profile.h"
#include "record/heap_problems.h"
#include "record/linux/system_call.h"

namespace tracelode::record {
namespace {

v8::Moment MomentOf(std::string_view kind) {
  if (kind == "remains") return v8::Moment::kAfterLastTask;
  return kind == "busy" ? v8::Moment::kInTask : v8::Moment::kBetweenTasks;
}

}  // namespace

NodeHeaps::NodeHeaps(std::string folder, uint64_t interval, uint64_t origin, Trace& trace,
                     HeapTracker& heaps, NodeTasks& tasks, ExitListener on_exit)
    : folder_(std::move(folder)),
      interval_(interval),
      origin_(origin),
      trace_(trace),
      tasks_(tasks),
      on_exit_(std::move(on_exit)),
      profiles_(std::make_unique<v8::HeapProfiles>(trace, heaps)) {}

NodeHeaps::~NodeHeaps() = default;

void NodeHeaps::Take(TimeNs time) {
  for (const auto& [made_at, saved] : List()) {
    if (made_at < time) Take(made_at, saved);
  }
  profiles_->EndWorkers(time);
}

void NodeHeaps::TakeExits() {
  for (const auto& [made_at, saved] : List()) {
    if (saved.kind == "exit") Take(made_at, saved);
  }
}

void NodeHeaps::AskForLastReadings(TimeNs time) {
  stopped_at_ = time;
  for (auto& [thread, sampled] : main_threads_) sampled.is_read &= sampled.process->has_ended;
  const Descriptor request(
      open((folder_ + "/stopped").c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

bool NodeHeaps::TakeLastReadings() {
  for (const auto& [made_at, saved] : List()) {
    if (saved.kind == "last" || saved.kind == "remains") Take(stopped_at_ - 1, saved);
  }
  return std::all_of(main_threads_.begin(), main_threads_.end(), [](const auto& entry) {
    return entry.second.is_read || entry.second.process->has_ended;
  });
}

void NodeHeaps::ReportProblems(ProblemList& problems, bool is_final) const {
  problems.Add(kLostJsHeapProfiles, unusable_);
  for (const auto& [thread, sampled] : main_threads_) {
    // Ctrl-C ends Node before it can answer, and its growth had been read.
    const bool was_read_earlier = sampled.process->has_ended && profiles_->HasHeapOf(thread);
    if (is_final && !sampled.is_read && !was_read_earlier)
      problems.Add(kUnreadJsHeaps, 1, trace_.ProcessLabel(sampled.process->index));
  }
}

std::multimap<TimeNs, NodeHeaps::Saved> NodeHeaps::List() const {
  std::multimap<TimeNs, Saved> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error), end; !error && entry != end;
       entry.increment(error)) {
    std::string_view name = BaseName(entry->path().native());
    if (!TakePrefix(name, "heap-")) continue;
    const std::string task(TakeUntil(name, '-'));
    const TimeNs made_at = TimeSince(origin_, ParseDecimal(TakeUntil(name, '.')).value_or(0));
    if (!name.empty()) files.emplace(made_at, Saved{entry->path(), task, std::string(name)});
  }
  return files;
}

void NodeHeaps::Take(TimeNs time, const Saved& saved) {
  const SharedSource file = TryOpenFile(saved.path);
  unlink(saved.path.c_str());
  const perf::ThreadState* thread = tasks_.Find(saved.task);
  if (!file || thread == nullptr) {
    ++unusable_;
  } else if (saved.kind == "start") {
    main_threads_.try_emplace(thread->index, Sampled{thread->process});
  } else if (saved.kind == "exit") {
    on_exit_(thread->process->index, time);
  } else {
    const json::Value profile = json::Parse(AsText(file->Read(0, json::kLargestText)));
    const v8::HeapOwner owner = {thread->index, std::hash<std::string>()(saved.task) >> 32,
                                 interval_};
    const bool is_added = profiles_->Add(profile, time, owner, MomentOf(saved.kind));
    unusable_ += is_added ? 0 : 1;
    if (const auto main = main_threads_.find(thread->index); main != main_threads_.end())
      main->second.is_read |= is_added;
  }
}

}  // namespace tracelode::record
