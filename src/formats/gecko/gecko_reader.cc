#include "formats/gecko/gecko_reader.h"

#include <algorithm>
#include <functional>

#include "formats/gecko/gecko_markers.h"
#include "formats/gecko/gecko_memory.h"
#include "formats/gecko/gecko_meta.h"
#include "formats/gecko/gecko_profile.h"
#include "formats/gecko/processed_reader.h"

namespace tracelode::gecko {
namespace {

// The profiler may have been started hours after the browser.
TimeRange SampledTimes(const GeckoProfile& profile) {
  TimeRange times = kNever;
  for (const GeckoProcess& process : profile.processes) {
    for (const GeckoThread& thread : process.threads) {
      if (thread.samples.empty()) continue;
      times.Widen({thread.samples.front().time, thread.samples.back().time});
    }
  }
  return times.begin <= times.end ? times : TimeRange{0, 0};
}

}  // namespace

void ReadGeckoProfile(const Input& file, Trace& trace) {
  if (IsProcessedProfile(file)) return ReadProcessedProfile(file, trace);
  const GeckoProfile profile = ParseGeckoProfile(file, MarkerChoice::kAll, trace);
  const TimeRange times = SampledTimes(profile);
  const int64_t start = std::max<int64_t>(profile.unix_start_ns + times.begin, 0);
  trace.recording = {.format = "gecko",
                     .files = {{file.name, file.source->size()}},
                     .system = profile.system,
                     .cpu_count = profile.cpu_count,
                     .start = WallTime::OfUnixNanoseconds(start),
                     .duration = times.end - times.begin};

  if (profile.monotonic_start)
    trace.recording.clock_origin = *profile.monotonic_start + times.begin;

  MarkerTracker markers(trace);
  for (const GeckoProcess& described : profile.processes) {
    const ProcessIndex process =
        trace.processes.Add({.pid = described.pid,
                             .name = trace.strings.Intern(described.name),
                             .site = trace.strings.Intern(described.site)});
    for (const ModuleLoad& load : described.loads) {
      trace.module_loads.push_back({load.module, process, load.base});
    }
    AddHeapCounter(described, process, -times.begin, trace);
    for (const GeckoThread& own : described.threads) {
      const ThreadIndex thread =
          trace.threads.Add({own.tid, process, trace.strings.Intern(own.name)});
      const bool has_cpu_use = std::any_of(own.samples.begin(), own.samples.end(),
                                           std::mem_fn(&GeckoSample::has_cpu_use));
      for (const GeckoSample& sample : own.samples) {
        trace.problems.Add(kNoCpuUse, has_cpu_use || sample.is_idle ? 0 : 1);
        trace.samples.Add({sample.time - times.begin,
                           thread,
                           sample.stack,
                           described.period_ns,
                           0,
                           {.is_idle = sample.is_idle, .has_stack = true}});
      }
      AddMarkers(own, thread, -times.begin, kAfterTrace, markers);
      AddAllocations(own, thread, -times.begin, trace);
      trace.recording.records += own.samples.size() + own.markers.size();
    }
  }
  markers.Finish();
  trace.samples.SortByTime();
}

}  // namespace tracelode::gecko
