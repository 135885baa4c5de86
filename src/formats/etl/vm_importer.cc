#include "formats/etl/vm_importer.h"

#include "base/search.h"
#include "base/text.h"
#include "base/units.h"

namespace tracelode::etl {
namespace {

constexpr ProblemKind kVmCallsWithoutStack = {
    "vm_calls_without_stack", "Calls of VirtualAlloc without a stack",
    "They show as [no stack]. Record with -stackwalk VirtualAlloc."};
constexpr ProblemKind kNoVmRundown = {
    "vm_rundown_missing",
    "Processes that are older than the trace, and whose regions no rundown lists",
    "What they reserved before counts as free. Add the flag VAMAP, or start the trace before "
    "them."};

enum VmFlag : uint32_t {
  kCommit = 0x1000,
  kReserve = 0x2000,
  kDecommit = 0x4000,
  kRelease = 0x8000,
  kReset = 0x80000
};

constexpr uint64_t kGiB = uint64_t{1} << 30;

std::optional<VmAction> ActionOf(const VmPayload& payload) {
  const auto has = [&](VmFlag flag) { return (payload.flags & flag) != 0; };
  if (payload.event == KernelEvent::kVirtualFree) {
    if (has(kRelease)) return VmAction::kUnmap;
    return has(kDecommit) ? std::optional(VmAction::kDecommit) : std::nullopt;
  }
  if (has(kReserve) || payload.event != KernelEvent::kVirtualAllocate || payload.address == 0)
    return VmAction::kMap;
  if (has(kCommit)) return VmAction::kCommit;
  return has(kReset) ? std::optional(VmAction::kDiscard) : std::nullopt;
}

AddressRange PagesTouchedBy(uint64_t address, uint64_t size) {
  const uint64_t end = std::min(AddressRange::OfSize(address, size).end, UINT64_MAX - kVmPageSize);
  return {address / kVmPageSize * kVmPageSize, (end + kVmPageSize - 1) / kVmPageSize * kVmPageSize};
}

}  // namespace

void VmImporter::Import(const CpuEvent& event, ThreadIndex thread, StackIndex stack) {
  const VmPayload& payload = event.vm_payload();
  const std::optional<VmAction> action = ActionOf(payload);
  if (!action) return;
  const ProcessIndex process = processes_.ProcessAt(event.time, ToOsId(payload.pid));
  const bool is_call =
      payload.event == KernelEvent::kVirtualAllocate || payload.event == KernelEvent::kVirtualFree;
  if (!is_call || !thread.valid() || trace_.threads[thread].process != process)
    thread = MainThreadOf(process);

  Gathered& gathered = gathered_.GrowTo(process);
  gathered.is_32_bit |= payload.is_32_bit;
  gathered.has_rundown |= !is_call;
  const bool has_failed = is_call && action == VmAction::kMap && payload.address == 0;
  const VmEvent own = {event.time,
                       PagesTouchedBy(payload.address, payload.size),
                       {thread, stack, is_call ? VmOrigin::kCall : VmOrigin::kUnseen},
                       *action,
                       (payload.flags & kCommit) != 0,
                       has_failed ? kVmNoMemory : uint16_t{0}};
  if (payload.event == KernelEvent::kVirtualPresentAtEnd) gathered.at_end.push_back(own);
  gathered.events.push_back(own);
  without_stack_ += payload.event == KernelEvent::kVirtualAllocate && !stack.valid() ? 1 : 0;
}

void VmImporter::Finish() {
  AddImages();
  size_t count = 0;
  for (const Gathered& gathered : gathered_) count += gathered.events.size();
  // Some events imply another. Room that stays unused costs nothing, and growing copies all.
  trace_.vm.events.reserve(count + count / 4);
  for (const ProcessIndex process : gathered_.indexes()) {
    if (!gathered_[process].events.empty()) Replay(process, gathered_[process]);
    gathered_[process] = {};
  }
  trace_.problems.Add(kVmCallsWithoutStack, without_stack_);
}

ThreadIndex VmImporter::MainThreadOf(ProcessIndex process) {
  ThreadIndex& main_thread = gathered_.GrowTo(process).main_thread;
  for (size_t row = 0; !main_thread.valid() && row < trace_.threads.size(); ++row) {
    if (trace_.threads[ThreadIndex(row)].process == process) main_thread = ThreadIndex(row);
  }
  if (!main_thread.valid()) main_thread = trace_.threads.Add({.process = process});
  return main_thread;
}

void VmImporter::AddImages() {
  for (const ModuleLoad& load : trace_.module_loads) {
    if (load.process.value() >= gathered_.size() || gathered_[load.process].events.empty())
      continue;
    const Module& module = trace_.modules[load.module];
    const std::string path = AsciiLower(trace_.strings[module.path]);
    const VmOwner owner = tracker_.Labelled(MainThreadOf(load.process), VmOrigin::kImage,
                                            trace_.ModuleName(load.module));
    const AddressRange addresses = PagesTouchedBy(load.base, module.size);

    Gathered& gathered = gathered_[load.process];
    gathered.is_32_bit |= path.ends_with("\\wow64.dll") || path.ends_with("\\syswow64\\ntdll.dll");
    gathered.events.push_back(
        {std::max<TimeNs>(load.lifetime.begin, 0), addresses, owner, VmAction::kMap, true});
    if (load.lifetime.end < trace_.processes[load.process].lifetime.end) {
      gathered.events.push_back({load.lifetime.end, addresses, owner, VmAction::kUnmap});
    }
  }
}

// These were there at the start: what is released without having been reserved, and what the last
// rundown lists and no event reserved or released.
void VmImporter::AddOlderRegions(Gathered& gathered, TimeNs start) {
  Column<VmEvent> first;
  RegionMap remapped;
  RegionMap recommitted;
  for (const VmEvent& event : gathered.events) {
    if (event.owner.origin == VmOrigin::kUnseen || event.error != 0 ||
        event.action == VmAction::kDiscard)
      continue;
    if (event.action == VmAction::kUnmap && event.owner.origin == VmOrigin::kCall) {
      for (const AddressRange& older : remapped.GapsIn(event.addresses)) {
        first.push_back(
            {start, older, {event.owner.thread, {}, VmOrigin::kUnseen}, VmAction::kMap});
      }
    }
    (event.action <= VmAction::kUnmap ? remapped : recommitted).Cover(event.addresses);
  }
  for (const VmEvent& listed : gathered.at_end) {
    for (const AddressRange& kept : remapped.GapsIn(listed.addresses)) {
      for (const AddressRange& same : recommitted.GapsIn(kept)) {
        first.push_back({start, same, listed.owner, VmAction::kMap, listed.is_committed});
      }
      first.push_back({start, kept, listed.owner, VmAction::kMap});
    }
  }
  gathered.events.insert(gathered.events.begin(), first.begin(), first.end());
}

// No event says whether a 32-bit program is aware of large addresses, but its regions may.
uint64_t VmImporter::LimitOf(const Gathered& gathered) const {
  if (!gathered.is_32_bit) {
    constexpr uint64_t kFirstBuildWith128TiB = 9600;
    const std::string_view system = trace_.recording.system;
    const uint64_t build =
        ParseDecimal(system.substr(system.rfind(' ') + 1)).value_or(kFirstBuildWith128TiB);
    return (uint64_t{1} << (build < kFirstBuildWith128TiB ? 43 : 47)) - kWindowsGranularity;
  }
  const bool is_aware =
      std::any_of(gathered.events.begin(), gathered.events.end(), [](const VmEvent& event) {
        return event.error == 0 && event.addresses.end > 2 * kGiB &&
               event.addresses.end <= 4 * kGiB;
      });
  return (is_aware ? 4 : 2) * kGiB - kWindowsGranularity;
}

void VmImporter::Replay(ProcessIndex process, Gathered& gathered) {
  const TimeNs begin = trace_.processes[process].lifetime.begin;
  if (begin == kBeforeTrace || !gathered.at_end.empty())
    AddOlderRegions(gathered, std::max<TimeNs>(begin, 0));
  SortBy(gathered.events, &VmEvent::time);
  tracker_.SetLimit(process, LimitOf(gathered));
  const bool is_all_known = begin != kBeforeTrace || gathered.has_rundown;
  if (!is_all_known) trace_.problems.Add(kNoVmRundown, 1, trace_.ProcessLabel(process));

  const RegionMap& regions = tracker_.RegionsOf(process);
  for (VmEvent event : gathered.events) {
    if (event.owner.origin == VmOrigin::kUnseen) {
      // A rundown may list a reservation, and then its committed parts.
      tracker_.AddPresent(event.time, event.owner.thread, {event.addresses, event.is_committed});
      const RegionMap::Pages* pages = regions.Find(event.addresses.begin);
      if (!event.is_committed || pages == nullptr || pages->is_committed) continue;
      event = {event.time, event.addresses,
               tracker_.Labelled(event.owner.thread, VmOrigin::kUnseen, ""), VmAction::kCommit};
    } else if (event.action == VmAction::kCommit && is_all_known &&
               event.addresses.begin % kWindowsGranularity == 0 &&
               regions.GapsIn(event.addresses) == std::vector{event.addresses}) {
      event.action = VmAction::kMap;  // Without an address, a commit reserves too.
    }
    tracker_.Add(event);
  }
  tracker_.End(process);
}

}  // namespace tracelode::etl
