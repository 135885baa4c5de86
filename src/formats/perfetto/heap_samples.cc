#include "formats/perfetto/heap_samples.h"

#include "base/text/utf8.h"

namespace tracelode::perfetto {

// The field numbers are those of Perfetto's profile_common.proto.
void HeapSequence::Intern(const Message& interned) {
  enum Table : uint32_t {
    kFrames = 6,
    kStacks = 7,
    kIds = 16,
    kPaths = 17,
    kMappings = 19,
    kAllocators = 50
  };
  enum Field : uint32_t {
    kId = 1,
    kText = 2,
    kBuildId = 2,
    kFrameIds = 2,
    kMapping = 3,
    kOffset = 4,
    kPath = 7
  };
  for (const Message& id : interned.Parts(kIds))
    debug_ids_[id.Number(kId)] = NarrowToUtf8(id.BytesOf(kText));
  for (const Message& part : interned.Parts(kPaths)) {
    path_parts_[part.Number(kId)] = NarrowToUtf8(part.BytesOf(kText));
  }
  for (const Message& mapping : interned.Parts(kMappings)) {
    modules_[mapping.Number(kId)] = std::make_shared<SampledModule>(
        SampledModule{debug_ids_[mapping.Number(kBuildId)], path_parts_[mapping.Number(kPath)]});
  }
  for (const Message& frame : interned.Parts(kFrames)) {
    const auto module = modules_.find(frame.Number(kMapping));
    // An offset in a module that was lost must not pass for an address.
    if (module == modules_.end() && frame.Has(kMapping)) continue;
    calls_[frame.Number(kId)] = {frame.Has(kMapping) ? module->second : nullptr,
                                 frame.Number(kOffset)};
  }
  for (const Message& described : interned.Parts(kStacks)) {
    auto stack = std::make_shared<SampledStack>();
    const std::vector<uint64_t> ids = described.Numbers(kFrameIds);
    for (const uint64_t id : ids) {
      if (const auto call = calls_.find(id); call != calls_.end())
        stack->calls.push_back(call->second);
    }
    if (stack->calls.size() == ids.size()) stacks_[described.Number(kId)] = std::move(stack);
  }
  for (const Message& allocator : interned.Parts(kAllocators)) {
    allocators_[allocator.Number(kId)] =
        std::make_shared<std::string>(NarrowToUtf8(allocator.BytesOf(kText)));
  }
}

void HeapSequence::ForgetInterned() {
  HeapSequence fresh;
  fresh.open_ = std::move(open_);
  fresh.follows_loss_ = follows_loss_;
  *this = std::move(fresh);
}

void HeapSequence::NoteLoss() {
  if (open_) open_->is_whole = false;
  follows_loss_ = true;
}

std::optional<NativeSnapshot> HeapSequence::Read(const Message& packet, TimeNs time) {
  constexpr uint32_t kStackSample = 135;
  enum Field : uint32_t {
    kTask = 1,
    kPid = 2,
    kTid = 3,
    kStack = 6,
    kAllocator = 10,
    kWeight = 11
  };
  if (!packet.Has(kStackSample)) return std::nullopt;
  const Message sample = packet.Part(kStackSample);
  const Message task = sample.Part(kTask);

  std::optional<NativeSnapshot> ended;
  if (open_ && open_->time != time) ended = TakeOpen();
  if (!open_) open_ = {time, static_cast<int32_t>(task.Number(kPid))};
  const auto allocator = allocators_.find(sample.Number(kAllocator));
  const auto stack = stacks_.find(sample.Number(kStack));
  if (std::exchange(follows_loss_, false) || allocator == allocators_.end()) {
    open_->is_whole = false;
  } else {
    open_->samples.push_back({static_cast<int32_t>(task.Number(kTid)), allocator->second,
                              stack == stacks_.end() ? nullptr : stack->second,
                              sample.Number(kWeight)});
  }
  return ended;
}

}  // namespace tracelode::perfetto
