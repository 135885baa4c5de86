#include "formats/etl/importers/vm_importer.h"

#include <algorithm>
#include <utility>

#include "base/containers/search.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "formats/etl/etl_problems.h"

namespace tracelode::etl {
namespace {

constexpr ProblemKind kVmCallsWithoutStack = {
    "vm_calls_without_stack", "Calls of VirtualAlloc without a stack",
    "They show as [no stack]. Record with -stackwalk VirtualAlloc."};
constexpr ProblemKind kNoVmRundown = {
    "vm_rundown_missing",
    "Processes that started before the trace, and whose regions no rundown lists",
    "Memory that they reserved earlier counts as free. Windows lists the regions when VIRT_ALLOC "
    "is turned on and when the session stops, so keep the whole file, or start the trace before "
    "the processes."};

constexpr uint64_t kGiB = uint64_t{1} << 30;

std::optional<VmAction> ActionOf(const VmPayload& payload) {
  const auto has = [&](VmFlag flag) { return (payload.flags & flag) != 0; };
  if (payload.event == KernelEvent::kVirtualFree) {
    if (has(kMemRelease)) return VmAction::kUnmap;
    return has(kMemDecommit) ? std::optional(VmAction::kDecommit) : std::nullopt;
  }
  if (has(kMemReserve) || payload.is_rundown()) return VmAction::kMap;
  if (has(kMemCommit)) return VmAction::kCommit;
  return has(kMemReset) ? std::optional(VmAction::kDiscard) : std::nullopt;
}

AddressRange PagesTouchedBy(uint64_t address, uint64_t size) {
  const uint64_t end = std::min(AddressRange::OfSize(address, size).end, UINT64_MAX - kVmPageSize);
  return {address / kVmPageSize * kVmPageSize, (end + kVmPageSize - 1) / kVmPageSize * kVmPageSize};
}

}  // namespace

void VmImporter::Import(const CpuEvent& event, ThreadIndex thread, StackIndex stack) {
  const VmPayload& payload = event.vm_payload();
  const std::optional<VmAction> action = ActionOf(payload);
  if (!action || payload.address == 0 || (payload.pid == kNoId && !thread.valid())) return;
  const ProcessIndex process = payload.pid == kNoId
                                   ? trace_.threads[thread].process
                                   : processes_.ProcessAt(event.time, ToOsId(payload.pid));
  if (payload.is_rundown() || !thread.valid() || trace_.threads[thread].process != process)
    thread = MainThreadOf(process);

  Gathered& gathered = gathered_.GrowTo(process);
  gathered.is_32_bit |= payload.is_32_bit;
  const VmEvent own = {
      .time = event.time,
      .addresses = PagesTouchedBy(payload.address, payload.size),
      .owner = {thread, stack, payload.is_rundown() ? VmOrigin::kUnseen : VmOrigin::kCall},
      .action = *action,
      .is_committed = (payload.flags & kMemCommit) != 0};
  if (payload.is_rundown()) {
    return gathered.listed.push_back(
        {own, payload.committed_bytes, payload.event == KernelEvent::kVirtualPresentAtEnd});
  }
  gathered.calls.push_back(own);
  if (std::exchange(gathered.latest_user_stack, event.user_stack) != event.user_stack)
    gathered.calls_with_that_stack = 0;
  ++gathered.calls_with_that_stack;
  without_stack_ += payload.event == KernelEvent::kVirtualAllocate && !stack.valid() ? 1 : 0;
}

void VmImporter::Finish() {
  if (gathered_.empty()) return;
  AddImages();
  AddViews();
  size_t count = 0;
  for (const Gathered& gathered : gathered_) count += gathered.calls.size();
  // Some events imply another. Room that stays unused costs nothing, and growing copies all.
  trace_.vm.events.reserve(count + count / 4);
  for (const ProcessIndex process : gathered_.indexes()) {
    if (!gathered_[process].empty()) Replay(process, gathered_[process]);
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

// Just before a process's end event, Windows logs the removal of all that the process had.
bool VmImporter::IsInExit(ProcessIndex process, TimeNs time) const {
  constexpr TimeNs kLongestExit = 100 * kMillisecond;
  const TimeNs end = trace_.processes[process].lifetime.end;
  return time == kAfterTrace || (end != kAfterTrace && time >= end - kLongestExit);
}

void VmImporter::AddImages() {
  for (const ModuleLoad& load : trace_.module_loads) {
    if (load.process.value() >= gathered_.size() || gathered_[load.process].empty()) continue;
    const Module& module = trace_.modules[load.module];
    const std::string path = AsciiLower(trace_.strings[module.path]);
    const VmOwner owner = tracker_.Labelled(MainThreadOf(load.process), VmOrigin::kImage,
                                            trace_.ModuleName(load.module));
    const AddressRange addresses = PagesTouchedBy(load.base, module.size);

    Gathered& gathered = gathered_[load.process];
    gathered.is_32_bit |= path.ends_with("\\wow64.dll") || path.ends_with("\\syswow64\\ntdll.dll");
    gathered.image_bases.insert(load.base);
    gathered.mapped.push_back(
        {std::max<TimeNs>(load.lifetime.begin, 0), addresses, owner, VmAction::kMap, true});
    if (!IsInExit(load.process, load.lifetime.end))
      gathered.mapped.push_back({load.lifetime.end, addresses, owner, VmAction::kUnmap});
  }
}

void VmImporter::AddViews() {
  for (const KeptRecord& kept : views_) {
    const Record record = kept.Parse();
    const std::optional<ViewPayload> view = ParseViewEvent(record);
    trace_.problems.Add(kMalformedRecords, view ? 0 : 1, "mapped views");
    if (!view) continue;
    const ProcessIndex process = processes_.ProcessAt(kept.time, ToOsId(view->pid));
    if (process.value() >= gathered_.size() || gathered_[process].empty()) continue;
    const VmOwner owner = tracker_.MappedView(MainThreadOf(process));
    Gathered& gathered = gathered_[process];
    if (gathered.image_bases.contains(view->address)) continue;

    const AddressRange addresses = PagesTouchedBy(view->address, view->size);
    const bool is_first = gathered.view_bases.insert(view->address).second;
    if (record.Is(KernelEvent::kViewMap)) {
      gathered.mapped.push_back({kept.time, addresses, owner, VmAction::kMap});
    } else if (is_first) {
      const TimeNs start = std::max<TimeNs>(trace_.processes[process].lifetime.begin, 0);
      gathered.mapped.push_back({start, addresses, owner, VmAction::kMap});
    }
    if (record.Is(KernelEvent::kViewUnmap) && !IsInExit(process, kept.time))
      gathered.mapped.push_back({kept.time, addresses, owner, VmAction::kUnmap});
  }
}

// The kernel's releases at an exit come last, from one thread and in the order of their addresses.
// They have no user frame, or else they all have the stack of the exit.
size_t VmImporter::CountExitReleases(ProcessIndex process, const Gathered& gathered) const {
  const Column<VmEvent>& calls = gathered.calls;
  size_t count = 0;
  for (; count < gathered.calls_with_that_stack; ++count) {
    const VmEvent& call = calls[calls.size() - 1 - count];
    if (call.action != VmAction::kUnmap || !IsInExit(process, call.time)) break;
    if (count == 0) continue;
    const VmEvent& next = calls[calls.size() - count];
    if (call.owner.thread != next.owner.thread || call.addresses.begin >= next.addresses.begin)
      break;
  }
  if (count == 0 || !gathered.latest_user_stack.valid()) return count;

  // A program's own loop of releases looks the same, but has no image's unload inside it.
  const TimeRange run = {calls[calls.size() - count].time, calls.back().time};
  const bool has_unload = std::any_of(
      trace_.module_loads.begin(), trace_.module_loads.end(), [&](const ModuleLoad& load) {
        return load.process == process && run.Contains(load.lifetime.end);
      });
  return has_unload ? count : 0;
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
  const auto is_high = [](const VmEvent& event) {
    return event.addresses.end > 2 * kGiB && event.addresses.end <= 4 * kGiB;
  };
  const bool is_aware =
      std::any_of(gathered.calls.begin(), gathered.calls.end(), is_high) ||
      std::any_of(gathered.mapped.begin(), gathered.mapped.end(), is_high) ||
      std::any_of(gathered.listed.begin(), gathered.listed.end(),
                  [&](const ListedRegion& listed) { return is_high(listed.region); });
  return (is_aware ? 4 : 2) * kGiB - kWindowsGranularity;
}

Column<VmEvent> VmImporter::TakeEvents(ProcessIndex process, Gathered& gathered) const {
  const TimeNs begin = trace_.processes[process].lifetime.begin;
  std::vector<VmEvent> older;
  if (begin == kBeforeTrace || !gathered.listed.empty())
    older = OlderRegions(gathered.calls, gathered.listed, std::max<TimeNs>(begin, 0));
  const size_t own_calls = gathered.calls.size() - CountExitReleases(process, gathered);

  Column<VmEvent> events = std::move(gathered.calls);
  events.resize(own_calls);
  events.insert(events.begin(), older.begin(), older.end());
  events.insert(events.end(), gathered.mapped.begin(), gathered.mapped.end());
  SortBy(events, &VmEvent::time);
  return events;
}

void VmImporter::Replay(ProcessIndex process, Gathered& gathered) {
  tracker_.SetLimit(process, LimitOf(gathered));
  const bool is_all_known =
      trace_.processes[process].lifetime.begin != kBeforeTrace || !gathered.listed.empty();
  if (!is_all_known) trace_.problems.Add(kNoVmRundown, 1, trace_.ProcessLabel(process));

  const RegionMap& regions = tracker_.RegionsOf(process);
  const TimeNs end = ends_.Of(process);
  for (VmEvent event : TakeEvents(process, gathered)) {
    if (event.time > end) break;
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
