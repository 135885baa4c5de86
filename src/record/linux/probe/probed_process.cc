#include "record/linux/probe/probed_process.h"

#include "record/heap_problems.h"

namespace tracelode::record {
namespace {

using probe::SlotKind;

constexpr ProblemKind kLostHeapEvents = {
    "lost_heap_events",
    "Allocations, frees and other calls that the probe dropped, or that were invalid",
    "The heap metrics are wrong for those blocks. The recorder was stopped for seconds, or the "
    "program wrote over the probe's memory."};

constexpr ProblemKind kProbeBypassed = {
    "probe_bypassed", "Libraries whose calls of the allocator the probe could not redirect",
    "Their allocations are missing, and blocks that they free still count as live. Load them "
    "without RTLD_DEEPBIND, or by a path with a slash. A security policy may also forbid the "
    "redirection."};

}  // namespace

ProbedProcess::ProbedProcess(const ProbeContext& context,
                             std::shared_ptr<perf::ProcessState> process, ProbeRing ring)
    : context_(context),
      process_(std::move(process)),
      ring_(std::move(ring)),
      allocator_(ring_.header().allocator),
      stacks_(context.trace, context.session, process_) {
  if (!context.settings.heap_interval) return;
  heap_ = context.trace.heap.heaps.Intern(
      {process_->index, context.trace.strings.Intern(kMallocHeap), HeapKind::kEvents,
       context.settings.interval() == 0 ? HeapSampling::kNone : HeapSampling::kBySize,
       context.settings.interval()});
  if (reports_totals()) {
    context.heaps.LeaveOutOfCounter(heap_);
  } else if (ring_.header().is_forked != 0) {
    context.heaps.NoteOlderBlocks(process_->index);
  }
}

void ProbedProcess::Release(TimeNs time) {
  for (; !held_.empty() && held_.front().time < time; held_.pop_front()) Apply(held_.front());
}

void ProbedProcess::Finish(TimeNs time) {
  const uint64_t end = ring_.position() + ring_.Backlog();
  while (Advance(time) && ring_.position() < end) ring_.Skip(1);
  Release(kAfterTrace);
  if (heap_.valid()) context_.heaps.Forget(heap_);
}

void ProbedProcess::ReportProblems(ProblemList& problems) {
  constexpr uint64_t kMostCredible = uint64_t{1} << 40;
  const uint64_t drops = std::clamp(ring_.header().dropped.load(), reported_drops_, kMostCredible);
  // Only the recorder closes a ring.
  invalid_slots_ += ring_.header().is_closed.exchange(0) == 0 ? 0 : 1;
  const uint64_t lost =
      drops - std::exchange(reported_drops_, drops) + std::exchange(invalid_slots_, 0);
  const uint32_t children = ring_.header().unconnected_children.exchange(0);
  // Firefox's release builds never name their code, which firefox_jit_unnamed says.
  if (context_.settings.is_firefox && process_->jit_names->empty()) stacks_.ForgetUnnamedFrames();
  stacks_.ReportProblems(problems);
  const uint32_t bypasses = ring_.header().bypassing_libraries.exchange(0);
  if (lost + children + bypasses == 0) return;
  const std::string place = context_.trace.ProcessLabel(process_->index);
  problems.Add(kLostHeapEvents, lost, place);
  problems.Add(kProbeBypassed, bypasses, place);
  problems.Add(kHeapNotSeen, heap_.valid() ? children : 0, "forks of " + place);
}

// No more than one lap, however fast the process writes.
bool ProbedProcess::Advance(TimeNs time) {
  constexpr uint64_t kLargestBlock = uint64_t{1} << 48;
  stacks_.ForgetLatestThread();
  const uint64_t end = ring_.position() + ring_.slot_count();
  ProbeSlot slot;
  bool is_at_unwritten_slot = true;
  for (; ring_.position() < end && ring_.Peek(0, slot); ring_.Skip(1)) {
    if (slot.kind == SlotKind::kNothing || slot.kind == SlotKind::kMore ||
        slot.kind == SlotKind::kMessage || slot.kind > SlotKind::kHeapTotal) {
      invalid_slots_ += slot.kind > SlotKind::kMore ? 1 : 0;
      continue;
    }

    const auto [timestamp, address, size, stack_key] = slot.words;
    const std::optional<TimeNs> own_time =
        TimeOfSlot(slot, context_.origin, {process_->begin, time});
    if (!own_time) {
      is_at_unwritten_slot = false;
      break;
    }
    if (slot.kind == SlotKind::kStack) {
      stacks_.Take(ring_, slot);
      continue;
    }
    if (slot.kind == SlotKind::kCallEntry || slot.kind == SlotKind::kCallReturn) {
      TakeCall(*own_time, slot);
      continue;
    }
    if (size > kLargestBlock || !heap_.valid()) {
      ++invalid_slots_;
      continue;
    }
    const Event event = {*own_time, address, size, stack_key, stacks_.ThreadOf(slot.tid),
                         slot.kind};
    if (process_->generates_code || process_->is_instrumented) {
      held_.push_back(event);
    } else {
      Apply(event);
    }
  }
  ring_.GiveBack();
  return is_at_unwritten_slot;
}

void ProbedProcess::TakeCall(TimeNs time, const ProbeSlot& slot) {
  if (!context_.settings.records_vm) {
    ++invalid_slots_;
    return;
  }
  perf::CallQueue& calls = *context_.session.calls();
  const ThreadIndex thread = stacks_.ThreadOf(slot.tid);
  if (slot.kind == SlotKind::kCallEntry) {
    const auto [timestamp, address, size, third_argument] = slot.words;
    return calls.Enter(
        time, thread,
        {.number = perf::CallQueue::kNumberFollows, .arguments = {address, size, third_argument}});
  }

  const auto [timestamp, result, stack_key, number_and_argument] = slot.words;
  const perf::LinuxCall call = {.number = static_cast<uint32_t>(number_and_argument),
                                .arguments = {0, 0, 0, number_and_argument >> 32},
                                .result = static_cast<int64_t>(result)};
  calls.Return(time, thread, call, stacks_.PendingStackOf(stack_key));
}

void ProbedProcess::Apply(const Event& event) {
  HeapTracker& heaps = context_.heaps;
  if (event.kind == SlotKind::kShutdown) return BeginShutdown();
  if (event.time >= shutdown_at_) BeginShutdown();
  if (event.kind == SlotKind::kHeapTotal) {
    if (is_shutting_down_ || !reports_totals()) return;
    const auto before = static_cast<double>(std::exchange(total_, event.size));
    return heaps.AddToCounter(event.time, process_->index, static_cast<double>(total_) - before);
  }
  if (event.kind == SlotKind::kAllocation) {
    const SiteIndex site = stacks_.SiteOf(event.time, event.stack_key, heap_, event.thread);
    return heaps.Allocate(event.time, site, event.address, event.size);
  }
  if (event.size != 0) return heaps.AddMissedFree(event.time, heap_, event.address);
  if (heaps.Free(event.time, heap_, event.address) || context_.settings.interval() > 0 ||
      is_shutting_down_)
    return;
  // The program itself may have allocated it a moment ago.
  if ((allocator_ & probe::kHidesOwnCalls) != 0) return;
  heaps.AddOlderFree(event.time, context_.trace.heap.sites.Intern({heap_, event.thread}));
}

void ProbedProcess::BeginShutdown() {
  if (std::exchange(is_shutting_down_, true)) return;
  context_.heaps.Forget(heap_);
  if (reports_totals()) context_.heaps.LeaveOutOfCounter(heap_);
}

}  // namespace tracelode::record
