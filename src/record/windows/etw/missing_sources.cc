#include "record/windows/etw/missing_sources.h"

#include <algorithm>

#include "record/heap_problems.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kNoWindowsHeap = {
    "windows_heap_missing", "Programs of which Windows' heaps reported nothing",
    "Windows traces the heaps of new processes by their file's name. Give that program itself as "
    "the command, or record it with --pid."};

constexpr ProblemKind kNoChromiumMarkers = {
    "chromium_markers_missing", "Browsers that logged no marker, not even for loading a page",
    "--during cannot find the page's measures. The browser must know the feature "
    "EnableEtwExports, and use the provider of Chrome or Edge, or one named with --provider."};

bool HasWindowsHeap(const Trace& trace) {
  return std::any_of(trace.heap.heaps.begin(), trace.heap.heaps.end(), [&](const Heap& heap) {
    return trace.strings[heap.name].starts_with("heap-0x");
  });
}

bool HasChromiumMarker(const Trace& trace) {
  return std::any_of(trace.markers.rows.begin(), trace.markers.rows.end(),
                     [&](const Marker& marker) {
                       const std::string_view provider = trace.strings[marker.provider];
                       return provider != "V8.js" && provider != "Tracelode";
                     });
}

}  // namespace

void ReportMissingSources(const EtwOptions& options, Runtime runtime, Trace& trace) {
  if (options.HasHeapSession() && !HasWindowsHeap(trace))
    trace.problems.Add(kNoWindowsHeap, 1, options.heap_program);
  if (options.records_heap && runtime == Runtime::kFirefox)
    trace.problems.Add(kOwnMalloc, 1, options.heap_program);
  if (runtime == Runtime::kChromium && !HasChromiumMarker(trace))
    trace.problems.Add(kNoChromiumMarkers, 1);
}

}  // namespace tracelode::record
