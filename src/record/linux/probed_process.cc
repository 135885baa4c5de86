#include "record/linux/probed_process.h"

#include "record/heap_problems.h"

namespace tracelode::record {
namespace {

using probe::SlotKind;

constexpr ProblemKind kLostHeapEvents = {
    "lost_heap_events",
    "Allocations, frees and other calls that the probe dropped, or that made no sense",
    "The heap metrics are wrong by those blocks. The recorder was stopped for seconds, or the "
    "program wrote over the probe's memory."};
constexpr ProblemKind kCutHeapStacks = {
    "truncated_heap_stacks", "Recorded allocations whose stack could not be followed to its start",
    "They begin with [truncated]. The probe follows 512 frames, and needs unwind tables or frame "
    "pointers."};
constexpr ProblemKind kUnnamedHeapFrames = {
    "unnamed_heap_frames", "Recorded allocations with generated code that had no name in time",
    "Those frames show as addresses. The runtime must write a perf map, or flush its jitdump."};

}  // namespace

ProbedProcess::ProbedProcess(const ProbeContext& context,
                             std::shared_ptr<perf::ProcessState> process, ProbeRing ring)
    : context_(context),
      process_(std::move(process)),
      ring_(std::move(ring)),
      main_thread_(context.session.tasks().Thread(process_->pid, process_->pid).index) {
  if (!context.settings.heap_interval || ring_.header().has_own_malloc != 0) return;
  heap_ = context.trace.heap.heaps.Intern(
      {process_->index, context.trace.strings.Intern(kMallocHeap), HeapKind::kEvents,
       context.settings.interval() == 0 ? HeapSampling::kNone : HeapSampling::kBySize,
       context.settings.interval()});
  if (ring_.header().is_forked != 0) context.heaps.NoteOlderBlocks(process_->index);
}

void ProbedProcess::Advance(TimeNs time) {
  TakeSlots(time);
}

void ProbedProcess::Release(TimeNs time) {
  for (; !held_.empty() && held_.front().time < time; held_.pop_front()) Apply(held_.front());
}

void ProbedProcess::Finish(TimeNs time) {
  const uint64_t end = ring_.position() + ring_.Backlog();
  while (TakeSlots(time) == Stop::kAtUnwrittenSlot && ring_.position() < end) ring_.Skip(1);
  Release(kAfterTrace);
  if (heap_.valid()) context_.heaps.Forget(heap_);
}

void ProbedProcess::ReportProblems(ProblemList& problems) {
  constexpr uint64_t kMostCredible = uint64_t{1} << 40;
  const uint64_t drops = std::clamp(ring_.header().dropped.load(), reported_drops_, kMostCredible);
  // Only the recorder closes a ring.
  senseless_slots_ += ring_.header().is_closed.exchange(0) == 0 ? 0 : 1;
  const uint64_t lost =
      drops - std::exchange(reported_drops_, drops) + std::exchange(senseless_slots_, 0);
  const uint32_t children = ring_.header().unconnected_children.exchange(0);
  if (lost + children + truncated_ + unnamed_ == 0) return;
  const std::string place = context_.trace.ProcessLabel(process_->index);
  problems.Add(kLostHeapEvents, lost, place);
  problems.Add(kHeapNotSeen, heap_.valid() ? children : 0, "forks of " + place);
  problems.Add(kCutHeapStacks, std::exchange(truncated_, 0), place);
  problems.Add(kUnnamedHeapFrames, std::exchange(unnamed_, 0), place);
}

// No more than one lap, however fast the process writes.
ProbedProcess::Stop ProbedProcess::TakeSlots(TimeNs time) {
  constexpr uint64_t kLargestBlock = uint64_t{1} << 48;
  constexpr TimeNs kLongestDelay = 10 * kSecond;
  latest_thread_ = {};  // Its id may have been reused.
  const uint64_t end = ring_.position() + ring_.slot_count();
  ProbeSlot slot;
  Stop stop = Stop::kAtUnwrittenSlot;
  for (; ring_.position() < end && ring_.Peek(0, slot); ring_.Skip(1)) {
    if (slot.kind == SlotKind::kNothing || slot.kind >= SlotKind::kFrames) {
      senseless_slots_ += slot.kind > SlotKind::kFrames ? 1 : 0;
      continue;
    }

    const auto [reading, address, size, stack_key] = slot.words;
    TimeNs own_time = std::max(TimeSince(context_.origin, reading), process_->begin);
    if (own_time >= time) {
      // A time that has not come yet must not hold the ring up.
      if (own_time - time < kLongestDelay || reading <= ReadClock(CLOCK_MONOTONIC)) {
        stop = Stop::kAtTime;
        break;
      }
      own_time = time;
    }
    if (slot.kind == SlotKind::kStack) {
      TakeStack(slot);
      continue;
    }
    if (slot.kind == SlotKind::kCallEntry || slot.kind == SlotKind::kCallReturn) {
      TakeCall(own_time, slot);
      continue;
    }
    if (size > kLargestBlock || !heap_.valid()) {
      ++senseless_slots_;
      continue;
    }
    const Event event = {
        own_time, address, size, stack_key, ThreadOf(slot.tid), slot.kind == SlotKind::kFree};
    if (process_->generates_code) {
      held_.push_back(event);
    } else {
      Apply(event);
    }
  }
  ring_.GiveBack();
  return stop;
}

// Its slots of frames are then skipped as they come.
void ProbedProcess::TakeStack(const ProbeSlot& head) {
  const auto [time, key, depth, is_whole] = head.words;
  if (stacks_.contains(key)) return;
  addresses_.clear();
  ProbeSlot slot;
  for (uint64_t ahead = 1; addresses_.size() < depth; ++ahead) {
    if (depth > probe::kMostFrames || !ring_.Peek(ahead, slot) || slot.kind != SlotKind::kFrames)
      return;
    addresses_.insert(addresses_.end(), slot.words.begin(), slot.words.end());
  }
  addresses_.resize(depth);
  stacks_[key].raw =
      context_.session.stacks().FromReturnAddresses(0, *process_, addresses_, is_whole != 0);
}

void ProbedProcess::TakeCall(TimeNs time, const ProbeSlot& slot) {
  if (!context_.settings.records_vm) {
    ++senseless_slots_;
    return;
  }
  perf::CallQueue& calls = *context_.session.calls();
  const auto [reading, first, second, third] = slot.words;
  if (slot.kind == SlotKind::kCallEntry) {
    return calls.Enter(time, ThreadOf(slot.tid),
                       {perf::CallQueue::kNumberFollows, {first, second, third}});
  }
  const auto known = stacks_.find(second);
  calls.Return(time, ThreadOf(slot.tid),
               {static_cast<uint32_t>(third), {0, 0, 0, third >> 32}, static_cast<int64_t>(first)},
               known == stacks_.end() ? nullptr : known->second.raw);
}

void ProbedProcess::Apply(const Event& event) {
  HeapTracker& heaps = context_.heaps;
  if (!event.is_free) return heaps.Allocate(event.time, SiteOf(event), event.address, event.size);
  if (heaps.Free(event.time, heap_, event.address) || context_.settings.interval() > 0) return;
  heaps.AddOlderFree(event.time, context_.trace.heap.sites.Intern({heap_, event.thread}));
}

SiteIndex ProbedProcess::SiteOf(const Event& event) {
  KnownStack& known = stacks_[event.stack_key];
  if (event.time >= known.named_until) {
    if (!known.raw) known.raw = std::make_shared<perf::RawStack>();
    perf::RawStack& raw = *known.raw;
    raw.time = event.time;
    context_.session.events().Name(raw);
    known.named_until = raw.jit_names ? event.time + perf::kLifeOfNames : kAfterTrace;
    known.is_truncated = raw.is_truncated || raw.sites.empty();
    known.has_unnamed_code = raw.has_unnamed_code || raw.has_ambiguous_code;
    known.thread = {};
  }
  if (std::exchange(known.thread, event.thread) != event.thread) {
    known.site = context_.trace.heap.sites.Intern({heap_, event.thread, known.raw->named});
  }
  truncated_ += known.is_truncated ? 1 : 0;
  unnamed_ += known.has_unnamed_code ? 1 : 0;
  return known.site;
}

// In a PID namespace the ids are not the recorder's. Such a thread gets a row of its own, since its
// calls must not be paired with another's.
ThreadIndex ProbedProcess::ThreadOf(uint32_t tid) {
  constexpr size_t kMostForeignThreads = 1000;
  if (latest_thread_.first != tid || !latest_thread_.second.valid()) {
    const perf::ThreadState* thread = context_.session.tasks().FindThread(tid);
    if (thread != nullptr && thread->process == process_) {
      latest_thread_ = {tid, thread->index};
    } else if (foreign_threads_.contains(tid) || foreign_threads_.size() < kMostForeignThreads) {
      ThreadIndex& index = foreign_threads_[tid];
      if (!index.valid())
        index = context_.trace.threads.Add({.tid = tid, .process = process_->index});
      latest_thread_ = {tid, index};
    } else {
      latest_thread_ = {tid, main_thread_};
    }
  }
  return latest_thread_.second;
}

}  // namespace tracelode::record
