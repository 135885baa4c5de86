#pragma once

#include <array>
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

  void operator|=(const UnnamedFrames& other) {
    in_user_space |= other.in_user_space;
    in_kernel |= other.in_kernel;
  }
};

// The addresses of one stack, and after Resolve() what they were.
struct AddressJob {
  ProcessIndex process;
  TimeNs time = 0;
  std::span<const uint64_t> addresses;  // Innermost first.

  std::span<FrameIndex> frames;  // Outermost first; valid until the next Resolve().
  TimeRange valid;               // The times at which the addresses give these frames.
  UnnamedFrames unnamed;
};

// Turns addresses into the trace's frames. A large batch is spread over all CPUs, with the same
// result as on one.
class AddressResolver {
 public:
  // `code` must be sealed. Addresses from `kernel_start` up are the kernel's.
  AddressResolver(Trace& trace, const BatchCodeResolver& code, uint64_t kernel_start)
      : trace_(trace), code_(code), kernel_start_(kernel_start) {}

  void Resolve(std::span<AddressJob> jobs);

 private:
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

  struct NewFrame {
    Frame frame;
    NativeKey key;
    FrameIndex* destination;
  };

  struct Origin {
    AddressJob* job;
    FrameIndex* frame;
  };

  // Gathers addresses of one process, from any jobs, until there are enough to search for
  // together. Each worker's is on cache lines that no other thread writes.
  struct alignas(128) Worker {
    std::array<CodeLocation, CodeIndex::kMostAtOnce> locations;
    std::array<Origin, CodeIndex::kMostAtOnce> origins;
    size_t count = 0;
    std::vector<NewFrame> new_frames;
  };

  void LookUp(std::span<AddressJob* const> jobs, Worker& worker) const;
  void LookUpGathered(Worker& worker) const;

  Trace& trace_;
  const BatchCodeResolver& code_;
  uint64_t kernel_start_;
  // Saves the second cache miss that the frame table itself would cost.
  ProbingMap<NativeKey, FrameIndex> native_frames_;
  std::vector<FrameIndex> frames_;
  std::vector<AddressJob*> order_;
  std::vector<Worker> workers_;
};

}  // namespace tracelode
