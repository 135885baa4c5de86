#include "formats/perf/event_queue.h"

#include <algorithm>
#include <utility>

#include "trace/code/jit_frames.h"

namespace tracelode::perf {
namespace {

size_t ReviewCost(const PendingStack& stack) {
  constexpr size_t kFramesPerEntry = 4;
  return kFramesPerEntry + stack.entries.size();
}

// The probe takes a call's stack only when the call returns.
TimeNs LaterOf(TimeNs time, const std::shared_ptr<PendingStack>& stack) {
  return stack ? std::max(time, stack->time) : time;
}

}  // namespace

void EventQueue::Add(const Sample& sample, std::shared_ptr<PendingStack> stack) {
  held_.push_back({LaterOf(sample.time, stack), sample, std::move(stack)});
}

void EventQueue::Add(const StackEvent& event, std::shared_ptr<PendingStack> stack) {
  held_.push_back({event.time, event, std::move(stack)});
}

void EventQueue::Add(const Wait& wait, std::shared_ptr<PendingStack> stack) {
  held_.push_back({LaterOf(wait.end, stack), wait, std::move(stack)});
}

void EventQueue::Release(TimeNs time) {
  for (; !held_.empty() && held_.front().time <= time; held_.pop_front()) Release(held_.front());
  constexpr TimeNs kUsualReviewDelay = JitCodeLog::kLongestDelay;
  for (; !recent_.empty() && recent_.front().time <= time - kUsualReviewDelay;
       recent_.pop_front()) {
    Review(recent_.front());
  }
  for (; doubtful_size_ > review_room_; doubtful_.pop_front()) {
    doubtful_size_ -= ReviewCost(*doubtful_.front().stack);
    Review(doubtful_.front());
  }
}

void EventQueue::Finish() {
  review_room_ = 0;
  Release(kAfterTrace);
}

void EventQueue::Release(Held& held) {
  PendingStack* stack = held.stack.get();
  if (stack != nullptr && !stack->named.valid()) {
    if (stack->jit_names) stack->named_after = stack->jit_names->late_report_count();
    NameIn(*stacks_, *stack);
  }
  Released released = {held.time,
                       {.stack = stack != nullptr ? StackOf(*stack) : StackIndex()},
                       std::move(held.stack)};
  released.generation = generation_;

  if (Sample* sample = std::get_if<Sample>(&held.event)) {
    sample->stack = released.saved.stack;
    trace_.samples.Add(*sample);
    released.saved.event = sample_count_++;
    released.process = trace_.threads[sample->thread].process;
    CountFaults(*stack, released.process);
  } else if (StackEvent* event = std::get_if<StackEvent>(&held.event)) {
    event->stack = released.saved.stack;
    trace_.stack_events.push_back(*event);
    released.saved.table = StackCorrection::Of::kStackEvent;
    released.saved.event = stack_event_count_++;
    released.process = trace_.threads[event->thread].process;
    CountFaults(*stack, released.process);
  } else {
    Wait& wait = std::get<Wait>(held.event);
    wait.stack = released.saved.stack;
    trace_.waits.Add(wait);
    released.saved.table = StackCorrection::Of::kWait;
    released.saved.event = wait_count_++;
  }

  if (stack == nullptr || !stack->jit_names || review_room_ == 0) return;
  if (stack->jit_names->may_lag() && (stack->has_unnamed_code || stack->has_untimed_code)) {
    doubtful_size_ += ReviewCost(*stack);
    doubtful_.push_back(std::move(released));
  } else {
    recent_.push_back(std::move(released));
  }
}

void EventQueue::CountFaults(const PendingStack& stack, ProcessIndex process) {
  StackFaults& faults = faults_.GrowTo(process);
  faults.truncated += stack.is_truncated ? 1 : 0;
  faults.unnamed += stack.has_unnamed_code ? 1 : 0;
  faults.ambiguous += stack.has_ambiguous_code ? 1 : 0;
  faults.unnamed_in_kernel += std::any_of(
      stack.entries.begin(), stack.entries.end(),
      [](const PendingStack::Entry& entry) { return entry.is_in_kernel && !entry.frame.valid(); });
}

void EventQueue::Review(Released& released) {
  PendingStack& stack = *released.stack;
  // The review of one event may have renamed a stack that others share.
  const bool may_change = stack.was_reviewed ||
                          stack.jit_names->late_report_count() != stack.named_after ||
                          (stack.has_unnamed_code && !stack.jit_names->empty());
  if (!may_change) return;

  if (!std::exchange(stack.was_reviewed, true)) {
    const bool was_unnamed = stack.has_unnamed_code;
    const bool was_ambiguous = stack.has_ambiguous_code;
    NameIn(*stacks_, stack);
    if (released.process.valid()) {
      StackFaults& faults = faults_[released.process];
      faults.unnamed += int{stack.has_unnamed_code} - int{was_unnamed};
      faults.ambiguous += int{stack.has_ambiguous_code} - int{was_ambiguous};
    }
  }
  const StackIndex now = StackOf(stack);
  // Nodes of different trees cannot be compared, and a needless correction does no harm.
  if (std::exchange(released.saved.stack, now) != now || released.generation != generation_)
    corrections_.push_back(released.saved);
}

void EventQueue::NameIn(StackTree& tree, PendingStack& stack) {
  LiveCodeResolver* names =
      stack.jit_names && !stack.jit_names->empty() ? stack.jit_names.get() : nullptr;
  stack.has_unnamed_code = stack.has_ambiguous_code = stack.has_untimed_code = false;
  path_.clear();
  if (stack.is_truncated || stack.entries.empty()) {
    path_.push_back(trace_.frames.Intern(Frame::Truncated()));
  }
  for (auto entry = stack.entries.rbegin(); entry != stack.entries.rend(); ++entry) {
    // Engines name code inside their own module too, and those names win.
    LiveCodeResolver::Answer answer;
    if (names != nullptr && !entry->is_in_kernel) {
      answer = names->Name(entry->address - (entry->is_return_address ? 1 : 0), stack.time, trace_);
    }
    stack.has_untimed_code |= answer.is_untimed;
    if (!answer.frame.valid()) answer.frame = entry->frame;
    if (!answer.frame.valid()) {
      answer.frame = trace_.frames.Intern(Frame::Address(entry->address));
      if (!entry->is_in_kernel && answer.is_ambiguous) stack.has_ambiguous_code = true;
      if (!entry->is_in_kernel && !answer.is_ambiguous) stack.has_unnamed_code = true;
    }
    path_.push_back(answer.frame);
    if (answer.inlined.valid()) path_.push_back(answer.inlined);
  }
  stack.named = tree.Extend({}, path_);
  stack.generation = generation_;
}

StackIndex EventQueue::StackOf(PendingStack& stack) {
  if (stack.generation != generation_) {
    // A copy, because a review goes by the faults that the stack had at first.
    PendingStack copy = stack;
    NameIn(*stacks_, copy);
    stack.named = copy.named;
    stack.generation = generation_;
  }
  return stack.named;
}

}  // namespace tracelode::perf
