#pragma once

#include <array>
#include <cstdint>

#include "probe/ring.h"

// Walks the calling thread's stack, without locks, allocations or faults.
namespace tracelode::probe {

// A frame, by the registers that it will have when its call returns.
struct CallSite {
  uint64_t return_address = 0;
  uint64_t stack_pointer = 0;
  uint64_t frame_pointer = 0;
};

// Of the function that this is inlined into.
[[gnu::always_inline]] inline CallSite Caller() {
  const auto* frame = static_cast<const uint64_t*>(__builtin_frame_address(0));
  return {frame[1], reinterpret_cast<uint64_t>(frame + 2), frame[0]};
}

struct WalkResult {
  uint64_t key = 0;  // Equal for equal stacks, as long as no library is unloaded.
  uint64_t depth = 0;
  bool is_whole = false;
};

// Takes return addresses, innermost first, without the probe's own.
class FrameSink {
 public:
  virtual void Add(uint64_t address) = 0;

 protected:
  ~FrameSink() = default;
};

// One for each thread. It keeps no frames, since thread-local data comes out of every thread's
// stack. The few stacks that are new are walked a second time, with a sink.
struct OwnStack {
  // The memory that the last whole walk went through, which is therefore this thread's stack.
  uint64_t known_begin = 0;
  uint64_t known_end = 0;
  bool skips_own_module = true;  // Not where this code is linked into its caller.
  // The last unwind rule at each place of the stack, which only serves to predict the next.
  std::array<uint32_t, 32> latest_rules{};

  WalkResult Walk(const CallSite& start, FrameSink* sink = nullptr);
  // Signal handlers call functions such as write and mprotect, on stacks that may be too small.
  bool HasRoomToWalk(const CallSite& start) const;
};

// Other code may come to the addresses of a library that has been unloaded.
void ForgetLoadedCode();

}  // namespace tracelode::probe
