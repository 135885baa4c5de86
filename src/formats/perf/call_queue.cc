#include "formats/perf/call_queue.h"

#include "formats/perf/perf_problems.h"

namespace tracelode::perf {
namespace {

constexpr ProblemKind kCallsWithoutStack = {
    "vm_calls_without_stack",
    "Virtual-memory calls whose stack is missing or does not reach its thread's entry",
    "They show as [no stack] or begin with [truncated]. Either a burst of calls filled the buffer, "
    "or code without frame pointers was deeper than the copy of its stack."};
constexpr ProblemKind kRangesUnseenByProbe = {
    "vm_ranges_unseen", "Ranges that /proc/PID/maps showed to have changed without a recorded call",
    "The ranges were corrected at that moment, and show as [not seen being made]. The probe misses "
    "the calls that the C library and the dynamic linker make themselves: threads' stacks and "
    "libraries. Record with sudo to see all."};
constexpr ProblemKind kRangesUnseenByKernel = {
    "vm_ranges_unseen", "Ranges that /proc/PID/maps showed to have changed without a recorded call",
    "The ranges were corrected at that moment, and show as [not seen being made]. System V shared "
    "memory, the calls of 32-bit programs and what the kernel maps itself are not recorded."};

}  // namespace

void CallQueue::Enter(TimeNs time, ThreadIndex thread, const LinuxCall& call) {
  // A signal's handler can make calls inside the probe's wrapper, but not inside the kernel.
  const size_t deepest = source_ == VmSource::kProbe ? 8 : 1;
  std::vector<OpenCall>& open = open_calls_.GrowTo(thread);
  if (open.size() == deepest) {
    ++unpaired_;
    open.erase(open.begin());
  }
  open.push_back({call, passed_count_ + items_.size()});
  items_.push_back({time, Item::Kind::kEntry, thread, trace_.threads[thread].process});
}

void CallQueue::Return(TimeNs time, ThreadIndex thread, const LinuxCall& call,
                       std::shared_ptr<PendingStack> stack) {
  std::vector<OpenCall>& nested = open_calls_.GrowTo(thread);
  if (nested.empty()) {
    // A call that a seccomp filter refuses has no entry, and changes nothing.
    unpaired_ += call.result < 0 ? 0 : 1;
    return;
  }
  const OpenCall open = nested.back();
  nested.pop_back();
  const bool is_completed_here = open.call.number == kNumberFollows;
  if (!is_completed_here && open.call.number != call.number) {
    ++unpaired_;
    return;
  }
  Item item = {time,      Item::Kind::kWhole, thread, trace_.threads[thread].process,
               open.call, std::move(stack)};
  item.call.number = call.number;
  item.call.result = call.result;
  if (is_completed_here) item.call.arguments.back() = call.arguments.back();

  if (open.item >= passed_count_ && (call.number == kMunmapCall || call.number == kMremapCall)) {
    Item& entry = items_[open.item - passed_count_];
    entry = {entry.time, Item::Kind::kFrees, thread, item.process, item.call, item.stack};
    item.kind = Item::Kind::kRest;
  }
  Faults& faults = faults_.GrowTo(item.process);
  faults.without_stack += !item.stack || item.stack->is_truncated ? 1 : 0;
  items_.push_back(std::move(item));
}

void CallQueue::Fork(TimeNs time, ProcessIndex parent, ThreadIndex child) {
  items_.push_back({time, Item::Kind::kFork, child, parent});
}

void CallQueue::End(TimeNs time, ProcessIndex process) {
  items_.push_back({time, Item::Kind::kEnd, {}, process});
}

void CallQueue::Check(TimeNs time, ThreadIndex thread, std::vector<ListedRange> listed) {
  items_.push_back({time, Item::Kind::kCheck, thread, trace_.threads[thread].process});
  lists_.push_back(std::move(listed));
}

void CallQueue::Release(TimeNs time) {
  for (; !items_.empty() && items_.front().time <= time; items_.pop_front(), ++passed_count_)
    Pass(items_.front());
}

void CallQueue::Finish() {
  Release(kAfterTrace);
  tracker_.Finish();
}

void CallQueue::ReportProblems(ProblemList& problems) const {
  problems.Add(kLostVmCalls, unpaired_);
  for (const ProcessIndex process : faults_.indexes()) {
    const Faults& faults = faults_[process];
    if (faults.without_stack + faults.unseen == 0) continue;
    problems.Add(kCallsWithoutStack, faults.without_stack, trace_.ProcessLabel(process));
    problems.Add(source_ == VmSource::kProbe ? kRangesUnseenByProbe : kRangesUnseenByKernel,
                 faults.unseen, trace_.ProcessLabel(process));
  }
}

void CallQueue::Pass(const Item& item) {
  using Kind = Item::Kind;
  if (item.kind == Kind::kFork) calls_.Fork(item.time, item.process, item.thread);
  if (item.kind == Kind::kEnd) tracker_.End(item.process);
  if (item.kind == Kind::kCheck) Reconcile(item);
  if (item.kind == Kind::kFrees || item.kind == Kind::kWhole)
    calls_.ApplyFrees(item.time, OwnerOf(item), item.call);
  if (item.kind == Kind::kRest || item.kind == Kind::kWhole)
    calls_.ApplyRest(item.time, OwnerOf(item), item.call);
}

VmOwner CallQueue::OwnerOf(const Item& item) {
  if (!item.stack) return {item.thread};
  PendingStack& stack = *item.stack;
  if (!stack.named.valid() ||
      (stack.jit_names && (item.time < stack.time || item.time >= stack.NamedUntil()))) {
    stack.time = item.time;
    names_.Name(stack);
  }
  return {item.thread, stack.named};
}

// The list may or may not show a call that returned after its reading began.
void CallQueue::Reconcile(const Item& check) {
  constexpr TimeNs kLongestReading = 50'000'000;
  const std::vector<ListedRange> listed = std::move(lists_.front());
  lists_.pop_front();
  // It may be the list of the process's next program, or of what its exit had left.
  if (trace_.processes[check.process].lifetime.end - kLongestReading < check.time) return;

  RegionMap unsure;
  const auto cover = [&](const LinuxCall& call) {
    for (const AddressRange& addresses : calls_.RangesOf(check.process, call))
      unsure.Cover(addresses);
  };
  for (const Item& later : items_) {
    const bool has_returned = later.kind == Item::Kind::kRest || later.kind == Item::Kind::kWhole;
    if (later.process == check.process && has_returned) cover(later.call);
  }
  const uint64_t wrong = tracker_.Reconcile(check.time, check.thread, listed, unsure);
  // The first list also has what was there at the start, which no call made.
  Faults& faults = faults_.GrowTo(check.process);
  if (faults.checks++ > 0 || source_ == VmSource::kProbe) faults.unseen += wrong;
}

}  // namespace tracelode::perf
