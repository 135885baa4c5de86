#include "record/windows/etw/missing_sources.h"

#include <algorithm>

#include "record/runtimes/runtime.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kNoWindowsHeap = {
    "windows_heap_missing", "Programs for which the Windows heap reported no allocations",
    "Windows traces the heaps of new processes by their file's name. Give that program itself as "
    "the command, or record it with --pid."};

bool HasWindowsHeap(const Trace& trace) {
  return std::any_of(trace.heap.heaps.begin(), trace.heap.heaps.end(), [&](const Heap& heap) {
    return trace.strings[heap.name].starts_with("heap-0x");
  });
}

}  // namespace

void ReportMissingSources(const EtwOptions& options, const Runtime& runtime, Trace& trace) {
  if (options.HasHeapSession() && !HasWindowsHeap(trace))
    trace.problems.Add(kNoWindowsHeap, 1, options.heap_program);
  if (runtime.report_missing_events != nullptr) runtime.report_missing_events(options, trace);
}

}  // namespace tracelode::record
