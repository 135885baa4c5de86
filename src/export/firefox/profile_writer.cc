#include "export/firefox/profile_writer.h"

#include <fmt/core.h>

#include "analysis/metrics/activity.h"
#include "export/distinct_ids.h"
#include "export/firefox/categories.h"
#include "export/firefox/columns.h"
#include "export/firefox/marker_writer.h"
#include "export/firefox/memory_writer.h"
#include "export/firefox/shared_tables.h"

namespace tracelode::firefox {
namespace {

// The first version in which counters have their own labels. Later readers upgrade it.
constexpr int kProcessedVersion = 62;
constexpr int kGeckoVersion = 24;

// Threads are written first, one at a time, and fill the shared tables that follow them.
class ProfileWriter {
 public:
  ProfileWriter(const ExportInput& input, Output& out)
      : input_(input),
        trace_(input.trace),
        json_(out),
        time_(input.SelectedTime()),
        events_(input.EventsByThread()),
        markers_(input.MarkersByThread()),
        blocks_(SelectedBlocks(trace_, input.selection)),
        curves_(SelectedMemoryCurves(trace_, input.selection)),
        tables_(trace_, input.functions),
        marker_writer_(trace_, markers_),
        processes_(trace_.processes.size()) {}

  void Write() {
    ChooseThreads();
    json_.BeginObject();
    WriteMeta();
    json_.Objects("threads", threads_, [&](ThreadIndex thread) { WriteThread(thread); });
    json_.Objects("counters", curves_, [&](const MemoryCurve& curve) {
      const ExportedProcess& process = processes_[curve.process];
      WriteMemoryTrack(curve, process.pid, process.main_position, json_);
    });
    tables_.Write(json_);
    json_.EndObject();
    json_.Finish();
  }

 private:
  struct ExportedProcess {
    ThreadIndex main_thread;  // It carries the process's counters and allocations.
    size_t main_position = 0;
    std::string pid;
  };

  void ChooseThreads() {
    Table<ProcessIndex, bool> has_memory(trace_.processes.size());
    for (const MemoryCurve& curve : curves_) {
      if (curve.points.size() > 1) has_memory[curve.process] = true;
    }
    const auto has_events = [&](ThreadIndex thread) {
      return !events_[thread].empty() || !markers_[thread].empty();
    };
    const auto claim_to_be_main = [&](ThreadIndex index) {
      const Thread& thread = trace_.threads[index];
      return std::pair(thread.tid == trace_.processes[thread.process].pid, has_events(index));
    };
    for (const ThreadIndex index : trace_.threads.indexes()) {
      const ProcessIndex process = trace_.threads[index].process;
      const bool is_wanted = has_events(index) || has_memory[process] || !blocks_[process].empty();
      if (!is_wanted || !input_.selection.Includes(index)) continue;
      ThreadIndex& main = processes_[process].main_thread;
      if (!main.valid() || claim_to_be_main(index) > claim_to_be_main(main)) main = index;
    }

    DistinctIds pids;
    for (const ThreadIndex index : trace_.threads.indexes()) {
      const ProcessIndex process = trace_.threads[index].process;
      ExportedProcess& exported = processes_[process];
      if (index == exported.main_thread) {
        exported.main_position = threads_.size();
        exported.pid = std::to_string(pids.Take(trace_.processes[process].pid));
      }
      if (index == exported.main_thread || has_events(index)) threads_.push_back(index);
    }
    std::erase_if(curves_, [&](const MemoryCurve& curve) {
      return !processes_[curve.process].main_thread.valid();
    });
  }

  TimeNs MedianPeriod() const {
    Column<TimeNs> periods = trace_.samples.period_ns;
    if (periods.empty()) return 0;
    const auto middle = periods.begin() + static_cast<ptrdiff_t>(periods.size() / 2);
    std::nth_element(periods.begin(), middle, periods.end());
    return *middle;
  }

  void WriteMeta() {
    const WallTime start = trace_.recording.start.value_or(WallTime());
    json_.Key("meta").BeginObject();
    json_.Field("preprocessedProfileVersion", kProcessedVersion);
    json_.Field("version", kGeckoVersion);
    json_.Field("product", input_.Title());
    json_.Field("importedFrom", "Tracelode");
    json_.Field("oscpu", trace_.recording.system);
    json_.Field("processType", 0);
    json_.Field("stackwalk", 1);
    json_.Field("symbolicated", true);  // Otherwise the profiler sends addresses to Mozilla.
    json_.Field("symbolicationNotSupported", true);
    json_.Field("interval", Milliseconds(ShownPeriod(MedianPeriod())));
    json_.Field("startTime",
                static_cast<double>(start.unix_seconds) * 1e3 + Milliseconds(start.nanoseconds));
    json_.Field("profilingStartTime", Milliseconds(time_.begin));
    json_.Field("profilingEndTime", Milliseconds(time_.end));
    json_.Key("sampleUnits").BeginObject();
    json_.Field("time", "ms");
    json_.Field("eventDelay", "ms");
    json_.Field("threadCPUDelta", "ns");
    json_.EndObject();
    WriteCategories(json_);
    marker_writer_.WriteSchemas(json_);
    WriteCaveats();
    json_.EndObject();
  }

  void WriteCaveats() {
    const std::vector<std::string> caveats = input_.Caveats();
    if (caveats.empty()) return;
    size_t number = 0;
    json_.Key("extra").BeginArray();
    json_.BeginObject();
    json_.Field("label", "Notes and problems");
    json_.Objects("entries", caveats, [&](const std::string& caveat) {
      json_.Field("label", std::to_string(++number));
      json_.Field("format", "string");
      json_.Field("value", caveat);
    });
    json_.EndObject();
    json_.EndArray();
  }

  void WriteLifetime(std::string_view begin_key, std::string_view end_key, TimeRange lifetime) {
    json_.Field(begin_key, Milliseconds(std::max(lifetime.begin, time_.begin)));
    json_.Field(end_key, lifetime.end < time_.end ? std::optional(Milliseconds(lifetime.end))
                                                  : std::nullopt);
  }

  void WriteThread(ThreadIndex index) {
    const Thread& thread = trace_.threads[index];
    const ExportedProcess& process = processes_[thread.process];
    const OsId tid = tids_.Take(thread.tid);
    const bool shows_tid = tid == thread.tid && thread.name.valid();
    json_.Field("name",
                shows_tid ? std::string(trace_.strings[thread.name]) : trace_.ThreadLabel(index));
    json_.Field("tid", tid);
    json_.Field("isMainThread", index == process.main_thread);
    json_.Field("pid", process.pid);
    const bool shows_pid = process.pid == std::to_string(trace_.processes[thread.process].pid);
    json_.Field("processName", shows_pid ? trace_.ProcessTitle(thread.process)
                                         : trace_.ProcessLabel(thread.process));
    json_.Field("processType", "default");
    WriteLifetime("processStartupTime", "processShutdownTime",
                  trace_.processes[thread.process].lifetime);
    WriteLifetime("registerTime", "unregisterTime", thread.lifetime);
    json_.Key("pausedRanges").BeginArray();
    json_.EndArray();
    WriteSamples(events_[index]);
    marker_writer_.WriteTable(markers_[index], tables_, json_);
    if (index == process.main_thread) {
      WriteAllocations(trace_, input_.selection, blocks_[thread.process], tables_, json_);
    }
  }

  void WriteSamples(std::span<const TimedStack> events) {
    BeginTable("samples", events.size(), json_);
    json_.List("stack", events,
               [&](const TimedStack& event) { return tables_.RowOf(event.stack); });
    json_.List("time", events,
               [](const TimedStack& event) { return Milliseconds(event.time.begin); });
    const Unit unit = input_.metric().unit;
    if (unit == Unit::kSamples && input_.metric().weighs_samples()) {
      json_.Field("weightType", "samples");
      json_.Field("weight", std::nullopt);
    } else if (unit == Unit::kNanoseconds) {
      json_.Field("weightType", "tracing-ms");
      json_.List("weight", events,
                 [](const TimedStack& event) { return Milliseconds(event.value); });
    } else {
      json_.Field("weightType", unit == Unit::kBytes ? "bytes" : "samples");
      json_.List("weight", events, &TimedStack::value);
    }
    if (input_.metric().weighs_samples()) {
      // Without it, the graph would show a thread as busy all the way between two samples.
      json_.List("threadCPUDelta", events,
                 [](const TimedStack& event) { return event.time.end - event.time.begin; });
    }
    json_.EndObject();
  }

  const ExportInput& input_;
  const Trace& trace_;
  JsonWriter json_;
  TimeRange time_;
  Table<ThreadIndex, Column<TimedStack>> events_;
  Table<ThreadIndex, std::vector<const Marker*>> markers_;
  Table<ProcessIndex, Column<BlockRow>> blocks_;
  std::vector<MemoryCurve> curves_;
  SharedTables tables_;
  MarkerWriter marker_writer_;
  Table<ProcessIndex, ExportedProcess> processes_;
  std::vector<ThreadIndex> threads_;
  DistinctIds tids_;
};

}  // namespace

void WriteProfile(const ExportInput& input, Output& out) {
  ProfileWriter(input, out).Write();
}

}  // namespace tracelode::firefox
