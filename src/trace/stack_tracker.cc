#include "trace/stack_tracker.h"

#include "base/prefetch.h"

namespace tracelode {
namespace {

void Answer(const StackRequest& request, const ResolvedStack& resolved) {
  request.target->stack = resolved.stack;
  request.target->unnamed.in_user_space |= resolved.unnamed.in_user_space;
  request.target->unnamed.in_kernel |= resolved.unnamed.in_kernel;
}

}  // namespace

StackTracker::StackTracker(Trace& trace, const CodeTracker& code, const RawStackPool& raw_stacks,
                           uint64_t kernel_start)
    : trace_(trace),
      raw_stacks_(raw_stacks),
      resolver_(trace, code, kernel_start),
      first_uses_(raw_stacks.size()) {
  // Room that is not needed is never touched, and so never becomes resident.
  trace_.stacks.Reserve(2 * raw_stacks.address_count());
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
  return {trace_.stacks.Extend(StackIndex(), trace_.frames.Intern(Frame::Truncated()))};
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
  queued_.push_back(&request);
  if (queued_.size() == kStacksPerBatch) ResolveQueued();
}

void StackTracker::ResolveQueued() {
  if (queued_.empty()) return;
  jobs_.clear();
  for (const StackRequest* request : queued_) {
    jobs_.push_back(
        {request->process, request->time,
         request->raw.valid() ? raw_stacks_[request->raw] : std::span(&request->address, 1)});
  }
  resolver_.Resolve(jobs_);

  for (size_t i = 0; i < jobs_.size(); ++i) {
    const StackRequest& request = *queued_[i];
    const ResolvedStack resolved = {trace_.stacks.Extend(request.target->stack, jobs_[i].frames),
                                    jobs_[i].unnamed};
    if (request.raw.valid()) CacheEntry(request) = {jobs_[i].valid, request.process, resolved};
    Answer(request, resolved);
  }
  queued_.clear();
}

}  // namespace tracelode
