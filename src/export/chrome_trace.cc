#include "export/chrome_trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/memory/memory_curves.h"
#include "analysis/stacks/stack_paths.h"
#include "base/containers/search.h"
#include "base/json/json_writer.h"
#include "export/distinct_ids.h"

namespace tracelode {
namespace {

// Whole ones. With fractions, readers round a call's end past its caller's.
int64_t Microseconds(TimeNs time) {
  return time / 1000;
}

struct CallSpan {
  FunctionIndex function;
  TimeRange time;
  size_t depth = 0;
  int64_t self = 0;  // Its exact weight, which its time only approaches.
};

// Samples do not come exactly a period apart. So that their spans neither break up nor overlap,
// one that comes about when the one before it ends is moved there.
TimeRange PlaceSample(TimeRange sample, TimeNs previous_end) {
  constexpr int kMostPeriodsAhead = 4;
  const TimeNs period = sample.end - sample.begin;
  if (previous_end <= sample.begin - period) return sample;
  const TimeNs end = std::min(previous_end + period, sample.end + kMostPeriodsAhead * period);
  return {previous_end, std::max(previous_end, end)};
}

// Callers come before their callees, which tells readers how spans of equal times nest.
std::vector<CallSpan> SpansOf(std::span<const TimedStack> events, bool are_samples,
                              StackPaths& paths) {
  std::vector<CallSpan> spans;
  std::vector<size_t> open;
  TimeNs end = kBeforeTrace;
  const auto close_down_to = [&](size_t depth) {
    for (; open.size() > depth; open.pop_back()) spans[open.back()].time.end = end;
  };
  for (const TimedStack& event : events) {
    TimeRange time =
        are_samples ? PlaceSample(event.time, end) : event.time.Intersect({end, kAfterTrace});
    time.end = std::max(time.begin, time.end);
    const FunctionPath path = paths.Of(event.stack);
    size_t shared = 0;
    while (time.begin == end && shared < std::min(open.size(), path.size()) &&
           spans[open[shared]].function == path[shared]) {
      ++shared;
    }
    close_down_to(shared);
    for (const FunctionIndex function : path.subspan(shared)) {
      spans.push_back({function, time, open.size()});
      open.push_back(spans.size() - 1);
    }
    if (!open.empty()) spans[open.back()].self += event.value;
    end = time.end;
  }
  close_down_to(0);
  return spans;
}

std::string_view TrackOf(const Marker& marker) {
  if (marker.category == SliceCategory::kNone) return "Markers";
  return NestsOnThread(marker.category) ? "Slices" : NameOf(marker.category);
}

// The spans of one track must nest, and markers need not.
std::vector<std::vector<const Marker*>> NestInTracks(std::vector<const Marker*> markers) {
  SortBy(markers,
         [](const Marker* marker) { return std::pair(marker->time.begin, -marker->time.end); });
  std::vector<std::vector<const Marker*>> tracks;
  std::vector<std::vector<TimeNs>> open_ends;
  for (const Marker* marker : markers) {
    size_t track = 0;
    for (; track < tracks.size(); ++track) {
      std::vector<TimeNs>& ends = open_ends[track];
      while (!ends.empty() && ends.back() <= marker->time.begin) ends.pop_back();
      if (ends.empty() || marker->time.end <= ends.back()) break;
    }
    tracks.resize(std::max(tracks.size(), track + 1));
    open_ends.resize(tracks.size());
    tracks[track].push_back(marker);
    open_ends[track].push_back(marker->time.end);
  }
  return tracks;
}

class ChromeTraceWriter {
 public:
  ChromeTraceWriter(const ExportInput& input, Output& out)
      : input_(input),
        trace_(input.trace),
        paths_(input.trace, input.functions),
        json_(out),
        pids_(trace_.processes.size(), kUnknownOsId),
        labels_(input.functions.size()) {}

  void Write() {
    json_.BeginObject();
    json_.Key("traceEvents").BeginArray();
    WriteMetric();
    const Table<ThreadIndex, Column<TimedStack>> events = input_.EventsByThread();
    const Table<ThreadIndex, std::vector<const Marker*>> markers = input_.MarkersByThread();
    for (const ThreadIndex thread : trace_.threads.indexes()) {
      if (!events[thread].empty()) WriteCalls(thread, events[thread]);
      std::map<std::string_view, std::vector<const Marker*>> by_track;
      for (const Marker* marker : markers[thread]) by_track[TrackOf(*marker)].push_back(marker);
      for (const auto& [name, on_track] : by_track) {
        for (const auto& nested : NestInTracks(on_track)) WriteMarkers(thread, name, nested);
      }
    }
    for (const MemoryCurve& curve : SelectedMemoryCurves(trace_, input_.selection))
      WriteCounter(curve);
    json_.EndArray();
    json_.Key("metadata").BeginObject();
    json_.Field("title", input_.Title());
    json_.List("caveats", input_.Caveats());
    json_.EndObject();
    json_.EndObject();
    json_.Finish();
  }

 private:
  struct Track {
    OsId pid = 0;
    OsId tid = 0;
  };

  void BeginEvent(std::string_view phase, std::string_view name, std::string_view category,
                  Track track, TimeNs time) {
    json_.BeginObject();
    json_.Field("ph", phase);
    json_.Field("name", name);
    json_.Field("cat", category);
    json_.Field("pid", track.pid);
    json_.Field("tid", track.tid);
    json_.Field("ts", Microseconds(time));
  }

  void WriteMetric() {
    BeginEvent("M", "tracelode_metric", "__metadata", {}, 0);
    json_.Key("args").BeginObject();
    json_.Field("name", input_.metric().name);
    json_.Field("unit", NameOf(input_.metric().unit));
    json_.EndObject();
    json_.EndObject();
  }

  void WriteDuration(TimeRange time) {
    json_.Field("dur", Microseconds(time.end) - Microseconds(time.begin));
  }

  template <typename Value>
  void EndEventWith(std::string_view key, const Value& value) {
    json_.Key("args").BeginObject();
    json_.Field(key, value);
    json_.EndObject();
    json_.EndObject();
  }

  OsId PidOf(ProcessIndex process) {
    OsId& pid = pids_[process];
    if (pid != kUnknownOsId) return pid;
    pid = distinct_pids_.Take(trace_.processes[process].pid);
    BeginEvent("M", "process_name", "__metadata", {pid, 0}, 0);
    EndEventWith("name", trace_.ProcessLabel(process));
    return pid;
  }

  Track AddTrack(ThreadIndex thread, OsId tid, std::string_view name) {
    const Track track = {PidOf(trace_.threads[thread].process), tid};
    BeginEvent("M", "thread_name", "__metadata", track, 0);
    EndEventWith("name", name);
    return track;
  }

  void WriteCalls(ThreadIndex thread, std::span<const TimedStack> events) {
    const Track track = AddTrack(thread, distinct_tids_.Take(trace_.threads[thread].tid),
                                 trace_.ThreadLabel(thread));
    for (const CallSpan& span : SpansOf(events, input_.metric().weighs_samples(), paths_)) {
      std::string& label = labels_[span.function];
      if (label.empty()) label = input_.functions.Describe(span.function).label;
      BeginEvent("X", label, NameOf(input_.functions.KindOf(span.function)), track,
                 span.time.begin);
      WriteDuration(span.time);
      json_.Key("args").BeginObject();
      json_.Field("depth", span.depth);
      json_.Field("self", span.self);
      json_.EndObject();
      json_.EndObject();
    }
  }

  void WriteMarkers(ThreadIndex thread, std::string_view kind,
                    std::span<const Marker* const> markers) {
    const Track track = AddTrack(thread, distinct_tids_.TakeSpare(),
                                 fmt::format("{} of {}", kind, trace_.ThreadLabel(thread)));
    for (const Marker* marker : markers) {
      const bool is_slice = marker->category != SliceCategory::kNone;
      BeginEvent(marker->is_interval ? "X" : "I", trace_.strings[marker->name],
                 is_slice ? NameOf(marker->category) : "marker", track, marker->time.begin);
      if (marker->is_interval) {
        WriteDuration(marker->time);
      } else {
        json_.Field("s", "t");
      }
      json_.Key("args").BeginObject();
      json_.Field("provider", trace_.strings[marker->provider]);
      json_.Key("fields").BeginObject();
      for (const MarkerField& field : trace_.markers.FieldsOf(*marker)) {
        VisitValue(field, trace_.strings,
                   [&](auto value) { json_.Field(trace_.strings[field.key], value); });
      }
      json_.EndObject();
      json_.EndObject();
      json_.EndObject();
    }
  }

  void WriteCounter(const MemoryCurve& curve) {
    const Track track = {PidOf(curve.process), 0};
    for (const CounterPoint& point : curve.points) {
      BeginEvent("C", curve.name, curve.is_count ? "counter" : "memory", track, point.time);
      EndEventWith(curve.is_count ? "value" : "bytes", point.value);
    }
  }

  const ExportInput& input_;
  const Trace& trace_;
  StackPaths paths_;
  JsonWriter json_;
  DistinctIds distinct_pids_;
  DistinctIds distinct_tids_;
  Table<ProcessIndex, OsId> pids_;
  Table<FunctionIndex, std::string> labels_;
};

}  // namespace

void WriteChromeTrace(const ExportInput& input, Output& out) {
  ChromeTraceWriter(input, out).Write();
}

}  // namespace tracelode
