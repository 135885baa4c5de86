#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "analysis/metrics/metric.h"
#include "analysis/select/selection.h"
#include "base/containers/column.h"
#include "base/containers/probing_map.h"
#include "base/error.h"
#include "trace/model/trace.h"

namespace tracelode {

struct WeightedStack {
  ThreadIndex thread;
  StackIndex stack;  // None if the trace has none for these events.
  Weight weight;
};

// The answer to every question about stacks: what each weighs, by one metric, in one selection.
struct Profile {
  Metric metric;
  Column<WeightedStack> stacks;  // One for each thread and stack, in no set order.
  Weight total;
  // Sentences on what the selection leaves out, or on why there is nothing to show.
  std::vector<std::string> notes;
};

// The profile has the form of the metric that suits the trace.
Profile BuildProfile(const Trace& trace, const Metric& asked, const Selection& selection);

// Adds to a total that may be as large as a damaged trace claims, and throws if it overflows.
inline void AddChecked(int64_t& total, int64_t amount) {
  if (__builtin_add_overflow(total, amount, &total)) {
    throw Error("the selection's total is too large to count; narrow it with --from and --to");
  }
}

// What a metric pours its events into. In a large trace several builders see all the events, each
// on a thread of its own, and each sums a different share of the stacks.
class ProfileBuilder {
 public:
  ProfileBuilder(size_t share, size_t share_count) : share_(share), share_count_(share_count) {}

  void Add(ThreadIndex thread, StackIndex stack, Weight weight) {
    // No sum over some of the stacks can overflow if the sum over all does not.
    AddChecked(profile_.total.value, weight.value);
    AddChecked(profile_.total.detail, weight.detail);
    profile_.total.variance += weight.variance;

    // Without a branch, which would be mispredicted for every other event.
    queue_[queued_] = {thread, stack, weight};
    const uint64_t mixed = static_cast<uint32_t>(MixBits(stack.value()));
    queued_ += (mixed * share_count_ >> 32) == share_ ? 1 : 0;
    if (queued_ == queue_.size()) AddQueued();
  }

  const Weight& total() const { return profile_.total; }
  void AddNote(std::string note) { profile_.notes.push_back(std::move(note)); }

  // Has the stacks of this share, and the total and notes of all.
  Profile Finish();

 private:
  void AddQueued();

  size_t share_;
  size_t share_count_;
  Profile profile_;
  ProbingMap<std::pair<ThreadIndex, StackIndex>, Weight> weights_;
  std::array<WeightedStack, 256> queue_;
  size_t queued_ = 0;
};

}  // namespace tracelode
