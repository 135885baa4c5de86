#include "trace/code/address_resolver.h"

#include <algorithm>
#include <array>

#include "base/containers/prefetch.h"

namespace tracelode {
namespace {

Frame FrameOutsideJit(const CodeLocation& location) {
  if (!location.module.valid()) return Frame::Address(location.address);
  return Frame::Native(location.module, location.offset, location.is_return_address);
}

}  // namespace

AddressResolver::AddressResolver(Trace& trace, const BatchCodeResolver& code, uint64_t kernel_start,
                                 size_t expected_stacks)
    : trace_(trace), code_(code), kernel_start_(kernel_start) {
  // A new stack brings a few new call sites at most, and even a browser soon runs out of them.
  constexpr size_t kCallSitesPerStack = 2;
  constexpr size_t kMostExpectedCallSites = 500'000;
  call_sites_.Reserve(std::min(kCallSitesPerStack * expected_stacks, kMostExpectedCallSites));
}

void AddressResolver::LookUp(std::span<AddressJob> jobs, Results& results) const {
  size_t address_count = 0;
  for (const AddressJob& job : jobs) address_count += job.addresses.size();
  if (results.frames_.size() < address_count) results.frames_.resize(address_count);
  results.misses_.clear();

  constexpr size_t kJobsAhead = 2;
  std::span<FrameIndex> unused = results.frames_;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (i + kJobsAhead < jobs.size()) {
      const AddressJob& ahead = jobs[i + kJobsAhead];
      for (const uint64_t address : ahead.addresses.subspan(1))
        call_sites_.Prefetch({address, ahead.process.value()});
    }
    jobs[i].frames = unused.first(jobs[i].addresses.size());
    unused = unused.subspan(jobs[i].addresses.size());
    Recall(jobs[i], results);
  }

  std::vector<Results::Miss*> by_process;
  by_process.reserve(results.misses_.size());
  for (Results::Miss& miss : results.misses_) by_process.push_back(&miss);
  for (auto next = by_process.begin(); next != by_process.end();) {
    const ProcessIndex process = (*next)->job->process;
    const auto end = std::partition(next, by_process.end(), [&](const Results::Miss* miss) {
      return miss->job->process == process;
    });
    while (next != end) {
      const auto count = std::min<size_t>(end - next, CodeIndex::kMostAtOnce);
      Locate({next, count});
      next += static_cast<ptrdiff_t>(count);
    }
  }
}

void AddressResolver::Recall(AddressJob& job, Results& results) const {
  TimeRange valid = job.valid;
  for (size_t depth = 0; depth < job.addresses.size(); ++depth) {
    const uint64_t address = job.addresses[depth];
    FrameIndex& frame = job.frames[job.frames.size() - 1 - depth];
    const KnownCall* known =
        depth == 0 ? nullptr : call_sites_.Find({address, job.process.value()});
    if (known != nullptr && known->begin <= job.time && job.time < known->end) {
      frame = FrameIndex(known->frame);
      valid = valid.Intersect({known->begin, known->end});
    } else {
      results.misses_.push_back({.job = &job,
                                 .frame = &frame,
                                 .location = {address, job.time, depth > 0},
                                 .is_return_address = depth > 0});
    }
  }
  job.valid = valid;
}

// The misses are of one process.
void AddressResolver::Locate(std::span<Results::Miss* const> misses) const {
  // Kept between calls: initialising it would cost more than a search for a few addresses.
  thread_local std::array<CodeLocation, CodeIndex::kMostAtOnce> locations;
  for (size_t i = 0; i < misses.size(); ++i) locations[i] = misses[i]->location;
  code_.Locate(misses.front()->job->process, std::span(locations).first(misses.size()));
  for (size_t i = 0; i < misses.size(); ++i) native_frames_.Prefetch(NativeKey::Of(locations[i]));

  for (size_t i = 0; i < misses.size(); ++i) {
    const CodeLocation& location = misses[i]->location = locations[i];
    AddressJob& job = *misses[i]->job;
    job.valid = job.valid.Intersect(location.valid);
    FrameIndex& frame = *misses[i]->frame = location.jit_frame;
    if (frame.valid()) continue;
    if (const NativeKey key = NativeKey::Of(location); key.bits != 0) {
      if (const FrameIndex* known = native_frames_.Find(key)) frame = *known;
    } else if (!location.module.valid()) {
      bool& unnamed =
          location.address < kernel_start_ ? job.unnamed.in_user_space : job.unnamed.in_kernel;
      unnamed = true;
    }
  }
}

void AddressResolver::AddNewFrames(const Results& results) {
  const auto call_site_of = [](const Results::Miss& miss) {
    return ReturnAddress{miss.location.address, miss.job->process.value()};
  };
  const std::vector<Results::Miss>& misses = results.misses_;
  for (size_t i = 0; i < misses.size(); ++i) {
    if (i + kPrefetchDistance < misses.size())
      call_sites_.Prefetch(call_site_of(misses[i + kPrefetchDistance]));
    const CodeLocation& location = misses[i].location;
    FrameIndex& frame = *misses[i].frame;
    if (!frame.valid()) {
      frame = trace_.frames.Intern(FrameOutsideJit(location));
      if (const NativeKey key = NativeKey::Of(location); key.bits != 0) native_frames_[key] = frame;
    }
    // An unnamed frame is looked up each time, which tells its job that it has one.
    if (misses[i].is_return_address && (location.jit_frame.valid() || location.module.valid()))
      call_sites_[call_site_of(misses[i])] = {frame.value(), location.valid.begin,
                                              location.valid.end};
  }
}

AddressResolver::NativeKey AddressResolver::NativeKey::Of(const CodeLocation& location) {
  const uint64_t module = location.module.value();
  if (module >> 30 != 0 || location.offset >> 32 != 0) return {};
  return {uint64_t{1} << 63 | uint64_t{location.is_return_address} << 62 | module << 32 |
          location.offset};
}

}  // namespace tracelode
