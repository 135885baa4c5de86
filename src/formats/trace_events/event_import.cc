#include "formats/trace_events/event_import.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/containers/search.h"
#include "base/text/text.h"
#include "formats/common/named_threads.h"
#include "formats/trace_events/slice_time.h"
#include "trace/engines/event_names.h"
#include "trace/engines/process_roles.h"

namespace tracelode::trace_events {
namespace {

std::string DescribeUnread(const TraceEvent& event) {
  const auto is_one_of = [&](std::string_view phases) {
    return phases.find(event.phase) != phases.npos;
  };
  if (event.name == "Screenshot") return "screenshots";
  if (is_one_of("stf")) return "flow events";
  if (is_one_of("NOD")) return "object snapshots";
  if (!IsAsciiAlphanumeric(event.phase)) return "events without a phase";
  return fmt::format("events of phase {}", event.phase);
}

}  // namespace

void EventImport::Add(const TraceEvent& event, EventArgs& args) {
  switch (event.name == "Screenshot" ? 'O' : event.phase) {
    case 'M':
      return AddMetadata(event, args);
    case 'X':
    case 'B':
      return AddSlice(event, args);
    case 'E':
      return edges_.push_back({.time = TimeOf(event), .thread = ThreadOf(event)});
    case 'b':
    case 'S': {
      const TimeNs time = import_.OutlyingTimeOf(event.timestamp);
      const uint32_t row = AddMarker({time, time}, event, args, /*is_on_thread=*/false);
      return edges_.push_back({.time = time, .row = row, .track = event.track});
    }
    case 'e':
    case 'F':
      return edges_.push_back({.time = TimeOf(event), .track = event.track});
    case 'I':
    case 'i':
    case 'R':
    case 'n':
    case 'T':
    case 'p':
      return AddInstant(event, args);
    case 'C':
      return AddCounter(event, args);
    case 'P':
      return AddProfileEvent(event, args);
    case 'c':  // It relates the clocks of several tracing agents.
      return;
    default:
      if (import_.is_alone()) trace_.problems.Add(kUnreadData, 1, DescribeUnread(event));
  }
}

void EventImport::Finish(std::string_view file_name) {
  profiles_.Finish(file_name);
  PairEdges();
  if (import_.is_alone() && trace_.samples.size() == 0 && !exported_calls_)
    AddSliceTime(std::move(thread_slices_), trace_);
}

void EventImport::AddMetadata(const TraceEvent& event, const EventArgs& args) {
  if (event.name == "tracelode_metric") exported_calls_.emplace(args, trace_);
  std::string_view name = TextIn(args, "name");
  const std::optional<NameAndId> exported = exported_calls_ ? ParseNameAndId(name) : std::nullopt;
  if (event.name == "process_name")
    import_.NameProcess(event.pid, exported ? exported->name : name);
  if (event.name != "thread_name") return;
  if (!exported) return import_.NameThread(event.pid, event.tid, name);
  // A thread's markers are on tracks such as "Slices of main (12)".
  name = exported->name;
  OsId tid = event.tid;
  if (const size_t of = name.find(" of "); exported->id != tid && of != name.npos) {
    name.remove_prefix(of + 4);
    tid = exported->id;
    TraceEvent on_thread = event;
    on_thread.tid = tid;
    const ThreadIndex thread = ThreadOf(on_thread);
    threads_[{event.pid, event.tid}] = thread;
  }
  import_.NameThread(event.pid, tid, name);
}

// Without a duration, the slice lasts until an end, or else until the trace's.
void EventImport::AddSlice(const TraceEvent& event, const EventArgs& args) {
  const TimeNs begin = TimeOf(event);
  const TimeNs end = import_.Note(begin + std::max<TimeNs>(event.duration.value_or(0), 0));
  latest_ = std::max(latest_.value_or(end), end);
  if (exported_calls_ && exported_calls_->Add(begin, ThreadOf(event), event.name, args)) return;
  const uint32_t row = AddMarker({begin, end}, event, args, /*is_on_thread=*/true);
  trace_.markers.rows[row].is_interval = true;
  thread_slices_.push_back(row);
  if (event.phase == 'X' && event.duration) return;
  // No end belongs to a complete event that tracing cut short.
  edges_.push_back({begin, ThreadOf(event), row, /*track=*/event.phase == 'X' ? 1U : 0U});
}

void EventImport::AddInstant(const TraceEvent& event, EventArgs& args) {
  if (event.name == "UpdateCounters") return AddPageCounters(event, args);
  if (event.name == "CpuProfile") return AddProfileEvent(event, args);
  // A page's navigation may have begun long before the trace.
  const TimeNs time = event.phase == 'R' ? import_.OutlyingTimeOf(event.timestamp) : TimeOf(event);
  for (const EventArgs::Page& page : args.pages) NoteSite(time, page.pid, page.url);
  if (event.name == "FrameCommittedInBrowser") {
    NoteSite(time,
             RoundedNumberOf(FindField(args, "processId", trace_.strings)).value_or(kUnknownOsId),
             TextIn(args, "url"));
  }

  const bool begins_request = event.name == "ResourceSendRequest";
  if (!begins_request && event.name != "ResourceFinish") {
    AddMarker({time, time}, event, args, /*is_on_thread=*/false);
    return;
  }
  Edge edge = {.time = time, .track = Hash()(std::pair(kRequestSlice, TextIn(args, "requestId")))};
  if (begins_request) {
    edge.row = AddMarker({time, time}, event, args, /*is_on_thread=*/false);
    trace_.markers.rows[edge.row].name = trace_.strings.Intern(kRequestSlice);
  }
  edges_.push_back(edge);
}

void EventImport::AddCounter(const TraceEvent& event, const EventArgs& args) {
  const TimeNs time = TimeOf(event);
  for (const MarkerField& field : args.fields) {
    const std::optional<int64_t> value = RoundedNumberOf(&field);
    if (!value) continue;
    const std::string_view series = trace_.strings[field.key];
    const bool is_only_series = args.fields.size() == 1 && (series == "value" || series == "bytes");
    const std::string name =
        is_only_series ? std::string(event.name) : fmt::format("{}.{}", event.name, series);
    import_.AddReading(
        time,
        {.process = import_.ProcessAt(time, event.pid),
         .name = trace_.strings.InternNarrow(AsBytes(name.empty() ? "unnamed" : name)),
         .is_count = series != "bytes"},
        *value);
  }
}

void EventImport::AddPageCounters(const TraceEvent& event, const EventArgs& args) {
  constexpr auto kCounters = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"jsHeapSizeUsed", kJsHeapCounter},
       {"documents", "documents"},
       {"nodes", "dom-nodes"},
       {"jsEventListeners", "event-listeners"}});
  const TimeNs time = TimeOf(event);
  const ProcessIndex process = import_.ProcessAt(time, event.pid);
  // A worker has a heap of its own, and no documents.
  const bool is_of_page = FindField(args, "documents", trace_.strings) != nullptr;
  for (const auto& [key, name] : kCounters) {
    const std::optional<int64_t> value = RoundedNumberOf(FindField(args, key, trace_.strings));
    if (!value) continue;
    const StringIndex full_name = trace_.strings.Intern(
        is_of_page ? std::string(name) : fmt::format("{}-{}", name, event.tid));
    import_.AddReading(
        time, {.process = process, .name = full_name, .is_count = name != kJsHeapCounter}, *value);
  }
}

void EventImport::AddProfileEvent(const TraceEvent& event, EventArgs& args) {
  if (!import_.is_alone()) {
    // The recording has sampled the same time.
    return trace_.problems.Add(kUnreadData, args.samples.node_ids.size(),
                               "a CPU profile beside a recording");
  }
  const ThreadIndex thread = ThreadOf(event);
  if (event.name == "Profile") {
    profiles_.Begin(thread, event.id, TimeOf(event));
  } else if (event.name == "ProfileChunk") {
    profiles_.AddChunk(thread, event.id, TimeOf(event), args);
  } else if (event.name == "CpuProfile") {
    const uint64_t id = UINT64_MAX - thread.value();
    profiles_.Begin(thread, id, import_.OutlyingTimeOf(args.samples.edges.begin));
    profiles_.AddChunk(thread, id, TimeOf(event), args);
  } else {
    trace_.problems.Add(kUnreadData, 1, DescribeUnread(event));
  }
}

void EventImport::NoteSite(TimeNs time, OsId pid, std::string_view url) {
  const std::string_view site = SiteOfUrl(url);
  if (site.empty() || pid == kUnknownOsId) return;
  const ProcessIndex process = import_.ProcessAt(time, pid);
  if (!trace_.processes[process].site.valid())
    trace_.processes[process].site = trace_.strings.Intern(site);
}

uint32_t EventImport::AddMarker(TimeRange time, const TraceEvent& event, const EventArgs& args,
                                bool is_on_thread) {
  StringPool& strings = trace_.strings;
  const bool is_user_timing = IsUserTimingCategory(event.categories);
  marker_.thread = ThreadOf(event);
  marker_.name = strings.InternNarrow(AsBytes(event.name.empty() ? "unnamed" : event.name));
  marker_.category = is_user_timing ? SliceCategory::kNone : CategoryOf(marker_.name);
  // The stages of a frame have the names of a thread's slices, such as Commit. And on another clock
  // than the recording's, slices would label the wrong samples.
  if (NestsOnThread(marker_.category) && (!is_on_thread || !import_.has_common_clock()))
    marker_.category = SliceCategory::kNone;
  if (exported_calls_)
    marker_.category = FindSliceCategory(event.categories).value_or(SliceCategory::kNone);
  std::string_view provider = event.categories.empty() ? "TraceEvent" : event.categories;
  if (marker_.category != SliceCategory::kNone) provider = kChromiumEvents;
  // Blink's own marks, such as navigationStart, share that category, but name their frame.
  if (is_user_timing && FindField(args, "frame", strings) == nullptr)
    provider = kUserTimingProvider;
  if (exported_calls_ && !TextIn(args, "provider").empty()) provider = TextIn(args, "provider");
  marker_.provider = strings.InternNarrow(AsBytes(provider));
  marker_.fields = args.fields;
  if (marker_.category == SliceCategory::kNavigation)
    NoteSite(time.begin, event.pid, TextIn(args, "url"));
  latest_ = latest_.value_or(time.begin);
  const uint32_t row = Index<Marker>::After(trace_.markers.rows.size()).value();
  import_.markers().Add(time, marker_);
  return row;
}

// An end without a begin is that of something that was going on when tracing started.
void EventImport::PairEdges() {
  SortBy(edges_, &Edge::time);
  HashMap<std::pair<ThreadIndex, uint64_t>, std::vector<uint32_t>> open;
  for (const Edge& edge : std::exchange(edges_, {})) {
    std::vector<uint32_t>& rows = open[{edge.thread, edge.track}];
    if (edge.row != kNoRow) {
      rows.push_back(edge.row);
    } else if (!rows.empty()) {
      Marker& marker = trace_.markers.rows[rows.back()];
      marker.time.end = edge.time;
      marker.is_interval = true;
      rows.pop_back();
    }
    if (rows.empty() && !edge.thread.valid()) open.erase({edge.thread, edge.track});
  }
  for (const auto& [key, rows] : open) {
    if (!key.first.valid()) continue;
    for (const uint32_t row : rows) trace_.markers.rows[row].time.end = latest_.value_or(0);
  }
}

TimeNs EventImport::TimeOf(const TraceEvent& event) {
  const TimeNs time = import_.TimeOf(event.timestamp);
  latest_ = std::max(latest_.value_or(time), time);
  return time;
}

ThreadIndex EventImport::ThreadOf(const TraceEvent& event) {
  ThreadIndex& thread = threads_[{event.pid, event.tid}];
  if (!thread.valid()) {
    const TimeNs time = import_.OutlyingTimeOf(event.timestamp);
    thread = import_.ThreadOf(import_.ProcessAt(time, event.pid), event.tid);
  }
  return thread;
}

SliceCategory EventImport::CategoryOf(StringIndex name) {
  auto [known, is_new] = categories_.try_emplace(name);
  if (is_new) known.value() = CategoryOfChromiumEvent(trace_.strings[name]);
  return known->second;
}

}  // namespace tracelode::trace_events
