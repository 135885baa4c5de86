#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "probe/connection.h"

// Decides which allocations and frees to report, and writes them to the ring.
namespace tracelode::probe {

// The two tests that are all that most calls cost.
inline bool SkipsAllocation(size_t size) {
  if (size >= thread_state.budget) return false;
  thread_state.budget -= size;
  return true;
}

inline bool SkipsFree(const void* block) {
  return skips_frees.load(std::memory_order_relaxed) &&
         !process_state.sampled.MayHold(reinterpret_cast<uint64_t>(block));
}

// No allocator grants SIZE_MAX bytes.
inline size_t ProductOf(size_t count, size_t size) {
  size_t product = 0;
  return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

// One call of the allocator. Whatever the thread allocates meanwhile is not reported, so the probe
// never enters itself.
class HeapCall {
 public:
  HeapCall() : is_outermost_(!thread_state.is_busy) {
    thread_state.is_busy = true;
    is_recording_ = is_outermost_ && (IsConnected() || PrepareThread()) && settings.records_heap;
  }
  HeapCall(const HeapCall&) = delete;
  HeapCall& operator=(const HeapCall&) = delete;
  ~HeapCall() { thread_state.is_busy = !is_outermost_; }

  bool is_recording() const { return is_recording_; }

  // Another thread may get the address as soon as the allocator has it back, so a free takes its
  // place in the ring before, though only the allocator's answer tells whether it happened.
  void BeginFree(const void* block);
  void EndFree(bool has_happened);

  void Allocated(const void* block, size_t size, const CallSite& caller) const;

 private:
  bool is_outermost_;
  bool is_recording_;
  uint64_t freed_ = 0;
  uint64_t free_time_ = 0;
  uint64_t free_position_ = RingWriter::kNoRoom;
};

}  // namespace tracelode::probe
