#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "probe/own_stack.h"
#include "probe/ring_writer.h"
#include "probe/system.h"

namespace tracelode::probe {

// Writes the frames of each stack to a ring once. All zeros is one that has sent nothing.
class StackSender {
 public:
  // Returns the key of the caller's stack, once the ring has its frames.
  std::optional<uint64_t> Send(const CallSite& caller, OwnStack& own, RingWriter& ring) {
    const WalkResult stack = own.Walk(caller);
    std::atomic<uint64_t>& sent = keys_[stack.key % keys_.size()];
    if (sent.load(std::memory_order_acquire) != stack.key) {
      if (!SendFrames(caller, stack, own, ring)) return std::nullopt;
      sent.store(stack.key, std::memory_order_release);
    }
    return stack.key;
  }

 private:
  static bool SendFrames(const CallSite& caller, const WalkResult& stack, OwnStack& own,
                         RingWriter& ring);

  std::array<std::atomic<uint64_t>, size_t{1} << 16> keys_;
};

}  // namespace tracelode::probe
