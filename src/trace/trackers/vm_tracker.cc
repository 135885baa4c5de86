#include "trace/trackers/vm_tracker.h"

#include "trace/code/jit_frames.h"
#include "trace/trackers/counter_tracker.h"

namespace tracelode {

void VmTracker::Add(const VmEvent& event) {
  State& state = StateOf(trace_.threads[event.owner.thread].process);
  if (event.error == 0 &&
      (event.action == VmAction::kCommit || event.action == VmAction::kDecommit)) {
    AddPresent(event.time, event.owner.thread, {event.addresses});
  }
  Write(event, state);
}

void VmTracker::AddPresent(TimeNs time, ThreadIndex thread, const ListedRange& listed) {
  State& state = StateOf(trace_.threads[thread].process);
  for (const AddressRange& gap : state.regions.GapsIn(listed.addresses)) {
    Write({time, gap, Labelled(thread, VmOrigin::kUnseen, listed.name), VmAction::kMap,
           listed.is_accessible},
          state);
  }
}

uint64_t VmTracker::Reconcile(TimeNs time, ThreadIndex thread, std::span<const ListedRange> listed,
                              const RegionMap& unsure) {
  State& state = StateOf(trace_.threads[thread].process);
  std::vector<VmEvent> changes;
  uint64_t count = 0;
  const auto change = [&](AddressRange addresses, VmAction action, const ListedRange& range) {
    changes.push_back({time, addresses, Labelled(thread, VmOrigin::kUnseen, range.name), action,
                       range.is_accessible});
    count += range.name == "[stack]" ? 0 : 1;
  };

  RegionMap excused = unsure;
  for (const ListedRange& range : listed) {
    excused.Cover(range.addresses);
    for (const AddressRange& sure : unsure.GapsIn(range.addresses)) {
      for (const AddressRange& gap : state.regions.GapsIn(sure)) change(gap, VmAction::kMap, range);
      state.regions.ForEachIn(sure, [&](AddressRange part, const RegionMap::Pages& pages) {
        if (pages.is_committed == range.is_accessible) return;
        change(part, range.is_accessible ? VmAction::kCommit : VmAction::kDecommit, range);
      });
    }
  }
  for (const AddressRange& gap : excused.GapsIn({0, UINT64_MAX})) {
    state.regions.ForEachIn(gap, [&](AddressRange part, const RegionMap::Pages& /*pages*/) {
      change(part, VmAction::kUnmap, {});
    });
  }

  for (const VmEvent& event : changes) Write(event, state);
  Write({.time = time, .owner = {thread, {}, VmOrigin::kUnseen}, .action = VmAction::kCheck},
        state);
  return count;
}

void VmTracker::Fork(TimeNs time, ProcessIndex parent, ThreadIndex child) {
  if (!states_.contains(parent)) return;
  states_[trace_.threads[child].process].inheritance = {time, child, StateOf(parent).regions};
}

void VmTracker::End(ProcessIndex process) {
  if (auto state = states_.extract(process)) {
    state.mapped().reserved.Flush(counters_);
    state.mapped().committed.Flush(counters_);
  }
}

void VmTracker::FlushCounters() {
  for (auto& [process, state] : states_) {
    state.reserved.Flush(counters_);
    state.committed.Flush(counters_);
  }
}

void VmTracker::Finish() {
  for (const auto& [process, state] : states_) {
    if (state.inheritance) StateOf(process);
  }
  FlushCounters();
}

VmOwner VmTracker::Labelled(ThreadIndex thread, VmOrigin origin, std::string_view name) {
  StackIndex stack;
  for (const std::string_view text :
       {std::string_view(origin == VmOrigin::kImage ? "[image]" : "[not seen being made]"), name}) {
    if (text.empty()) continue;
    stack = trace_.stacks.Extend(
        stack, InternJitFrame({.function = text, .kind = CodeKind::kLabel}, trace_));
  }
  return {thread, stack, origin};
}

VmOwner VmTracker::MappedView(ThreadIndex thread) {
  const FrameIndex label =
      InternJitFrame({.function = "[mapped view]", .kind = CodeKind::kLabel}, trace_);
  return {thread, trace_.stacks.Extend({}, label), VmOrigin::kImage};
}

VmTracker::State& VmTracker::StateOf(ProcessIndex process) {
  State& state = states_[process];
  if (std::exchange(state.has_begun, true)) return state;
  trace_.vm.spaces.Intern({process, source_, state.limit});
  const auto counter = [&](std::string_view name) {
    return LevelCounter(trace_.counters.counters.Intern({process, trace_.strings.Intern(name)}));
  };
  state.reserved = counter(kVmReservedCounter);
  state.committed = counter(kVmCommittedCounter);
  if (const std::optional<Inheritance> inheritance =
          std::exchange(state.inheritance, std::nullopt)) {
    WriteInheritance(*inheritance, state);
  }
  return state;
}

void VmTracker::WriteInheritance(const Inheritance& inheritance, State& state) {
  const auto event_for = [&](AddressRange addresses, VmOwner owner, VmAction action) {
    owner.thread = inheritance.thread;
    return VmEvent{inheritance.time, addresses, owner, action};
  };
  std::vector<VmEvent> maps;
  std::vector<VmEvent> changes;
  uint64_t region = 0;
  inheritance.regions.ForEach([&](AddressRange addresses, const RegionMap::Pages& pages) {
    const bool goes_on = std::exchange(region, pages.region) == pages.region &&
                         maps.back().addresses.end == addresses.begin;
    if (!goes_on) {
      maps.push_back(event_for(addresses, pages.reserver, VmAction::kMap));
      maps.back().is_committed = pages.is_committed && pages.committer == pages.reserver;
    }
    maps.back().addresses.end = addresses.end;
    if (goes_on && maps.back().is_committed)
      changes.push_back(event_for(addresses, pages.reserver, VmAction::kDecommit));
    if (pages.is_committed && (goes_on || !maps.back().is_committed))
      changes.push_back(event_for(addresses, pages.committer, VmAction::kCommit));
    if (pages.is_discarded)
      changes.push_back(event_for(addresses, pages.committer, VmAction::kDiscard));
  });
  for (const VmEvent& event : maps) Write(event, state);
  for (const VmEvent& event : changes) Write(event, state);
}

void VmTracker::Write(VmEvent event, State& state) {
  event.time = state.latest = std::max(event.time, state.latest);
  state.regions.Apply(event);
  trace_.vm.events.push_back(event);
  state.reserved.Set(event.time, static_cast<double>(state.regions.reserved()), counters_);
  state.committed.Set(event.time, static_cast<double>(state.regions.committed()), counters_);
}

}  // namespace tracelode
