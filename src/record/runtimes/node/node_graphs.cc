#include "record/runtimes/node/node_graphs.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/json/json_limits.h"
#include "base/json/json_value.h"
#include "base/text/glob.h"
#include "base/text/text.h"
#include "record/runtimes/node/node_events.h"
#include "record/runtimes/node/node_heaps.h"

namespace tracelode::record {
namespace {

constexpr std::string_view kGraphScript =
#include "node_graph.cjs.inc"
    ;

}  // namespace

void AskForNodeGraphs(const HeapGraphRequest& request, Launch& launch) {
  launch.AddFile("graph.cjs", kGraphScript);
  LinkNodeAddon(launch, "graph.node");
  launch.ReplaceVariable("TRACELODE_HEAP_GRAPH", json::AsciiTextOf(RegExpOfGlobs(request.marks)));
}

bool NodeGraphs::IsWriting() const {
  const std::vector<std::string> unfinished = TasksOfFiles("graph-");
  return std::any_of(unfinished.begin(), unfinished.end(), [&](const std::string& task) {
    const perf::ThreadState* thread = tasks_.Find(task);
    return thread != nullptr && !thread->process->has_ended;
  });
}

void NodeGraphs::OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) {
  if (process->generates_code) TakeFinished();
}

void NodeGraphs::Poll(TimeNs /*now*/, bool is_slow_poll) {
  if (is_slow_poll) TakeFinished();
}

void NodeGraphs::Finish() {
  TakeFinished();
  std::set<std::string> owing;
  for (const std::string& task : TasksOfFiles("due-")) {
    if (!out_of_memory_.contains(task)) owing.insert(task);
  }
  for (const std::string& task : TasksOfFiles("graph-")) owing.insert(task);
  for (const std::string& task : owing)
    graphs_.NoteMissing("Node's thread " + task.substr(task.rfind('.') + 1));
}

void NodeGraphs::TakeFinished() {
  for (const NodeHeapFile& note : ListNodeHeapFiles(folder_)) {
    if (note.kind != "graph") continue;
    const std::string path = fmt::format("{}/graph-{}-{}", folder_, note.task, note.timestamp);
    const SharedSource file = TryOpenFile(note.path);
    std::error_code ignored;
    std::filesystem::remove(note.path, ignored);
    const perf::ThreadState* thread = tasks_.Find(note.task);
    if (!file || thread == nullptr) continue;
    const std::vector<uint8_t> bytes = file->Read(0, json::kLargestText);
    std::string_view text = AsText(bytes);
    const std::string name = NarrowToUtf8(AsBytes(TakeUntil(text, '\n')));
    taken_paths_.insert(path);
    if (name == "heap limit") out_of_memory_.insert(note.task);
    graphs_.Add({.path = path,
                 .time = TimeSince(origin_, note.timestamp),
                 .thread = thread->index,
                 .name = name,
                 .context = {.sampling_profile = std::string(text)}});
  }
}

std::vector<std::string> NodeGraphs::TasksOfFiles(std::string_view prefix) const {
  std::vector<std::string> tasks;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string file_name = entry->path().filename();
    std::string_view name = file_name;
    if (TakePrefix(name, prefix) && !taken_paths_.contains(entry->path()))
      tasks.emplace_back(TakeUntil(name, '-'));
  }
  return tasks;
}

}  // namespace tracelode::record
