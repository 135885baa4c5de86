#include "report/long_tasks.h"

#include <fmt/core.h>

#include <map>

#include "analysis/metrics/activity.h"
#include "analysis/stacks/stack_paths.h"
#include "base/containers/search.h"
#include "compare/comparison.h"
#include "trace/engines/process_roles.h"
#include "trace/engines/slices.h"

namespace tracelode {
namespace {

TimeNs LengthOf(const Marker& marker) {
  return marker.time.end - marker.time.begin;
}

// As "EventDispatch click", or "FunctionCall draw https://example.org/app.js:12".
std::string DescribeScriptSlice(const Trace& trace, const Marker& slice) {
  std::string text(trace.strings[slice.name]);
  const auto field = [&](std::string_view key) {
    return trace.markers.FieldText(slice, key, trace.strings);
  };
  for (const std::string_view key :
       {"type", "eventType", "detail", "functionName", "fileName", "url"}) {
    if (const std::string value = field(key); !value.empty()) text += " " + value;
  }
  if (!field("url").empty() && !field("lineNumber").empty()) text += ":" + field("lineNumber");
  return text;
}

// `slices` are those that follow the task on its thread. The innermost that fills most of the task
// and has details says the most.
std::string EntryOf(const Trace& trace, const Marker& task, std::span<const Slice> slices) {
  const Marker* entry = nullptr;
  for (const Slice& slice : slices) {
    const Marker& marker = *slice.marker;
    if (marker.time.begin >= task.time.end) break;
    // V8 has a slice without details around every call.
    if (marker.fields.count == 0 && trace.strings[marker.name].starts_with("v8.")) continue;
    if (marker.category == SliceCategory::kScript && LengthOf(marker) > LengthOf(task) / 4 &&
        (entry == nullptr || (marker.fields.count > 0 && LengthOf(marker) > LengthOf(*entry) / 2)))
      entry = &marker;
  }
  return entry == nullptr ? "" : DescribeScriptSlice(trace, *entry);
}

// For a trace without samples. The first slice is the task.
Breakdown LabelsOfSlices(std::span<const Slice> slices) {
  const TimeRange task = slices.front().marker->time;
  std::map<std::string_view, TimeNs> own_times;
  std::vector<std::string_view> open;
  for (const Slice& slice : slices) {
    const Marker& marker = *slice.marker;
    if (marker.time.begin >= task.end) break;
    const TimeRange part = marker.time.Intersect(task);
    if (!NestsOnThread(marker.category) || part.empty() || slice.depth < slices.front().depth)
      continue;
    open.resize(std::min<size_t>(open.size(), slice.depth - slices.front().depth));
    if (!open.empty()) own_times[open.back()] -= part.end - part.begin;
    open.push_back(marker.category == SliceCategory::kTask ? kUnlabelled : NameOf(marker.category));
    own_times[open.back()] += part.end - part.begin;
  }
  Breakdown labels;
  for (const auto& [name, time] : own_times) {
    if (time > 0) labels.push_back({std::string(name), {time}});
  }
  SortBy(labels, [](const NamedWeight& row) { return -row.weight.value; });
  return labels;
}

class TaskFinder {
 public:
  TaskFinder(const Trace& trace, const Functions& functions, Labeller& labeller)
      : trace_(trace),
        functions_(functions),
        labeller_(labeller),
        slices_(trace),
        scripts_(trace, functions, ShownFrames::kScripts),
        waits_(trace.threads.size()) {
    for (size_t row = 0; row < trace.waits.size(); ++row)
      waits_[trace.waits.thread[row]].push_back({trace.waits.begin[row], trace.waits.end[row]});
    for (const ThreadIndex thread : waits_.indexes()) SortBy(waits_[thread], &TimeRange::begin);
  }

  LongTasks Find(const Selection& selection, size_t limit) {
    std::vector<std::span<const Slice>> tasks;  // Each with the slices that follow it.
    for (const ThreadIndex thread : trace_.threads.indexes()) {
      if (!selection.request().NamesThreads() && !IsBrowserMainThread(trace_, thread)) continue;
      TimeNs busy_until = kBeforeTrace;
      for (std::span rest = slices_.Of(thread); !rest.empty(); rest = rest.subspan(1)) {
        const Marker& marker = *rest.front().marker;
        if (marker.category != SliceCategory::kTask || marker.time.end <= busy_until) continue;
        busy_until = marker.time.end;
        if (selection.Touches(thread, marker.time)) tasks.push_back(rest);
      }
    }
    SortBy(tasks, [](std::span<const Slice> task) { return -LengthOf(*task.front().marker); });
    LongTasks found = {.count = tasks.size()};
    tasks.resize(std::min(tasks.size(), limit));
    for (const std::span<const Slice> task : tasks) found.longest.push_back(Explain(task));
    return found;
  }

 private:
  LongTask Explain(std::span<const Slice> slices) {
    const Marker& slice = *slices.front().marker;
    LongTask task = {
        .slice = &slice, .off_cpu = TimeOffCpu(slice), .entry = EntryOf(trace_, slice, slices)};
    std::vector<WeightedStack> samples;
    std::map<FunctionIndex, TimeNs> by_script;
    const auto [first, last] = trace_.samples.RowsIn(slice.time);
    for (size_t row = first; row < last; ++row) {
      const Sample sample = trace_.samples[row];
      if (sample.thread != slice.thread || sample.flags.is_idle) continue;
      samples.push_back({sample.thread, sample.stack, {ShownPeriod(sample.period_ns)}});
      const FunctionIndex script = scripts_.Of(sample.stack).back();
      if (IsScript(functions_.KindOf(script))) by_script[script] += ShownPeriod(sample.period_ns);
    }
    for (const auto& [script, time] : by_script) {
      if (!task.script.valid() || time > by_script[task.script]) task.script = script;
    }
    task.labels =
        trace_.samples.size() == 0 ? LabelsOfSlices(slices) : BreakDownByLabel(samples, labeller_);
    FitInto(LengthOf(slice) - task.off_cpu, task.labels);
    return task;
  }

  TimeNs TimeOffCpu(const Marker& slice) const {
    const std::vector<TimeRange>& waits = waits_[slice.thread];
    auto wait = std::partition_point(waits.begin(), waits.end(), [&](const TimeRange& other) {
      return other.end <= slice.time.begin;
    });
    TimeNs total = 0;
    for (; wait != waits.end() && wait->begin < slice.time.end; ++wait) {
      const TimeRange part = wait->Intersect(slice.time);
      if (!part.empty()) total += std::min(part.end - part.begin, LengthOf(slice) - total);
    }
    return total;
  }

  // Samples shrink to fit, but never grow: time that none covers may be any code's.
  static void FitInto(TimeNs running, Breakdown& labels) {
    double sampled = 0;
    for (const NamedWeight& row : labels) sampled += static_cast<double>(row.weight.value);
    const double scale = std::min(1.0, static_cast<double>(running) / std::max(sampled, 1.0));
    for (NamedWeight& row : labels) {
      row.weight.value =
          std::min(running, RoundEstimate(scale * static_cast<double>(row.weight.value)));
      running -= row.weight.value;
    }
    if (running > 0) labels.push_back({std::string(kUnsampledTime), {running}});
  }

  const Trace& trace_;
  const Functions& functions_;
  Labeller& labeller_;
  const Slices slices_;
  StackPaths scripts_;
  Table<ThreadIndex, std::vector<TimeRange>> waits_;
};

}  // namespace

LongTasks FindLongTasks(const Trace& trace, const Selection& selection, const Functions& functions,
                        Labeller& labeller, size_t limit) {
  return TaskFinder(trace, functions, labeller).Find(selection, limit);
}

}  // namespace tracelode
