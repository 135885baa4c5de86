#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "base/containers/probing_map.h"
#include "trace/code/address_resolver.h"
#include "trace/code/batch_code_resolver.h"
#include "trace/model/trace.h"
#include "trace/trackers/prefix_cache.h"
#include "trace/trackers/raw_stack_pool.h"

namespace tracelode {

// Asks for frames to be added at the inner end of `*target`.
struct StackRequest {
  ResolvedStack* target = nullptr;
  TimeNs time = 0;
  ProcessIndex process;
  RawStackIndex raw;
  uint64_t address = 0;  // The one frame to add if there is no raw stack.
};

// Turns raw stacks into the trace's stacks, by what they meant in one process at one time.
//
// A result is reused for as long as all the code in it stays loaded, and no longer. So a stack
// that many events share is resolved once, and again whenever one of its frames changes meaning.
class StackTracker {
 public:
  // As for AddressResolver.
  StackTracker(Trace& trace, const BatchCodeResolver& code, const RawStackPool& raw_stacks,
               uint64_t kernel_start);

  // No two requests may share a target. Thousands at once are much faster than one at a time.
  void Resolve(std::span<const StackRequest> requests);

  // The callers of a stack whose outer part is known to be missing.
  ResolvedStack TruncatedRoot();

 private:
  struct CachedStack {
    TimeRange valid = {0, 0};
    ProcessIndex process;
    ResolvedStack resolved;
    bool is_queued = false;
  };

  // A request that no cached stack answers.
  struct Queued {
    const StackRequest* request = nullptr;
    // Among its share's prefixes, its own that the cache lacks. Those before `unmatched_prefix`
    // are in the stack tree already.
    size_t first_prefix = 0;
    size_t unmatched_prefix = 0;
    size_t end_prefix = 0;
    // The part that is in the stack tree, and how many of its job's frames that includes.
    ResolvedStack resolved;
    size_t matched_frames = 0;
    TimeRange valid;
  };

  // Some queued requests, which one thread prepares while nothing is added to the trace.
  struct alignas(128) Share {
    std::span<Queued> queued;
    std::vector<AddressJob> jobs;
    std::vector<uint64_t> addresses;  // Of the jobs.
    std::vector<Fingerprint> prefix_keys;
    std::vector<StackIndex> prefix_stacks;
    std::vector<size_t> matching;  // The stacks of which the tree may have more.
    AddressResolver::Results results;
  };

  void Prefetch(const StackRequest& request) const;
  CachedStack& CacheEntry(const StackRequest& request);
  void Enqueue(const StackRequest& request);
  void ResolveQueued();
  void Prepare(Share& share) const;
  void MakeJobs(Share& share) const;
  void SkipKnownPrefix(const Share& share, Queued& queued, AddressJob& job) const;
  void MatchKnownFrames(Share& share) const;
  bool MatchNextRun(Share& share, Queued& queued, const AddressJob& job) const;
  void AddStacks(Share& share);
  void AddFrames(Share& share, Queued& queued, const AddressJob& job);

  Trace& trace_;
  const RawStackPool& raw_stacks_;
  AddressResolver resolver_;

  // Most raw stacks occur in one process and have no callers; a table is faster for those.
  Table<RawStackIndex, CachedStack> first_uses_;
  ProbingMap<std::tuple<RawStackIndex, ProcessIndex, StackIndex>, CachedStack> other_uses_;
  PrefixCache prefixes_;

  std::vector<Queued> queued_;
  std::vector<const StackRequest*> repeats_;
  std::vector<Share> shares_;
};

}  // namespace tracelode
