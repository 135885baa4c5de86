#include "record/linux/node_heaps.h"

#include <filesystem>
#include <map>

#include "base/text.h"
#include "base/units.h"
#include "formats/v8/heap_profile.h"

namespace tracelode::record {

NodeHeaps::NodeHeaps(std::string folder, uint64_t interval, uint64_t origin, Trace& trace,
                     HeapTracker& heaps)
    : folder_(std::move(folder)),
      interval_(interval),
      origin_(origin),
      profiles_(std::make_unique<v8::HeapProfiles>(trace, heaps)) {}

NodeHeaps::~NodeHeaps() = default;

void NodeHeaps::Take(TimeNs time, perf::Tasks& tasks) {
  struct Saved {
    std::filesystem::path path;
    OsId pid = kUnknownOsId;
    OsId tid = kUnknownOsId;
  };
  std::multimap<TimeNs, Saved> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error), end; !error && entry != end;
       entry.increment(error)) {
    std::string_view name = BaseName(entry->path().native());
    if (!name.ends_with(".heapprofile") || !TakePrefix(name, "heap-")) continue;
    const auto take_id = [&] {
      return static_cast<OsId>(ParseDecimal(TakeUntil(name, '-')).value_or(0));
    };
    const Saved saved = {entry->path(), take_id(), take_id()};
    const TimeNs made_at = TimeSince(origin_, ParseDecimal(TakeUntil(name, '.')).value_or(0));
    if (made_at < time) files.emplace(made_at, saved);
  }

  for (const auto& [made_at, saved] : files) {
    const SharedSource file = TryOpenFile(saved.path);
    std::filesystem::remove(saved.path, error);
    const perf::ThreadState* thread = tasks.FindThread(saved.tid);
    if (!file || thread == nullptr || thread->process->pid != saved.pid) {
      ++unusable_;
      continue;
    }
    const json::Value profile = json::Parse(AsText(file->Read(0, json::kLargestText)));
    if (!profiles_->Add(profile, made_at, {thread->index, thread->index.value(), interval_}))
      ++unusable_;
  }
  profiles_->EndWorkers(time);
}

}  // namespace tracelode::record
