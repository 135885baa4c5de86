#include "formats/gecko/gecko_merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/error.h"
#include "formats/gecko/gecko_memory.h"
#include "formats/gecko/gecko_profile.h"
#include "trace/trackers/marker_tracker.h"

namespace tracelode::gecko {
namespace {

constexpr ProblemKind kUnmatchedSamples = {
    "gecko_samples_missing",
    "Samples with unnamed frames, because Firefox's profiler saw no script at that moment",
    "It samples only main threads and workers, falls behind on a busy machine, and keeps only as "
    "much as MOZ_PROFILER_STARTUP_ENTRIES allows."};

bool HasFrameOfType(const Trace& trace, StackIndex stack, Frame::Type type) {
  for (; stack.valid(); stack = trace.stacks.parent(stack)) {
    if (trace.frames[trace.stacks.last(stack)].type() == type) return true;
  }
  return false;
}

// The nearest sample, if it has a script. For code that is known to be one, the other side will do.
const GeckoSample* ScriptSampleAt(const std::vector<GeckoSample>& samples, TimeNs time,
                                  bool is_in_script) {
  constexpr TimeNs kFarthest = 5'000'000;
  const auto next =
      std::partition_point(samples.begin(), samples.end(),
                           [&](const GeckoSample& sample) { return sample.time < time; });
  const GeckoSample* near = next == samples.end() ? nullptr : &*next;
  const GeckoSample* far = next == samples.begin() ? nullptr : &*(next - 1);
  if (near == nullptr || (far != nullptr && time - far->time < near->time - time))
    std::swap(near, far);
  for (const GeckoSample* sample : {near, is_in_script ? far : nullptr}) {
    const bool fits = sample != nullptr && sample->has_script && !sample->is_idle;
    if (fits && std::abs(sample->time - time) <= kFarthest) return sample;
  }
  return nullptr;
}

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

Merge MergeGeckoProfile(const Input& file, uint64_t origin, Trace& trace) {
  const GeckoProfile profile = ParseGeckoProfile(file, MarkerChoice::kUserTiming, trace);
  if (!profile.monotonic_start) {
    throw Error(fmt::format("{} does not say when it began on the monotonic clock", file.name));
  }
  const TimeNs start = TimeSince(origin, *profile.monotonic_start);
  const std::vector<const GeckoThread*> threads = MatchThreads(profile, trace);

  Merge merge;
  for (size_t row = 0; row < trace.samples.size(); ++row) {
    const Sample sample = trace.samples[row];
    if (HasFrameOfType(trace, sample.stack, Frame::Type::kJit)) continue;  // A jitdump named it.
    const bool is_unnamed = HasFrameOfType(trace, sample.stack, Frame::Type::kAddress);
    const ProcessIndex process = trace.threads[sample.thread].process;
    const GeckoThread* thread = threads[sample.thread.value()];
    const GeckoSample* theirs =
        thread == nullptr ? nullptr
                          : ScriptSampleAt(thread->samples, sample.time - start, is_unnamed);
    if (theirs != nullptr) {
      merge.corrections.push_back({.event = row, .stack = theirs->stack});
      if (HasFrameOfType(trace, sample.stack, Frame::Type::kTruncated))
        merge.mended.push_back(process);
    } else if (is_unnamed) {
      merge.problems.Add(kUnmatchedSamples, 1, trace.ProcessLabel(process));
    }
  }

  MarkerTracker markers(trace);
  for (const ThreadIndex thread : trace.threads.indexes()) {
    if (threads[thread.value()] == nullptr) continue;
    AddAllocations(*threads[thread.value()], thread, start, trace);
    for (const GeckoMarker& marker : threads[thread.value()]->markers) {
      const MarkerEvent event = {thread, marker.provider, marker.name};
      if (marker.phase == GeckoMarker::Phase::kInterval) {
        markers.AddInterval({start + marker.time.begin, start + marker.time.end}, event);
      } else {
        markers.AddInstant(start + marker.time.begin, event);
      }
    }
  }
  for (const GeckoProcess& described : profile.processes) {
    ProcessIndex latest;
    for (const ProcessIndex process : trace.processes.indexes()) {
      if (trace.processes[process].pid == described.pid) latest = process;
    }
    if (latest.valid()) AddHeapCounter(described, latest, start, trace);
  }
  return merge;
}

}  // namespace tracelode::gecko
