#include "formats/gecko/processed_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/containers/search.h"
#include "base/error.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "formats/common/named_threads.h"
#include "formats/gecko/gecko_markers.h"
#include "formats/gecko/gecko_memory.h"
#include "formats/gecko/gecko_meta.h"
#include "formats/gecko/processed_markers.h"
#include "trace/engines/process_roles.h"
#include "trace/model/time_shift.h"
#include "trace/trackers/heap_tracker.h"

namespace tracelode::gecko {
namespace {

using json::Member;
using json::TextOf;

constexpr uint64_t kOldestVersion = 24;
constexpr uint64_t kNewestVersion = 70;

constexpr ProblemKind kNewerVersion = {
    "newer_format", "Processed profiles of a later version than Tracelode knows, which is 70",
    "The parts of the format that have not changed were read, and the rest may be missing or "
    "wrong. Compare a total with the Firefox Profiler's."};

// From version 50, a table may have the differences between its times.
std::vector<TimeNs> TimesOf(const ColumnTable& table, size_t count) {
  const NumberColumn& absolute = table["time"];
  const NumberColumn& deltas = table["timeDeltas"];
  std::vector<TimeNs> times(count);
  TimeNs time = 0;
  for (size_t row = 0; row < count; ++row) {
    times[row] = time = deltas.size() == 0
                            ? FromMilliseconds(absolute.NumberAt(row))
                            : TimeSince(0, time + FromMilliseconds(deltas.NumberAt(row)));
  }
  return times;
}

// Before version 29 they have another name.
const NumberColumn& WeightsOf(const ColumnTable& table) {
  return table["weight"].size() > 0 ? table["weight"] : table["duration"];
}

// samply tells a reused id apart by a suffix, as in "123.1".
OsId IdInText(std::string_view text) {
  return IdOf(ParseDecimal(TakeUntil(text, '.')));
}

std::string_view RoleOfProcessType(std::string_view type) {
  if (type == "default") return kBrowserRole;
  if (type == "tab") return kRendererRole;
  if (type == "gpu") return kGpuRole;
  return type == "socket" ? kNetworkRole : std::string_view();
}

class ProcessedImport {
 public:
  ProcessedImport(const Input& file, Trace& trace)
      : file_(file),
        profile_(ReadProcessedJson(file)),
        trace_(trace),
        markers_(trace),
        heaps_(trace) {}

  void Run() {
    CheckVersion();
    if (profile_.threads.empty())
      throw Error(fmt::format("{} is a processed Firefox profile without threads", file_.name));
    for (const ProcessedThread& thread : profile_.threads) threads_.push_back(AddThread(thread));
    has_cpu_use_ = std::any_of(profile_.threads.begin(), profile_.threads.end(), HasCpuUse);
    std::optional<ProcessedStacks> stacks;
    for (size_t i = 0; i < threads_.size(); ++i) {
      const ProcessedThread& thread = profile_.threads[i];
      const bool has_own_tables = !thread.code.stacks.columns.empty();
      if (!stacks || has_own_tables) stacks.emplace(profile_, thread.code, trace_);
      AddSamples(thread.samples, threads_[i], *stacks);
      ReadMarkersAndAllocations(thread, threads_[i], *stacks);
    }
    AddNativeAllocations();
    for (const ProcessedCounter& counter : profile_.counters) AddCounter(counter);
    trace_.problems.Add(kUnreadData, profile_.js_tracer_count, "the JS tracer's events");
    Finish();
  }

 private:
  struct HeapChange {
    TimeNs time = 0;
    SiteIndex site;
    uint64_t address = 0;
    int64_t bytes = 0;
  };

  static bool HasCpuUse(const ProcessedThread& thread) {
    const NumberColumn& deltas = thread.samples["threadCPUDelta"];
    for (size_t row = 0; row < deltas.size(); ++row) {
      if (deltas.NumberAt(row) > 0) return true;
    }
    return false;
  }

  // Otherwise samply or another tool made it.
  bool IsFromFirefox() const {
    return profile_.meta.contains("toolkit") && !profile_.meta.contains("importedFrom");
  }

  void CheckVersion() const {
    const uint64_t version =
        json::WholeNumberOf(Member(profile_.meta, "preprocessedProfileVersion")).value_or(0);
    trace_.problems.Add(kNewerVersion, version > kNewestVersion ? 1 : 0, file_.name);
    if (version >= kOldestVersion) return;
    throw Error(
        fmt::format("{} is a processed Firefox profile from before version {}; load it in the "
                    "Firefox Profiler and download it again",
                    file_.name, kOldestVersion));
  }

  ProcessIndex ProcessWithPid(std::string_view pid) {
    ProcessIndex& process = processes_[std::string(pid)];
    if (!process.valid()) process = trace_.processes.Add({.pid = IdInText(pid)});
    return process;
  }

  ThreadIndex AddThread(const ProcessedThread& described) {
    const ProcessIndex index = ProcessWithPid(described.Fact("pid"));
    Process& process = trace_.processes[index];
    std::string_view name = described.Fact("name");
    OsId tid = IdInText(described.Fact("tid"));
    const std::string_view process_name = described.Fact("processName");
    if (profile_.is_ours()) {
      // Where an id could not be kept, it is in the name.
      const NameAndId title =
          ParseNameAndId(process_name).value_or(NameAndId{process_name, process.pid});
      process.pid = title.id;
      ParseProcessTitle(title.name, process, trace_.strings);
      if (const std::optional<NameAndId> own = ParseNameAndId(name))
        std::tie(name, tid) = std::pair(own->name, own->id);
    } else if (!process_name.empty()) {
      process.name = trace_.strings.Intern(process_name);
    } else if (!process.name.valid()) {
      process.name = trace_.strings.Intern(AsciiLower(TextOf(Member(profile_.meta, "product"))));
    }
    if (!process.role.valid() && !profile_.is_ours()) {
      process.role = trace_.strings.Intern(name == "GeckoMain"
                                               ? RoleOfProcessType(described.Fact("processType"))
                                               : RoleOfMainThread(name));
    }
    if (!process.site.valid())
      process.site = trace_.strings.Intern(SiteOfUrl(described.Fact("eTLD+1")));
    const ThreadIndex thread = trace_.threads.Add({tid, index, trace_.strings.Intern(name)});
    by_tid_[{index, tid}] = thread;
    return thread;
  }

  // None for CPU time.
  StackEventTypeIndex MetricOf(const ColumnTable& samples) {
    const Unit unit = samples.weight_type == "bytes"        ? Unit::kBytes
                      : samples.weight_type == "tracing-ms" ? Unit::kNanoseconds
                                                            : Unit::kEvents;
    std::string_view title = TextOf(Member(profile_.meta, "product"));
    std::string_view name = unit == Unit::kBytes ? "bytes" : "cpu";
    if (profile_.is_ours()) name = TakeUntil(title, ' ');
    if (name == "cpu" || name.empty()) return {};
    return trace_.stack_event_types.Intern({trace_.strings.Intern(name), unit});
  }

  void AddSamples(const ColumnTable& table, ThreadIndex thread, ProcessedStacks& stacks) {
    const NumberColumn& stack_rows = table["stack"];
    if (stack_rows.size() == 0) return;
    const NumberColumn& weights = WeightsOf(table);
    const NumberColumn& cpu_use = table["threadCPUDelta"];
    const std::vector<TimeNs> times = TimesOf(table, stack_rows.size());
    const StackEventTypeIndex metric = MetricOf(table);
    const auto interval =
        static_cast<double>(json::ScaledNumberOf(Member(profile_.meta, "interval"), kMillisecond));
    const double unit = table.weight_type == "tracing-ms" ? kMillisecond
                        : metric.valid()                  ? 1
                                                          : std::max(interval, 0.0);
    trace_.recording.records += times.size();
    for (size_t row = 0; row < times.size(); ++row) {
      const int64_t weight = json::Scalar{.number = weights.NumberAt(row).value_or(1)}.Scaled(unit);
      trace_.problems.Add(kUnreadData, weight < 0 ? 1 : 0,
                          "negative weights, as in a comparison of two profiles");
      if (weights.NumberAt(row).value_or(1) <= 0) continue;
      const StackIndex stack = stacks.StackAt(stack_rows[row]);
      sampled_.Widen({times[row], times[row]});
      if (metric.valid()) {
        trace_.stack_events.push_back({.time = times[row],
                                       .type = metric,
                                       .thread = thread,
                                       .stack = stack,
                                       .value = weight});
        continue;
      }
      // Gecko and samply sample threads that sleep too.
      const bool is_idle =
          stacks.IsIdle(stack_rows[row]) || (has_cpu_use_ && cpu_use.NumberAt(row) == 0);
      trace_.problems.Add(kNoCpuUse, !has_cpu_use_ && !is_idle && is_from_firefox_ ? 1 : 0);
      trace_.samples.Add({.time = times[row],
                          .thread = thread,
                          .stack = stack,
                          .period_ns = weight,
                          .flags = {.is_idle = is_idle, .has_stack = stack.valid()}});
    }
  }

  void ReadMarkersAndAllocations(const ProcessedThread& described, ThreadIndex thread,
                                 ProcessedStacks& stacks) {
    GeckoThread& events = events_.emplace_back(
        GeckoThread{.markers = MarkersOf(profile_, described, stacks, trace_.strings)});
    trace_.recording.records += events.markers.size();
    for (const GeckoMarker& marker : events.markers) {
      const TimeNs time =
          marker.phase == GeckoMarker::Phase::kEnd ? marker.time.end : marker.time.begin;
      others_.Widen({time, marker.phase == GeckoMarker::Phase::kInterval ? marker.time.end : time});
    }

    const ColumnTable& objects = described.js_allocations;
    const std::vector<TimeNs> object_times = TimesOf(objects, objects["stack"].size());
    for (size_t row = 0; row < object_times.size(); ++row) {
      events.allocations.push_back({object_times[row], stacks.StackAt(objects["stack"][row]),
                                    WeightsOf(objects)[row].value_or(0)});
      others_.Widen({object_times[row], object_times[row]});
    }
    SortBy(events.allocations, &GeckoAllocation::time);

    // Without addresses, frees cannot be paired.
    const ColumnTable& blocks = described.native_allocations;
    const std::vector<TimeNs> times = TimesOf(blocks, blocks["stack"].size());
    if (times.empty()) return;
    const ProcessIndex process = trace_.threads[thread].process;
    const HeapIndex heap = trace_.heap.heaps.Intern(
        {process, trace_.strings.Intern("malloc"),
         blocks["memoryAddress"].size() > 0 ? HeapKind::kEvents : HeapKind::kAllocationsOnly});
    for (size_t row = 0; row < times.size(); ++row) {
      const auto own = by_tid_.find({process, IdOf(blocks["threadId"][row])});
      const int64_t bytes =
          json::Scalar{.number = WeightsOf(blocks).NumberAt(row).value_or(0)}.Scaled(1);
      const StackIndex stack = bytes < 0 ? StackIndex() : stacks.StackAt(blocks["stack"][row]);
      heap_changes_.push_back(
          {times[row],
           trace_.heap.sites.Intern({heap, own == by_tid_.end() ? thread : own->second, stack}),
           blocks["memoryAddress"][row].value_or(0), bytes});
      others_.Widen({times[row], times[row]});
    }
  }

  void AddNativeAllocations() {
    SortBy(heap_changes_, &HeapChange::time);
    for (const HeapChange& change : heap_changes_) {
      const HeapIndex heap = trace_.heap.sites[change.site].heap;
      // They are a sample, and the profile has a counter of its own.
      heaps_.LeaveOutOfCounter(heap);
      if (change.bytes < 0) {
        heaps_.Free(change.time, heap, change.address);
      } else if (trace_.heap.heaps[heap].kind == HeapKind::kEvents) {
        heaps_.Allocate(change.time, change.site, change.address, change.bytes);
      } else {
        trace_.heap.blocks.Add(
            {change.time, kAfterTrace, change.site, static_cast<uint64_t>(change.bytes)});
      }
    }
  }

  // Its counts are changes.
  void AddCounter(const ProcessedCounter& described) {
    const NumberColumn& changes = described.samples["count"];
    const std::vector<TimeNs> times = TimesOf(described.samples, changes.size());
    const std::string_view name = described.name == "malloc" ? kHeapCounter : described.name;
    if (times.empty() || name.empty()) return;
    const CounterIndex counter =
        trace_.counters.counters.Intern({.process = ProcessWithPid(described.pid),
                                         .name = trace_.strings.Intern(name),
                                         .is_relative = !profile_.is_ours(),
                                         .is_count = described.category != "Memory"});
    double level = 0;
    // Our own begin with a zero, which the profiler needs.
    for (size_t row = profile_.is_ours() ? 1 : 0; row < times.size(); ++row) {
      level +=
          static_cast<double>(json::Scalar{.number = changes.NumberAt(row).value_or(0)}.Scaled(1));
      counters_.Set(counter, times[row], json::Scalar{.number = level}.Scaled(1));
      others_.Widen({times[row], times[row]});
    }
  }

  // The profiler may have been started hours after the browser, and markers may reach back to that.
  void Finish() {
    TimeRange times = sampled_.begin <= sampled_.end && !profile_.is_ours() ? sampled_ : others_;
    times.Widen(sampled_);
    if (times.end < times.begin) times = {0, 0};
    if (profile_.is_ours()) times.begin = 0;
    ShiftTimes(trace_, -times.begin);

    Recording& recording = trace_.recording;
    recording.format = "firefox-processed";
    recording.files = {{file_.name, file_.source->size()}};
    recording.system = TextOf(Member(profile_.meta, "oscpu"));
    recording.cpu_count = static_cast<uint32_t>(
        json::WholeNumberOf(Member(profile_.meta, "logicalCPUs")).value_or(0));
    recording.duration = std::max<TimeNs>(times.end - times.begin, 0);
    if (const int64_t start = UnixStartOf(profile_.meta); start > 0)
      recording.start = WallTime::OfUnixNanoseconds(std::max<int64_t>(start + times.begin, 0));
    for (size_t i = 0; i < threads_.size(); ++i) {
      AddMarkers(events_[i], threads_[i], -times.begin, kAfterTrace, markers_);
      AddAllocations(events_[i], threads_[i], -times.begin, trace_,
                     /*are_sampled=*/is_from_firefox_);
    }
    markers_.Finish();
    trace_.samples.SortByTime();
    SortBy(trace_.stack_events, &StackEvent::time);
  }

  const Input& file_;
  const ProcessedJson profile_;
  Trace& trace_;
  MarkerTracker markers_;
  HeapTracker heaps_;
  CounterTracker counters_{trace_.counters};
  const bool is_from_firefox_ = IsFromFirefox();
  bool has_cpu_use_ = false;
  std::map<std::string, ProcessIndex> processes_;
  std::map<std::pair<ProcessIndex, OsId>, ThreadIndex> by_tid_;
  // These two have an entry for each of the profile's threads.
  std::vector<ThreadIndex> threads_;
  std::vector<GeckoThread> events_;
  std::vector<HeapChange> heap_changes_;
  TimeRange sampled_ = kNever;
  TimeRange others_ = kNever;  // The times of all but samples.
};

}  // namespace

bool IsProcessedProfile(const Input& file) {
  bool is_processed = false;
  const auto note = [&](const json::Scalar& /*value*/) { is_processed = true; };
  json::Pattern document;
  document["meta"]["preprocessedProfileVersion"].on_value = note;
  // The first processed profiles have no version. Only a thread's members tell them from Gecko's.
  json::Pattern& thread = document["threads"].Elements();
  thread["funcTable"].on_value = note;
  thread["samples"]["stack"].on_value = note;
  thread["samples"].is_last_wanted = true;
  json::ReadStream(file, document);
  return is_processed;
}

void ReadProcessedProfile(const Input& file, Trace& trace) {
  ProcessedImport(file, trace).Run();
}

}  // namespace tracelode::gecko
