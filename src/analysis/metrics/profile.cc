#include "analysis/metrics/profile.h"

#include <algorithm>
#include <span>

#include "base/containers/prefetch.h"
#include "base/os/parallel.h"

namespace tracelode {

Profile BuildProfile(const Trace& trace, const Metric& asked, const Selection& selection) {
  const Metric metric = asked.For(trace);
  constexpr size_t kEventsWorthAThread = 50'000;
  const size_t events = trace.samples.size() + trace.waits.size();
  std::vector<Profile> shares(metric.sums_by_itself ? 1 : WorkersFor(events, kEventsWorthAThread));
  RunWorkers(shares.size(), [&](size_t share) {
    ProfileBuilder builder(share, shares.size());
    metric.collect(trace, selection, builder);
    shares[share] = builder.Finish();
  });

  Profile profile = std::move(shares.front());
  profile.metric = metric;
  for (const Profile& share : std::span(shares).subspan(1)) {
    profile.stacks.insert(profile.stacks.end(), share.stacks.begin(), share.stacks.end());
  }
  return profile;
}

void ProfileBuilder::AddQueued() {
  for (size_t i = 0; i < queued_ + kPrefetchDistance; ++i) {
    if (i < queued_) weights_.Prefetch({queue_[i].thread, queue_[i].stack});
    if (i < kPrefetchDistance) continue;
    const WeightedStack& event = queue_[i - kPrefetchDistance];
    weights_[{event.thread, event.stack}] += event.weight;
  }
  queued_ = 0;
}

Profile ProfileBuilder::Finish() {
  AddQueued();
  profile_.stacks.reserve(weights_.size());
  weights_.ForEach([&](const auto& key, Weight weight) {
    profile_.stacks.push_back({key.first, key.second, weight});
  });
  // Whoever walks the stacks then reads the stack table from front to back.
  std::sort(profile_.stacks.begin(), profile_.stacks.end(),
            [](const WeightedStack& a, const WeightedStack& b) { return a.stack < b.stack; });
  return std::move(profile_);
}

}  // namespace tracelode
