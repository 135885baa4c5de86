#include "probe/heap_events.h"

namespace tracelode::probe {

void HeapCall::BeginFree(const void* block) {
  freed_ = reinterpret_cast<uint64_t>(block);
  if (!is_recording_ || block == nullptr) return;
  if (settings.interval > 0 && !process_state.sampled.Remove(freed_)) return;
  ++thread_state.heap_events;
  free_position_ = process_state.ring.Reserve(1);
  free_time_ = thread_state.clock.Now();
}

void HeapCall::EndFree(bool has_happened) {
  if (free_position_ == RingWriter::kNoRoom) return;
  if (!has_happened && settings.interval > 0) process_state.sampled.Add(freed_);
  process_state.ring.Fill(free_position_, has_happened ? SlotKind::kFree : SlotKind::kNothing,
                          thread_state.tid, {free_time_, freed_});
  free_position_ = RingWriter::kNoRoom;
}

void HeapCall::Allocated(const void* block, size_t size, const CallSite& caller) const {
  // A thread's first budget is drawn only during its first call.
  if (!is_recording_ || SkipsAllocation(size)) return;
  DrawBudget();
  if (block == nullptr) return;
  ++thread_state.heap_events;

  const std::optional<uint64_t> stack = SendOwnStack(caller);
  if (!stack) return;
  const auto address = reinterpret_cast<uint64_t>(block);
  if (settings.interval > 0) process_state.sampled.Add(address);
  WriteSlot(SlotKind::kAllocation, address, size, *stack);
}

}  // namespace tracelode::probe
