#include "formats/gecko/gecko_merge.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "base/text/units.h"
#include "formats/gecko/gecko_markers.h"
#include "formats/gecko/gecko_memory.h"
#include "formats/gecko/gecko_stacks.h"

namespace tracelode::gecko {
namespace {

constexpr ProblemKind kOverwrittenStart = {
    "gecko_start_lost", "Firefox processes whose first events did not fit in its profiler's buffer",
    "Their marks, labels and script stacks begin late. Record for a shorter time, or set "
    "MOZ_PROFILER_STARTUP_ENTRIES=2GiB."};

// A forked process that execs has two rows with one pid. The later ran Firefox's code.
std::vector<const GeckoThread*> MatchThreads(const GeckoProfile& profile, const Trace& trace) {
  std::map<std::pair<OsId, OsId>, ThreadIndex> latest;
  for (const ThreadIndex index : trace.threads.indexes()) {
    const Thread& thread = trace.threads[index];
    latest[{trace.processes[thread.process].pid, thread.tid}] = index;
  }
  std::vector<const GeckoThread*> matches(trace.threads.size());
  for (const GeckoProcess& process : profile.processes) {
    for (const GeckoThread& thread : process.threads) {
      const auto own = latest.find({process.pid, thread.tid});
      if (own != latest.end()) matches[own->second.value()] = &thread;
    }
  }
  return matches;
}

}  // namespace

Merge MergeGeckoProfile(const Input& file, const MergeRequest& request, Trace& trace) {
  GeckoProfile profile = ParseGeckoProfile(
      file, request.wants_slices ? MarkerChoice::kSlices : MarkerChoice::kUserTiming, trace);
  if (!profile.monotonic_start) {
    throw Error(fmt::format("{} does not say when it began on the monotonic clock", file.name));
  }
  for (GeckoProcess& process : profile.processes) {
    process.pid = request.outer_id(process.pid);
    for (GeckoThread& thread : process.threads) thread.tid = request.outer_id(thread.tid);
  }
  const TimeNs start = TimeSince(request.origin, *profile.monotonic_start);
  const std::vector<const GeckoThread*> threads = MatchThreads(profile, trace);

  MarkerTracker markers(trace);
  for (const ThreadIndex thread : trace.threads.indexes()) {
    if (threads[thread.value()] == nullptr) continue;
    AddAllocations(*threads[thread.value()], thread, start, trace);
    AddMarkers(*threads[thread.value()], thread, start, trace.recording.duration, markers);
  }
  markers.CloseOpenMarkers();

  Merge merge;
  for (const GeckoProcess& described : profile.processes) {
    ProcessIndex latest;
    for (const ProcessIndex process : trace.processes.indexes()) {
      if (trace.processes[process].pid == described.pid) latest = process;
    }
    if (!latest.valid()) continue;
    trace.processes[latest].site = trace.strings.Intern(described.site);
    AddHeapCounter(described, latest, start, trace);
    if (described.overwritten_until && start + *described.overwritten_until > request.kept_from) {
      merge.problems.Add(kOverwrittenStart, 1,
                         fmt::format("{} until {}", trace.ProcessLabel(latest),
                                     FormatDuration(start + *described.overwritten_until)));
    }
  }
  if (request.wants_stacks) MergeStacks(threads, start, trace, merge);
  return merge;
}

}  // namespace tracelode::gecko
