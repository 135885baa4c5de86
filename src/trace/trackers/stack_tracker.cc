#include "trace/trackers/stack_tracker.h"

#include <algorithm>
#include <utility>

#include "base/containers/prefetch.h"
#include "base/os/parallel.h"

namespace tracelode {
namespace {

void Answer(const StackRequest& request, const ResolvedStack& resolved) {
  request.target->stack = resolved.stack;
  request.target->unnamed |= resolved.unnamed;
}

}  // namespace

StackTracker::StackTracker(Trace& trace, const BatchCodeResolver& code,
                           const RawStackPool& raw_stacks, uint64_t kernel_start)
    : trace_(trace),
      raw_stacks_(raw_stacks),
      resolver_(trace, code, kernel_start, raw_stacks.size()),
      first_uses_(raw_stacks.size()) {
  // Words that are not needed are never touched, and so never become resident.
  trace_.stacks.Reserve(2 * raw_stacks.address_count(), raw_stacks.size());
}

void StackTracker::Resolve(std::span<const StackRequest> requests) {
  for (size_t i = 0; i < requests.size(); ++i) {
    if (i + kPrefetchDistance < requests.size()) Prefetch(requests[i + kPrefetchDistance]);
    const StackRequest& request = requests[i];
    if (!request.raw.valid()) {
      Enqueue(request);
    } else if (CachedStack& cached = CacheEntry(request); cached.valid.Contains(request.time)) {
      Answer(request, cached.resolved);
    } else if (cached.is_queued) {
      repeats_.push_back(&request);
    } else {
      cached.is_queued = true;
      Enqueue(request);
    }
  }
  ResolveQueued();

  for (const StackRequest* request : repeats_) {
    if (const CachedStack& cached = CacheEntry(*request); cached.valid.Contains(request->time)) {
      Answer(*request, cached.resolved);
    } else {
      Enqueue(*request);
    }
  }
  repeats_.clear();
  ResolveQueued();
}

ResolvedStack StackTracker::TruncatedRoot() {
  return {trace_.TruncatedStack()};
}

void StackTracker::Prefetch(const StackRequest& request) const {
  if (!request.raw.valid()) return;
  if (request.target->stack.valid()) {
    other_uses_.Prefetch({request.raw, request.process, request.target->stack});
  } else {
    PrefetchMemory(&first_uses_[request.raw]);
  }
}

StackTracker::CachedStack& StackTracker::CacheEntry(const StackRequest& request) {
  const StackIndex callers = request.target->stack;
  if (!callers.valid()) {
    CachedStack& first = first_uses_[request.raw];
    if (!first.process.valid()) first.process = request.process;
    if (first.process == request.process) return first;
  }
  return other_uses_[{request.raw, request.process, callers}];
}

void StackTracker::Enqueue(const StackRequest& request) {
  // Enough to keep several threads busy, yet few enough for their frames to stay in the cache.
  constexpr size_t kStacksPerBatch = 4096;
  queued_.push_back({.request = &request, .resolved = {request.target->stack}});
  if (queued_.size() == kStacksPerBatch) ResolveQueued();
}

// The shares do not depend on the number of CPUs, so neither do the trace's indexes.
void StackTracker::ResolveQueued() {
  constexpr size_t kStacksPerShare = 128;
  const size_t count = (queued_.size() + kStacksPerShare - 1) / kStacksPerShare;
  if (shares_.size() < count) shares_.resize(count);
  ParallelFor(count, [&](size_t share) {
    shares_[share].queued = ShareOf(std::span(queued_), share, count);
    Prepare(shares_[share]);
  });
  for (Share& share : std::span(shares_).first(count)) AddStacks(share);
  queued_.clear();
}

// Each step is a loop of its own over all stacks, so that their cache misses overlap.
void StackTracker::Prepare(Share& share) const {
  MakeJobs(share);
  const std::span<Queued> queued = share.queued;
  const std::span<AddressJob> jobs = share.jobs;
  share.prefix_keys.clear();
  for (size_t i = 0; i < jobs.size(); ++i) {
    queued[i].first_prefix = share.prefix_keys.size();
    prefixes_.AppendKeys(jobs[i].process, queued[i].resolved.stack, jobs[i].addresses,
                         share.prefix_keys);
    queued[i].end_prefix = share.prefix_keys.size();
  }
  for (size_t i = 0; i < jobs.size(); ++i) SkipKnownPrefix(share, queued[i], jobs[i]);

  resolver_.LookUp(jobs, share.results);
  MatchKnownFrames(share);
}

void StackTracker::MakeJobs(Share& share) const {
  const std::span<const Queued> queued = share.queued;
  const auto stack_of = [&](const Queued& entry) {
    const StackRequest& request = *entry.request;
    return request.raw.valid() ? raw_stacks_[request.raw] : StoredStack{{&request.address, 1}};
  };
  size_t address_count = 0;
  for (const Queued& entry : queued) address_count += stack_of(entry).size();
  if (share.addresses.size() < address_count) share.addresses.resize(address_count);

  share.jobs.clear();
  auto next = share.addresses.begin();
  for (size_t i = 0; i < queued.size(); ++i) {
    if (i + 4 < queued.size()) {
      const StoredStack ahead = stack_of(queued[i + 4]);
      PrefetchAll(ahead.own);
      PrefetchAll(ahead.shared);
    }
    const StoredStack stack = stack_of(queued[i]);
    const StackRequest& request = *queued[i].request;
    share.jobs.push_back({request.process, request.time, {next, stack.size()}});
    next = std::copy(stack.own.begin(), stack.own.end(), next);
    next = std::copy(stack.shared.begin(), stack.shared.end(), next);
  }
}

void StackTracker::SkipKnownPrefix(const Share& share, Queued& queued, AddressJob& job) const {
  for (size_t end = queued.end_prefix; end > queued.first_prefix; --end) {
    const PrefixCache::Entry* known = prefixes_.Find(share.prefix_keys[end - 1], job.time);
    if (known == nullptr) continue;
    const size_t skipped = (end - queued.first_prefix) * PrefixCache::kStep;
    job.addresses = job.addresses.first(job.addresses.size() - skipped);
    queued.first_prefix = end;
    queued.resolved = known->resolved;
    queued.valid = known->valid;
    return;
  }
}

// Follows each stack's frames for as long as the stack tree has them. Each branch of the tree is a
// cache miss, so the stacks take turns.
void StackTracker::MatchKnownFrames(Share& share) const {
  share.prefix_stacks.resize(share.prefix_keys.size());
  share.matching.clear();
  for (size_t i = 0; i < share.jobs.size(); ++i) {
    Queued& queued = share.queued[i];
    queued.unmatched_prefix = queued.first_prefix;
    trace_.stacks.Prefetch(queued.resolved.stack, share.jobs[i].frames.front());
    share.matching.push_back(i);
  }
  while (!share.matching.empty()) {
    std::erase_if(share.matching,
                  [&](size_t i) { return !MatchNextRun(share, share.queued[i], share.jobs[i]); });
  }
}

// Returns whether more may match.
bool StackTracker::MatchNextRun(Share& share, Queued& queued, const AddressJob& job) const {
  const StackTree& tree = trace_.stacks;
  StackIndex& stack = queued.resolved.stack;
  FrameIndex frame = job.frames[queued.matched_frames];
  StackIndex child = frame.valid() ? tree.FindChild(stack, frame) : StackIndex();
  if (!child.valid()) return false;
  const bool has_branched = child.value() != stack.value() + 1;
  while (child.valid()) {
    stack = child;
    if (++queued.matched_frames % PrefixCache::kStep == 0 &&
        queued.unmatched_prefix < queued.end_prefix)
      share.prefix_stacks[queued.unmatched_prefix++] = stack;
    if (queued.matched_frames == job.frames.size()) return false;
    frame = job.frames[queued.matched_frames];
    child = has_branched ? StackIndex() : tree.FindFirstChild(stack, frame);
  }
  tree.Prefetch(stack, frame);
  return true;
}

void StackTracker::AddStacks(Share& share) {
  resolver_.AddNewFrames(share.results);
  const size_t count = share.jobs.size();
  for (size_t i = 0; i < count + kPrefetchDistance; ++i) {
    if (i < count) {
      const Queued& ahead = share.queued[i];
      Prefetch(*ahead.request);
      if (ahead.matched_frames < share.jobs[i].frames.size())
        trace_.stacks.Prefetch(ahead.resolved.stack, share.jobs[i].frames[ahead.matched_frames]);
    }
    if (i < kPrefetchDistance) continue;
    Queued& queued = share.queued[i - kPrefetchDistance];
    const StackRequest& request = *queued.request;
    AddFrames(share, queued, share.jobs[i - kPrefetchDistance]);
    if (request.raw.valid()) CacheEntry(request) = {queued.valid, request.process, queued.resolved};
    Answer(request, queued.resolved);
  }
}

void StackTracker::AddFrames(Share& share, Queued& queued, const AddressJob& job) {
  queued.valid = queued.valid.Intersect(job.valid);
  const auto add_until = [&](size_t end) {
    const size_t begin = std::exchange(queued.matched_frames, end);
    return queued.resolved.stack =
               trace_.stacks.Extend(queued.resolved.stack, job.frames.subspan(begin, end - begin));
  };
  // It is not known which of the prefixes hold an unnamed frame, so none of them is kept then.
  for (size_t i = queued.first_prefix; i < queued.end_prefix && !job.unnamed.any(); ++i) {
    const StackIndex stack = i < queued.unmatched_prefix
                                 ? share.prefix_stacks[i]
                                 : add_until((i + 1 - queued.first_prefix) * PrefixCache::kStep);
    prefixes_.Add({share.prefix_keys[i], {stack, queued.resolved.unnamed}, queued.valid});
  }
  add_until(job.frames.size());
  queued.resolved.unnamed |= job.unnamed;
}

}  // namespace tracelode
