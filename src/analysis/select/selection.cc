#include "analysis/select/selection.h"

#include <fmt/core.h>

#include <functional>
#include <utility>

#include "base/containers/hash.h"
#include "base/error.h"
#include "base/text/glob.h"
#include "base/text/text.h"

namespace tracelode {
namespace {

// Windows does not tell cases apart in program names, and people leave out the extension.
bool NamesProcess(std::string_view pattern, const Trace& trace, ProcessIndex process) {
  const std::string name = AsciiLower(trace.ProcessName(process));
  const std::string lower = AsciiLower(pattern);
  const Process& row = trace.processes[process];
  const auto matches = [&](std::string_view text) {
    return !text.empty() && MatchesGlob(AsciiLower(text), lower);
  };
  return pattern == std::to_string(row.pid) || matches(name) || MatchesGlob(name, lower + ".exe") ||
         matches(trace.strings[row.role]) || matches(trace.strings[row.site]) ||
         matches(trace.ProcessTitle(process));
}

bool NamesThread(std::string_view pattern, const Trace& trace, const Thread& thread) {
  return pattern == std::to_string(thread.tid) ||
         MatchesGlob(AsciiLower(trace.strings[thread.name]), AsciiLower(pattern));
}

// The markers that `pattern` names. Throws if none is an interval.
std::vector<const Marker*> FindIntervals(const Trace& trace, const std::string& pattern) {
  std::vector<const Marker*> intervals;
  HashMap<std::pair<StringIndex, StringIndex>, bool> verdicts;
  for (const Marker& marker : trace.markers.rows) {
    auto [verdict, is_new] = verdicts.try_emplace({marker.provider, marker.name});
    if (is_new) {
      const std::string_view name = trace.strings[marker.name];
      // Without a slash in the pattern, its `*` must not reach into the provider.
      verdict.value() =
          MatchesGlob(name, pattern) ||
          (pattern.find('/') != std::string::npos &&
           MatchesGlob(fmt::format("{}/{}", trace.strings[marker.provider], name), pattern));
    }
    if (verdict->second) intervals.push_back(&marker);
  }
  // A page may give its own measure the name of an engine's slice, such as Layout.
  const auto is_own = [](const Marker* marker) {
    return marker->is_interval && marker->category == SliceCategory::kNone;
  };
  if (pattern.find('/') == std::string::npos &&
      std::any_of(intervals.begin(), intervals.end(), is_own)) {
    std::erase_if(intervals,
                  [](const Marker* marker) { return marker->category != SliceCategory::kNone; });
  }
  if (std::any_of(intervals.begin(), intervals.end(), std::mem_fn(&Marker::is_interval)))
    return intervals;
  throw Error(
      !intervals.empty()
          ? fmt::format("the markers that match '{}' are instants, and --during needs intervals",
                        pattern)
          : fmt::format("no marker matches '{}'; 'tracelode info' lists their names", pattern));
}

}  // namespace

std::string_view NameOf(WaitPart part) {
  if (part == WaitPart::kWhole) return "whole";
  return part == WaitPart::kBlocked ? "blocked" : "runnable";
}

std::optional<WaitPart> FindWaitPart(std::string_view name) {
  for (const WaitPart part : {WaitPart::kBlocked, WaitPart::kRunnable}) {
    if (NameOf(part) == name) return part;
  }
  return std::nullopt;
}

Selection::Selection(const Trace& trace, SelectionRequest request)
    : request_(std::move(request)),
      processes_(trace.processes.size(), request_.processes.empty() && !request_.picked_processes),
      threads_(trace.threads.size()),
      windows_(trace.processes.size()),
      has_interval_(trace.threads.size()) {
  SelectProcesses(trace);
  SelectThreads(trace);
  SelectTimes(trace);
  FindMetProcesses(trace);
  SelectHeaps(trace);
}

Selection Selection::During(const Trace& trace, std::span<const Marker* const> intervals) const {
  Table<ProcessIndex, std::vector<TimeRange>> ranges(trace.processes.size());
  Selection part = *this;
  TimeRange& extent = part.request_.time = kNever;
  for (const Marker* marker : intervals) {
    const ProcessIndex process = trace.threads[marker->thread].process;
    part.has_interval_[marker->thread] = true;
    for (const TimeRange& range : windows_[process].PartsOf(marker->time)) {
      ranges[process].push_back(range);
      extent.Widen(range);
    }
  }
  if (extent.empty()) extent = {0, 0};
  for (const ProcessIndex process : trace.processes.indexes()) {
    part.windows_[process] = TimeWindows(std::move(ranges[process]));
  }
  part.FindMetProcesses(trace);
  part.heaps_ = {};
  part.SelectHeaps(trace);
  return part;
}

void Selection::SelectProcesses(const Trace& trace) {
  if (request_.picked_processes) {
    for (const ProcessIndex process : *request_.picked_processes) processes_[process] = true;
  }
  for (const std::string& pattern : request_.processes) {
    bool found = false;
    for (const ProcessIndex process : trace.processes.indexes()) {
      if (!NamesProcess(pattern, trace, process)) continue;
      processes_[process] = true;
      found = true;
    }
    if (!found) {
      throw Error(
          fmt::format("no process matches '{}'; 'tracelode info --all' lists them", pattern));
    }
  }
}

void Selection::SelectThreads(const Trace& trace) {
  const auto select_matching = [&](const auto& matches) {
    bool found = false;
    for (const ThreadIndex index : trace.threads.indexes()) {
      const Thread& thread = trace.threads[index];
      if (!processes_[thread.process] || !matches(thread)) continue;
      threads_[index] = thread.process;
      found = true;
    }
    return found;
  };

  if (request_.picked_threads) {
    for (const ThreadIndex index : *request_.picked_threads)
      threads_[index] = trace.threads[index].process;
    return;
  }
  if (request_.threads.empty()) select_matching([](const Thread&) { return true; });
  for (const std::string& pattern : request_.threads) {
    if (!select_matching(
            [&](const Thread& thread) { return NamesThread(pattern, trace, thread); })) {
      throw Error(fmt::format("no thread{} matches '{}'; 'tracelode info --threads' lists them",
                              request_.processes.empty() ? "" : " of the selected processes",
                              pattern));
    }
  }
}

void Selection::SelectTimes(const Trace& trace) {
  Table<ProcessIndex, std::vector<TimeRange>> ranges(trace.processes.size());
  for (const std::string& pattern : request_.during) {
    for (const Marker* marker : FindIntervals(trace, pattern)) {
      ranges[trace.threads[marker->thread].process].push_back(marker->time);
      has_interval_[marker->thread] = true;
    }
  }

  for (const ProcessIndex process : trace.processes.indexes()) {
    if (request_.during.empty()) ranges[process].emplace_back();
    for (TimeRange& range : ranges[process]) range = range.Intersect(request_.time);
    windows_[process] = TimeWindows(std::move(ranges[process]));
  }
}

void Selection::FindMetProcesses(const Trace& trace) {
  is_met_ = request_.NamesThreads() ? Table<ProcessIndex, bool>(processes_.size()) : processes_;
  for (const ProcessIndex process : threads_) {
    if (process.valid()) is_met_[process] = true;
  }
  for (const ProcessIndex process : trace.processes.indexes()) {
    const TimeRange lifetime = trace.processes[process].lifetime;
    if (windows_[process].extent().Intersect(lifetime).empty()) is_met_[process] = false;
  }
}

void Selection::SelectHeaps(const Trace& trace) {
  const std::vector<std::string>& patterns = request_.allocators;
  for (const std::string& pattern : patterns) {
    const auto matches = [&](const Heap& heap) {
      return MatchesGlob(trace.strings[heap.name], pattern);
    };
    if (std::none_of(trace.heap.heaps.begin(), trace.heap.heaps.end(), matches)) {
      throw Error(fmt::format("no allocator matches '{}'; 'tracelode info' lists them", pattern));
    }
  }
  for (const Heap& heap : trace.heap.heaps) {
    const auto matches = [&](const std::string& pattern) {
      return MatchesGlob(trace.strings[heap.name], pattern);
    };
    heaps_.Add(Meets(heap.process) &&
               (patterns.empty() || std::any_of(patterns.begin(), patterns.end(), matches)));
  }
}

}  // namespace tracelode
