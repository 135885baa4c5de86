#include "analysis/profile.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"

namespace tracelode {

Profile BuildProfile(const Trace& trace, const Metric& metric, const Selection& selection) {
  ProfileBuilder builder;
  metric.collect(trace, selection, builder);
  return builder.Finish(metric);
}

void AddChecked(int64_t& total, int64_t amount) {
  if (__builtin_add_overflow(total, amount, &total)) {
    throw Error("the selection's total is too large to count; narrow it with --from and --to");
  }
}

void ProfileBuilder::Add(ThreadIndex thread, StackIndex stack, Weight weight) {
  // No sum over some of the stacks can overflow if the sum over all does not.
  AddChecked(profile_.total.value, weight.value);
  AddChecked(profile_.total.detail, weight.detail);
  constexpr size_t kQueueLength = 64;
  weights_.Prefetch({thread, stack});
  queued_.push_back({thread, stack, weight});
  if (queued_.size() == kQueueLength) AddQueued();
}

void ProfileBuilder::AddQueued() {
  for (const WeightedStack& event : queued_) weights_[{event.thread, event.stack}] += event.weight;
  queued_.clear();
}

Profile ProfileBuilder::Finish(const Metric& metric) {
  AddQueued();
  profile_.metric = &metric;
  profile_.stacks.reserve(weights_.size());
  weights_.ForEach([&](const auto& key, Weight weight) {
    profile_.stacks.push_back({key.first, key.second, weight});
  });
  // Whoever walks the stacks then reads the stack table from front to back.
  std::sort(profile_.stacks.begin(), profile_.stacks.end(),
            [](const WeightedStack& a, const WeightedStack& b) {
              return a.stack != b.stack ? a.stack < b.stack : a.thread < b.thread;
            });
  return std::move(profile_);
}

}  // namespace tracelode
