#include "trace/stack_tracker.h"

#include <algorithm>
#include <bit>

namespace tracelode {
namespace {

size_t FrameCacheSize(uint64_t address_count) {
  constexpr uint64_t kSmallest = 1 << 12;
  constexpr uint64_t kLargest = 1 << 20;
  return std::bit_ceil(std::clamp(address_count, kSmallest, kLargest));
}

ResolvedStack WithCallers(ResolvedStack resolved, const ResolvedStack& callers) {
  resolved.has_unnamed_user_frame |= callers.has_unnamed_user_frame;
  resolved.has_unnamed_kernel_frame |= callers.has_unnamed_kernel_frame;
  return resolved;
}

}  // namespace

StackTracker::StackTracker(Trace& trace, const CodeTracker& code, const RawStackPool& raw_stacks,
                           uint64_t kernel_start)
    : trace_(trace),
      code_(code),
      raw_stacks_(raw_stacks),
      kernel_start_(kernel_start),
      first_uses_(raw_stacks.size()),
      frame_cache_(FrameCacheSize(raw_stacks.address_count())) {
  // Room that shared prefixes leave unused is never touched, and so never becomes resident.
  trace_.stacks.Reserve(raw_stacks.address_count());
}

ResolvedStack StackTracker::Resolve(ProcessIndex process, TimeNs time, RawStackIndex raw,
                                    const ResolvedStack& callers) {
  CachedStack* cached = &first_uses_[raw];
  if (cached->process.valid() && (cached->process != process || cached->callers != callers.stack)) {
    cached = &other_uses_[{raw, process, callers.stack}];
  }
  if (!cached->valid.Contains(time)) {
    *cached = {TimeRange(), process, callers.stack};
    cached->resolved =
        ResolveAddresses(process, time, raw_stacks_[raw], callers.stack, cached->valid);
  }
  return WithCallers(cached->resolved, callers);
}

ResolvedStack StackTracker::ResolveAddress(ProcessIndex process, TimeNs time, uint64_t address,
                                           const ResolvedStack& callers) {
  TimeRange valid;
  return WithCallers(ResolveAddresses(process, time, {&address, 1}, callers.stack, valid), callers);
}

ResolvedStack StackTracker::TruncatedRoot() {
  return {trace_.stacks.Extend(StackIndex(), trace_.frames.Intern(Frame::Truncated()))};
}

ResolvedStack StackTracker::ResolveAddresses(ProcessIndex process, TimeNs time,
                                             std::span<const uint64_t> addresses,
                                             StackIndex callers, TimeRange& valid) {
  for (const uint64_t address : addresses) __builtin_prefetch(&FrameSlot(process, address));

  ResolvedStack resolved;
  frames_.resize(addresses.size());
  for (size_t depth = 0; depth < addresses.size(); ++depth) {
    const uint64_t address = addresses[depth];
    const CachedFrame& cached = ResolveFrame(process, time, address, depth > 0);
    frames_[addresses.size() - 1 - depth] = cached.frame;
    valid = valid.Intersect(cached.valid);
    if (cached.is_unnamed) {
      resolved.has_unnamed_user_frame |= address < kernel_start_;
      resolved.has_unnamed_kernel_frame |= address >= kernel_start_;
    }
  }
  resolved.stack = trace_.stacks.Extend(callers, frames_);
  return resolved;
}

StackTracker::CachedFrame& StackTracker::FrameSlot(ProcessIndex process, uint64_t address) {
  return frame_cache_[Hash()(std::pair(process, address)) & (frame_cache_.size() - 1)];
}

const StackTracker::CachedFrame& StackTracker::ResolveFrame(ProcessIndex process, TimeNs time,
                                                            uint64_t address,
                                                            bool is_return_address) {
  CachedFrame& cached = FrameSlot(process, address);
  if (cached.address != address || cached.process != process.value() ||
      cached.is_return_address != is_return_address || !cached.valid.Contains(time)) {
    const auto [frame, valid] = code_.Resolve(process, time, address, is_return_address);
    cached = {valid,
              address,
              process.value() & 0x3FFFFFFF,
              is_return_address,
              frame.type() == Frame::Type::kAddress,
              trace_.frames.Intern(frame)};
  }
  return cached;
}

}  // namespace tracelode
