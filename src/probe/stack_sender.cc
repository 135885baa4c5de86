#include "probe/stack_sender.h"

namespace tracelode::probe {
namespace {

// Fills all its slots, whatever the second walk finds.
class FrameSlots final : public FrameSink {
 public:
  FrameSlots(RingWriter& ring, uint64_t position, uint64_t count)
      : ring_(ring), position_(position), end_(position + count) {}

  void Add(uint64_t address) override {
    words_[filled_++] = address;
    if (filled_ < words_.size()) return;
    filled_ = 0;
    if (position_ < end_) ring_.Fill(position_++, SlotKind::kMore, 0, words_);
  }

  void Finish() {
    while (position_ < end_) Add(0);
  }

 private:
  RingWriter& ring_;
  uint64_t position_;
  uint64_t end_;
  std::array<uint64_t, kFramesPerSlot> words_{};
  size_t filled_ = 0;
};

}  // namespace

[[gnu::noinline]] bool StackSender::SendFrames(const CallSite& caller, const WalkResult& stack,
                                               OwnStack& own, RingWriter& ring) {
  const uint64_t slot_count = (stack.depth + kFramesPerSlot - 1) / kFramesPerSlot;
  const uint64_t position = ring.Reserve(1 + slot_count);
  if (position == RingWriter::kNoRoom) return false;
  FrameSlots slots(ring, position + 1, slot_count);
  own.Walk(caller, &slots);
  slots.Finish();
  // Last, so that the recorder finds all of the stack or nothing.
  ring.Fill(position, SlotKind::kStack, 0,
            {MonotonicTime(), stack.key, stack.depth, stack.is_whole});
  return true;
}

}  // namespace tracelode::probe
