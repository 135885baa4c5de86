#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/containers/probing_map.h"
#include "trace/code/batch_code_resolver.h"
#include "trace/model/trace.h"

namespace tracelode {

struct UnnamedFrames {
  bool in_user_space = false;
  bool in_kernel = false;

  bool any() const { return in_user_space || in_kernel; }
  void operator|=(const UnnamedFrames& other) {
    in_user_space |= other.in_user_space;
    in_kernel |= other.in_kernel;
  }
};

// The addresses of one stack, and after LookUp() what they were.
struct AddressJob {
  ProcessIndex process;
  TimeNs time = 0;
  std::span<const uint64_t> addresses;  // Innermost first.

  // Outermost first. Those that the trace does not have yet are none until AddNewFrames().
  std::span<FrameIndex> frames;
  TimeRange valid;  // The times at which the addresses give these frames.
  UnnamedFrames unnamed;
};

// Turns addresses into the trace's frames. It remembers each return address for as long as its code
// stays loaded, because a program has far fewer call sites than its stacks have frames.
class AddressResolver {
 public:
  // The memory for some jobs' results. It is valid until the next LookUp() with it.
  class Results {
    friend AddressResolver;

    // An address that was not remembered for its time.
    struct Miss {
      AddressJob* job = nullptr;
      FrameIndex* frame = nullptr;
      CodeLocation location;
      bool is_return_address = false;  // As asked, which the location may correct.
    };

    std::vector<FrameIndex> frames_;
    std::vector<Miss> misses_;
  };

  // `code` must be sealed. Addresses from `kernel_start` up are the kernel's.
  AddressResolver(Trace& trace, const BatchCodeResolver& code, uint64_t kernel_start,
                  size_t expected_stacks);

  // Safe from several threads, each with its own results, while none adds frames.
  void LookUp(std::span<AddressJob> jobs, Results& results) const;
  void AddNewFrames(const Results& results);

 private:
  // Packed, so that a map's slot is half a cache line.
  struct [[gnu::packed, gnu::aligned(4)]] ReturnAddress {
    uint64_t address = 0;
    uint32_t process = UINT32_MAX;

    uint64_t Key() const {
      return address ^ uint64_t { process } << 40;
    }
    bool operator==(const ReturnAddress& other) const {
      return address == other.address && process == other.process;
    }
  };

  struct [[gnu::packed, gnu::aligned(4)]] KnownCall {
    uint32_t frame = 0;
    TimeNs begin = 0;
    TimeNs end = 0;
  };

  // A native frame in 64 bits, with the top one set. 0 for a frame that does not fit.
  struct [[gnu::packed, gnu::aligned(4)]] NativeKey {
    uint64_t bits = 0;

    static NativeKey Of(const CodeLocation& location);
    uint64_t Key() const {
      return bits;
    }
    bool operator==(const NativeKey& other) const {
      return bits == other.bits;
    }
  };

  void Recall(AddressJob& job, Results& results) const;
  void Locate(std::span<Results::Miss* const> misses) const;

  Trace& trace_;
  const BatchCodeResolver& code_;
  uint64_t kernel_start_;
  ProbingMap<ReturnAddress, KnownCall> call_sites_;
  // Saves the second cache miss that the frame table itself would cost.
  ProbingMap<NativeKey, FrameIndex> native_frames_;
};

}  // namespace tracelode
