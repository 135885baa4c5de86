#include "formats/etl/importers/heap_importer.h"

#include <fmt/core.h>

#include "base/text/utf8.h"

namespace tracelode::etl {
namespace {

constexpr ProblemKind kAllocationsWithoutStack = {
    "allocations_without_stack", "Heap allocations without a stack",
    "They show as [no stack]. Record with -stackwalk HeapAlloc+HeapRealloc."};

constexpr ProblemKind kReportsWithoutStack = {
    "reports_without_stack",
    "Allocations that a program reported, and for which ETW recorded no stack",
    "They show their innermost frame after [truncated]. Enable the provider Tracelode with stacks, "
    "as tracelode.wprp does."};

}  // namespace

void HeapImporter::Import(const CpuEvent& event, ThreadIndex thread, StackIndex stack) {
  const HeapPayload& payload = event.heap_payload();
  const HeapIndex heap = HeapOf(trace_.threads[thread].process, payload.heap);
  if (payload.address == 0 && payload.old_address == 0) return tracker_.FreeAll(event.time, heap);
  const auto site = [&] { return trace_.heap.sites.Intern({heap, thread, stack}); };

  // A reallocation that moves is logged as an allocation and a free first. By now another thread
  // may own the old address.
  const bool has_moved =
      payload.address != 0 && payload.old_address != 0 && payload.address != payload.old_address;
  if (has_moved && tracker_.IsLive(heap, payload.address)) return;

  if (payload.old_address != 0 && !tracker_.Free(event.time, heap, payload.old_address)) {
    tracker_.AddOlderFree(event.time, site());
  }
  if (payload.address != 0) {
    tracker_.Allocate(event.time, site(), payload.address, payload.size);
    without_stack_ += stack.valid() ? 0 : 1;
  }
}

void HeapImporter::ImportReported(const CpuEvent& event, ThreadIndex thread, StackIndex stack) {
  const ReportedHeapPayload& payload = event.reported_payload();
  const auto action =
      static_cast<ReportedHeapEvent::Action>(payload.opcode - kReportedAllocateOpcode);
  reported_.Apply(event.time, trace_.threads[thread].process,
                  {action, payload.heap, payload.parent, payload.interval, payload.address,
                   payload.size, trace_.strings.Intern(NarrowToUtf8(payload.name)),
                   trace_.strings.Intern(NarrowToUtf8(payload.parent_name))},
                  [&](HeapIndex heap) {
                    return trace_.heap.sites.Intern({heap, thread, stack});
                  });
  reported_without_stack_ += action == ReportedHeapEvent::Action::kAllocate && !payload.has_stack;
}

void HeapImporter::Finish() {
  trace_.problems.Add(kReportsWithoutStack, reported_without_stack_);
  tracker_.FlushCounters();
  tracker_.ReportProblems(trace_.problems);
  trace_.problems.Add(kAllocationsWithoutStack, without_stack_);
}

HeapIndex HeapImporter::HeapOf(ProcessIndex process, uint64_t handle) {
  HeapIndex& heap = heaps_[{process, handle}];
  if (!heap.valid()) {
    heap = trace_.heap.heaps.Intern(
        {process, trace_.strings.Intern(fmt::format("heap-{:#x}", handle))});
  }
  return heap;
}

}  // namespace tracelode::etl
