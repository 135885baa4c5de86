#include "formats/etl/importers/stack_assembler.h"

#include <algorithm>
#include <utility>

namespace tracelode::etl {

StackAssembler::StackAssembler(Trace& trace, const BatchCodeResolver& code,
                               const RawStackPool& raw_stacks, SystemFrames system_frames,
                               uint64_t kernel_start, bool is_before_windows_10)
    : raw_stacks_(raw_stacks),
      has_old_limit_(is_before_windows_10),
      is_too_deep_(raw_stacks.size()),
      system_frames_(std::move(system_frames)),
      kernel_start_(kernel_start),
      tracker_(trace, code, raw_stacks, kernel_start) {
  size_t deepest = 0;
  for (const RawStackIndex stack : is_too_deep_.indexes())
    deepest = std::max(deepest, raw_stacks[stack].size());
  // Which build raised the limit is not known, so only a deeper stack shows that this one has.
  has_old_limit_ |= deepest <= kOldWalkLimit;
  for (const RawStackIndex stack : is_too_deep_.indexes())
    is_too_deep_[stack] = IsWalkLimit(raw_stacks[stack].size());
}

void StackAssembler::Assemble(std::span<const StackPieces> events,
                              std::vector<ResolvedStack>& results) {
  results.assign(events.size(), {});
  user_parts_.clear();
  inner_parts_.clear();
  for (size_t i = 0; i < events.size(); ++i) Plan(events[i], results[i]);
  tracker_.Resolve(user_parts_);
  tracker_.Resolve(inner_parts_);

  for (size_t i = 0; i < events.size(); ++i) {
    if (events[i].is_memory_call) results[i].stack = system_frames_.CallerOf(results[i].stack);
    with_unnamed_kernel_frame_ += results[i].unnamed.in_kernel ? 1 : 0;
    if (results[i].unnamed.in_user_space) ++with_unnamed_user_frame_.GrowTo(events[i].process);
  }
}

void StackAssembler::Plan(const StackPieces& pieces, ResolvedStack& result) {
  const RawStackIndex outermost = pieces.user.valid() ? pieces.user : pieces.kernel;
  const bool is_too_deep = outermost.valid() && is_too_deep_[outermost];
  truncated_ += is_too_deep ? 1 : 0;
  if (is_too_deep || (pieces.lost_user && outermost.valid())) result = tracker_.TruncatedRoot();

  // In place: to copy a struct whose fields were just written stalls the CPU.
  const auto ask = [&](std::vector<StackRequest>& requests, RawStackIndex raw) {
    StackRequest& request = requests.emplace_back();
    request.target = &result;
    request.time = pieces.time;
    request.process = pieces.process;
    request.raw = raw;
    request.address = pieces.sampled_address;
  };
  if (pieces.user.valid()) ask(user_parts_, pieces.user);
  // With user frames alone, time in the kernel must still not count as its caller's own.
  const auto lacks_sampled_address = [&] {
    return !pieces.user.valid() || (pieces.sampled_address >= kernel_start_ &&
                                    raw_stacks_[pieces.user].innermost() < kernel_start_);
  };
  if (pieces.kernel.valid() || (pieces.is_sample && lacks_sampled_address()))
    ask(inner_parts_, pieces.kernel);
}

}  // namespace tracelode::etl
