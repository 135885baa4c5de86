#include "trace/trackers/stack_tracker.h"

#include <algorithm>

#include "base/containers/prefetch.h"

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
      resolver_(trace, code, kernel_start),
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
  constexpr size_t kStacksPerBatch = 2048;
  if (request.raw.valid()) PrefetchMemory(&raw_stacks_[request.raw]);
  queued_.push_back({.request = &request, .resolved = {request.target->stack}});
  if (queued_.size() == kStacksPerBatch) ResolveQueued();
}

void StackTracker::ResolveQueued() {
  MakeJobs();
  prefix_keys_.clear();
  for (size_t i = 0; i < jobs_.size(); ++i) {
    queued_[i].first_key = prefix_keys_.size();
    prefixes_.AppendKeys(jobs_[i].process, queued_[i].resolved.stack, jobs_[i].addresses,
                         prefix_keys_);
    queued_[i].end_key = prefix_keys_.size();
  }
  for (size_t i = 0; i < jobs_.size(); ++i) SkipKnownPrefix(queued_[i], jobs_[i]);

  resolver_.Resolve(jobs_);

  for (size_t i = 0; i < jobs_.size(); ++i) {
    if (const size_t ahead = i + kPrefetchDistance; ahead < jobs_.size()) {
      Prefetch(*queued_[ahead].request);
      trace_.stacks.Prefetch(queued_[ahead].resolved.stack, jobs_[ahead].frames.front());
    }
    Queued& queued = queued_[i];
    const StackRequest& request = *queued.request;
    AddFrames(queued, jobs_[i]);
    if (request.raw.valid()) CacheEntry(request) = {queued.valid, request.process, queued.resolved};
    Answer(request, queued.resolved);
  }
  queued_.clear();
}

void StackTracker::MakeJobs() {
  const auto stack_of = [&](const Queued& queued) {
    const StackRequest& request = *queued.request;
    return request.raw.valid() ? raw_stacks_[request.raw] : StoredStack{{&request.address, 1}};
  };
  size_t address_count = 0;
  for (const Queued& queued : queued_) address_count += stack_of(queued).size();
  if (addresses_.size() < address_count) addresses_.resize(address_count);

  jobs_.clear();
  auto next = addresses_.begin();
  for (size_t i = 0; i < queued_.size(); ++i) {
    if (i + 4 < queued_.size()) {
      const StoredStack ahead = stack_of(queued_[i + 4]);
      PrefetchAll(ahead.own);
      PrefetchAll(ahead.shared);
    }
    const StoredStack stack = stack_of(queued_[i]);
    jobs_.push_back({queued_[i].request->process, queued_[i].request->time, {next, stack.size()}});
    next = std::copy(stack.own.begin(), stack.own.end(), next);
    next = std::copy(stack.shared.begin(), stack.shared.end(), next);
  }
}

void StackTracker::SkipKnownPrefix(Queued& queued, AddressJob& job) const {
  for (size_t end = queued.end_key; end > queued.first_key; --end) {
    const PrefixCache::Entry* known = prefixes_.Find(prefix_keys_[end - 1], job.time);
    if (known == nullptr) continue;
    job.addresses =
        job.addresses.first(job.addresses.size() - (end - queued.first_key) * PrefixCache::kStep);
    queued.first_key = end;
    queued.resolved = known->resolved;
    queued.valid = known->valid;
    return;
  }
}

void StackTracker::AddFrames(Queued& queued, const AddressJob& job) {
  queued.valid = queued.valid.Intersect(job.valid);
  std::span<const FrameIndex> frames = job.frames;
  // It is not known which of the prefixes hold an unnamed frame, so none of them is kept then.
  if (!job.unnamed.in_user_space && !job.unnamed.in_kernel) {
    for (size_t key = queued.first_key; key < queued.end_key; ++key) {
      queued.resolved.stack =
          trace_.stacks.Extend(queued.resolved.stack, frames.first(PrefixCache::kStep));
      frames = frames.subspan(PrefixCache::kStep);
      prefixes_.Add({prefix_keys_[key], queued.resolved, queued.valid});
    }
  }
  queued.resolved.stack = trace_.stacks.Extend(queued.resolved.stack, frames);
  queued.resolved.unnamed |= job.unnamed;
}

}  // namespace tracelode
