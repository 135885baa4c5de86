#include "formats/etl/stack_assembler.h"

namespace tracelode::etl {
namespace {

// ETW stops walking a stack at this depth, and does not say that it did.
constexpr size_t kDeepestWalk = 192;

}  // namespace

StackIndex StackAssembler::Assemble(ProcessIndex process, TimeNs time, const StackPieces& pieces) {
  const RawStackIndex outermost = pieces.user.valid() ? pieces.user : pieces.kernel;
  const bool is_too_deep = outermost.valid() && raw_stacks_[outermost].size() == kDeepestWalk;
  truncated_ += is_too_deep ? 1 : 0;

  ResolvedStack resolved;
  if (is_too_deep || (pieces.lost_user && outermost.valid())) resolved = tracker_.TruncatedRoot();
  if (pieces.user.valid()) resolved = tracker_.Resolve(process, time, pieces.user, resolved);
  if (pieces.kernel.valid()) {
    resolved = tracker_.Resolve(process, time, pieces.kernel, resolved);
  } else if (pieces.sampled_address &&
             (!pieces.user.valid() || *pieces.sampled_address >= kernel_start_)) {
    // With a user part alone, time in the kernel must still not count as its caller's own.
    resolved = tracker_.ResolveAddress(process, time, *pieces.sampled_address, resolved);
  }

  with_unnamed_kernel_frame_ += resolved.has_unnamed_kernel_frame ? 1 : 0;
  if (resolved.has_unnamed_user_frame) ++with_unnamed_user_frame_.GrowTo(process);
  return resolved.stack;
}

void StackAssembler::Prefetch(RawStackIndex stack) const {
  if (!stack.valid()) return;
  raw_stacks_.Prefetch(stack);
  tracker_.Prefetch(stack);
}

}  // namespace tracelode::etl
