#include "formats/perf/linux_calls.h"

namespace tracelode::perf {
namespace {

// Sizes in calls that failed can be anything.
uint64_t WholePages(uint64_t size) {
  return (std::min(size, UINT64_MAX - kVmPageSize) + kVmPageSize - 1) / kVmPageSize * kVmPageSize;
}

AddressRange PagesAt(uint64_t address, uint64_t size) {
  return AddressRange::OfSize(address, WholePages(size));
}

uint16_t ErrorOf(const LinuxCall& call) {
  constexpr int64_t kHighestCause = 4095;
  return call.result < 0 && call.result >= -kHighestCause ? static_cast<uint16_t>(-call.result) : 0;
}

bool IsAccessible(uint64_t protection) {
  constexpr uint64_t kReadWriteOrExecute = 7;
  return (protection & kReadWriteOrExecute) != 0;
}

bool Discards(uint64_t advice) {
  enum Advice : int { kDontNeed = 4, kFree = 8, kRemove = 9, kDontNeedLocked = 24 };
  const auto number = static_cast<int>(advice);
  return number == kDontNeed || number == kFree || number == kRemove || number == kDontNeedLocked;
}

}  // namespace

void LinuxCalls::ApplyFrees(TimeNs time, const VmOwner& owner, const LinuxCall& call) {
  constexpr uint64_t kKeepsOld = 4;
  const auto [address, size, new_size, flags] = call.arguments;
  AddressRange freed = PagesAt(address, size);
  if (call.number == kMunmapCall)
    return tracker_.Add({time, freed, owner, VmAction::kUnmap, false, ErrorOf(call)});
  if (call.number != kMremapCall || ErrorOf(call) != 0) return;

  const RegionMap::Pages* pages =
      tracker_.RegionsOf(trace_.threads[owner.thread].process).Find(address);
  remaps_accessible_.GrowTo(owner.thread) = pages == nullptr || pages->is_committed;
  if (static_cast<uint64_t>(call.result) == address) freed.begin = PagesAt(address, new_size).end;
  if (!freed.empty() && (flags & kKeepsOld) == 0)
    tracker_.Add({time, freed, owner, VmAction::kUnmap});
}

void LinuxCalls::ApplyRest(TimeNs time, const VmOwner& owner, const LinuxCall& call) {
  const auto [address, size, mode, flags] = call.arguments;
  const uint16_t error = ErrorOf(call);
  const AddressRange given = PagesAt(address, size);
  if (call.number == kMmapCall) {
    tracker_.Add({time, PagesAt(error == 0 ? call.result : 0, size), owner, VmAction::kMap,
                  IsAccessible(mode), error});
  } else if (call.number == kMprotectCall || call.number == kPkeyMprotectCall) {
    tracker_.Add({time, given, owner, IsAccessible(mode) ? VmAction::kCommit : VmAction::kDecommit,
                  false, error});
  } else if (call.number == kMadviseCall && Discards(mode)) {
    tracker_.Add({time, given, owner, VmAction::kDiscard, false, error});
  } else if (call.number == kMremapCall) {
    Remap(time, owner, call);
  } else if (call.number == kBrkCall) {
    MoveBreak(time, owner, call);
  }
}

void LinuxCalls::Fork(TimeNs time, ProcessIndex parent, ThreadIndex child) {
  const uint64_t inherited = breaks_.GetOrDefault(parent);
  breaks_.GrowTo(trace_.threads[child].process) = inherited;
  tracker_.Fork(time, parent, child);
}

std::array<AddressRange, 2> LinuxCalls::RangesOf(ProcessIndex process,
                                                 const LinuxCall& call) const {
  const auto [address, size, new_size, flags] = call.arguments;
  const auto result = static_cast<uint64_t>(call.result);
  if (ErrorOf(call) != 0 || call.number == kMadviseCall) return {};
  if (call.number == kBrkCall) {
    const uint64_t known = size != 0 ? size : breaks_.GetOrDefault(process);
    const uint64_t before = known != 0 ? known : result;
    return {
        AddressRange{WholePages(std::min(before, result)), WholePages(std::max(before, result))}};
  }
  if (call.number == kMmapCall) return {PagesAt(result, size)};
  return {PagesAt(address, size),
          call.number == kMremapCall ? PagesAt(result, new_size) : AddressRange()};
}

// What is new belongs to the caller: the added pages, or all of them after a move.
void LinuxCalls::Remap(TimeNs time, const VmOwner& owner, const LinuxCall& call) {
  const auto [address, size, new_size, flags] = call.arguments;
  if (const uint16_t error = ErrorOf(call); error != 0) {
    return tracker_.Add({time, PagesAt(0, new_size), owner, VmAction::kMap, false, error});
  }
  AddressRange added = PagesAt(call.result, new_size);
  if (added.begin == address) added.begin = PagesAt(address, size).end;
  if (!added.empty())
    tracker_.Add(
        {time, added, owner, VmAction::kMap, remaps_accessible_.GetOrDefault(owner.thread) != 0});
}

// The call returns the break, which stays where it was if the call fails.
void LinuxCalls::MoveBreak(TimeNs time, const VmOwner& owner, const LinuxCall& call) {
  const uint64_t wanted = call.arguments[0];
  const auto now = static_cast<uint64_t>(call.result);
  if (ErrorOf(call) != 0) return;
  uint64_t before = std::exchange(breaks_.GrowTo(trace_.threads[owner.thread].process), now);
  if (call.arguments[1] != 0) before = call.arguments[1];
  if (wanted > now)
    return tracker_.Add({time, PagesAt(0, wanted - now), owner, VmAction::kMap, true, kVmNoMemory});
  if (before == 0 || WholePages(before) == WholePages(now)) return;
  const auto [low, high] = std::minmax({WholePages(before), WholePages(now)});
  tracker_.Add({time, {low, high}, owner, now > before ? VmAction::kMap : VmAction::kUnmap, true});
}

}  // namespace tracelode::perf
