#include "record/linux/loop/graph_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/containers/search.h"
#include "base/error.h"
#include "base/text/glob.h"

namespace tracelode::record {

void GraphSource::AddSlowData() {
  if (!request_.heap_graph) return;
  if (files_.empty() && problems_.empty()) NoteMissing(request_.command.front());
  for (const std::string& glob : request_.heap_graph->marks) {
    const auto matches = [&](const File& file) { return MatchesGlob(file.name, glob); };
    if (!files_.empty() && std::none_of(files_.begin(), files_.end(), matches))
      NoteMissing(fmt::format("any at a mark '{}'", glob));
  }
  // A snapshot is known by its thread and time, so those of one thread must differ.
  SortBy(files_, &File::time);
  std::map<ThreadIndex, TimeNs> next_times;
  for (auto file = files_.rbegin(); file != files_.rend(); ++file) {
    TimeNs& next = next_times.try_emplace(file->thread, end_).first->second;
    next = file->time = std::min(file->time, next - 1);
  }
  for (File& file : files_) {
    file.context.keeps_strings = request_.heap_graph->keeps_strings;
    file.context.sampling_interval = RuntimeHeapInterval(request_.heap_interval.value_or(0));
    try {
      v8::AddHeapSnapshot(
          {"The snapshot of " + trace_.ThreadInProcess(file.thread), OpenSource(file.path)},
          {file.time, file.thread, trace_.strings.Intern(file.name)}, file.context, trace_);
      trace_.markers.rows.push_back({.time = {file.time, file.time},
                                     .thread = file.thread,
                                     .provider = trace_.strings.Intern("Tracelode"),
                                     .name = trace_.strings.Intern("Heap snapshot: " + file.name)});
    } catch (const Error& error) {
      NoteMissing(error.what());
    }
    std::error_code ignored;
    std::filesystem::remove(file.path, ignored);
  }
  files_.clear();
}

}  // namespace tracelode::record
