#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "probe/own_stack.h"
#include "probe/ring_writer.h"
#include "probe/sampling.h"
#include "probe/system.h"

// Decides which allocations and frees to report, and writes them to the ring.
namespace tracelode::probe {

struct ThreadState {
  uint64_t budget = 0;  // A smaller block is not sampled, and comes off it.
  bool is_busy = false;
  uint32_t tid = 0;
  uint64_t ring_number = 0;  // Of the ring that `tid` and `gaps` were set for.
  SampleGaps gaps;
  CoarseClock clock;
  OwnStack stack;
};

// The kernel zeroes this in a child, however that was forked.
struct alignas(kPageSize) ProcessState {
  enum class Phase : uint8_t { kNew, kConnecting, kRecording, kOff };

  std::atomic<Phase> phase;
  RingWriter ring;
  SampledBlocks sampled;
  std::array<std::atomic<uint64_t>, size_t{1} << 16> sent_stacks;  // Their keys.
};

extern constinit thread_local ThreadState thread_state;
extern constinit ProcessState process_state;
// Whether the free of a block that was not sampled is of no interest. Not until the settings are
// known.
extern constinit std::atomic<bool> skips_frees;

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

// One call of the allocator. Whatever the thread allocates meanwhile is not reported, so the probe
// never enters itself.
class HeapCall {
 public:
  HeapCall() : is_outermost_(!thread_state.is_busy) {
    thread_state.is_busy = true;
    is_recording_ = is_outermost_ && IsReady();
  }
  HeapCall(const HeapCall&) = delete;
  HeapCall& operator=(const HeapCall&) = delete;
  ~HeapCall() { thread_state.is_busy = !is_outermost_; }

  // Another thread may get the address as soon as the allocator has it back, so a free takes its
  // place in the ring before, though only the allocator's answer tells whether it happened.
  void BeginFree(const void* block);
  void EndFree(bool has_happened);

  void Allocated(const void* block, size_t size, const CallSite& caller) const;

 private:
  static bool IsReady();

  bool is_outermost_;
  bool is_recording_;
  uint64_t freed_ = 0;
  uint64_t free_time_ = 0;
  uint64_t free_position_ = RingWriter::kNoRoom;
};

}  // namespace tracelode::probe
