#include "formats/common/reported.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/containers/mix_bits.h"
#include "formats/common/chromium_memory.h"

namespace tracelode {
namespace {

// Keeps a reported "malloc" apart from the recorded one.
constexpr uint64_t kReportedInstance = UINT64_MAX;

uint64_t BlockKey(uint64_t instance, uint64_t address) {
  return address ^ MixBits(instance);
}

}  // namespace

void SetReportedKindAndTier(uint32_t kind, uint32_t tier, JitName& name) {
  constexpr std::array kKinds = {CodeKind::kJavaScript, CodeKind::kWasm, CodeKind::kRegExp,
                                 CodeKind::kStub};
  constexpr std::array kTiers = {Tier::kUnknown, Tier::kInterpreter, Tier::kBaseline,
                                 Tier::kOptimized};
  name.kind = kind < kKinds.size() ? kKinds[kind] : CodeKind::kUnknown;
  name.tier = tier < kTiers.size() ? kTiers[tier] : Tier::kUnknown;
  if (name.function.empty()) name.function = kAnonymousFunction;
}

CounterIndex ReportedCounter(ProcessIndex process, std::string_view name, bool is_bytes,
                             Trace& trace) {
  constexpr std::array kOwnNames = {kResidentCounter,    kAnonymousCounter, kCommittedCounter,
                                    kVirtualCounter,     kHeapCounter,      kVmReservedCounter,
                                    kVmCommittedCounter, kFootprintCounter};
  const bool is_taken =
      name.empty() || std::find(kOwnNames.begin(), kOwnNames.end(), name) != kOwnNames.end();
  const StringIndex text =
      is_taken ? trace.strings.Intern("app-" + std::string(name)) : trace.strings.Intern(name);
  return trace.counters.counters.Intern({.process = process, .name = text, .is_count = !is_bytes});
}

void ReportedHeaps::Apply(TimeNs time, ProcessIndex process, const ReportedHeapEvent& event,
                          const std::function<SiteIndex(HeapIndex)>& site_in) {
  using Action = ReportedHeapEvent::Action;
  const HeapIndex heap = HeapOf(process, event);
  auto& instances = processes_[process].live_by_instance;
  const uint64_t key = BlockKey(event.instance, event.address);
  if (event.action == Action::kAllocate) {
    instances[{heap, event.instance}].insert(key);
    tracker_.Allocate(time, site_in(heap), key, event.size);
  } else if (event.action == Action::kPool) {
    for (const HeapIndex parent : ParentsOf(process, event)) {
      tracker_.MarkAsPool(parent, BlockKey(event.parent_instance, event.address), heap);
    }
  } else if (event.action == Action::kReset) {
    for (const uint64_t live : instances[{heap, event.instance}]) tracker_.Free(time, heap, live);
    instances.erase({heap, event.instance});
  } else if (tracker_.Free(time, heap, key)) {
    HashSet<uint64_t>& live = instances[{heap, event.instance}];
    live.erase(key);
    if (live.empty()) instances.erase({heap, event.instance});
  } else if (event.interval == 0) {
    tracker_.AddOlderFree(time, site_in(heap));
  }
}

void ReportedHeaps::Forget(ProcessIndex process) {
  for (const auto& [key, heap] : processes_[process].by_name_and_interval) tracker_.Forget(heap);
  processes_.erase(process);
}

HeapIndex ReportedHeaps::HeapOf(ProcessIndex process, const ReportedHeapEvent& event) {
  HeapIndex& heap = processes_[process].by_name_and_interval[{event.name, event.interval}];
  if (heap.valid()) return heap;
  const bool has_recorded_parent = !ParentsOf(process, event).empty();
  heap = trace_.heap.heaps.Intern(
      {process, event.name.valid() ? event.name : trace_.strings.Intern("unnamed"),
       HeapKind::kEvents, event.interval == 0 ? HeapSampling::kNone : HeapSampling::kBySize,
       event.interval, kReportedInstance});
  if (has_recorded_parent) tracker_.LeaveOutOfCounter(heap);
  return heap;
}

// On Windows, malloc is one of many heaps without a name.
std::vector<HeapIndex> ReportedHeaps::ParentsOf(ProcessIndex process,
                                                const ReportedHeapEvent& event) const {
  std::vector<HeapIndex> parents;
  if (!event.parent_name.valid()) return parents;
  for (const HeapIndex index : trace_.heap.heaps.indexes()) {
    const Heap& heap = trace_.heap.heaps[index];
    if (heap.process != process || heap.kind != HeapKind::kEvents) continue;
    const bool is_reported = heap.instance == kReportedInstance;
    if (event.parent_instance == 0 ? !is_reported : is_reported && heap.name == event.parent_name) {
      parents.push_back(index);
    }
  }
  return parents;
}

}  // namespace tracelode
