#pragma once

#include <sys/un.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "probe/own_stack.h"
#include "probe/ring_writer.h"
#include "probe/sampling.h"
#include "probe/stack_sender.h"
#include "probe/system.h"

// The probe's state, and its connection to the recorder in each process and thread.
namespace tracelode::probe {

// A child inherits these. They are copied, since programs change their environment.
struct Settings {
  bool is_read = false;
  bool records_heap = false;
  bool records_vm = false;
  bool expects_sandbox = false;
  uint32_t allocator = 0;  // As in RingHeader.
  uint64_t interval = 0;
  std::array<char, sizeof(sockaddr_un::sun_path)> socket_path{};
  uint64_t ring_number = 0;        // Counts the forks that led to this process.
  RingHeader* ancestor = nullptr;  // That of the latest process that had a ring.
};

struct ThreadState {
  uint64_t budget = 0;  // A smaller block is not sampled, and comes off it.
  bool is_busy = false;
  uint32_t tid = 0;
  uint32_t heap_events = 0;  // Counts those that it has reported.
  uint64_t total_read_at = 0;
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
  StackSender stacks;
};

extern constinit Settings settings;
extern constinit thread_local ThreadState thread_state;
extern constinit ProcessState process_state;
// Whether the free of a block that was not sampled is of no interest. Not until the settings are
// known.
extern constinit std::atomic<bool> skips_frees;

inline bool IsConnected() {
  return process_state.phase.load(std::memory_order_acquire) == ProcessState::Phase::kRecording &&
         thread_state.ring_number == settings.ring_number && !process_state.ring.is_closed();
}

// For a process that has only just begun, and so is in no sandbox yet.
void ConnectNow();

// Firefox makes its children with clone(), which runs no handler. Each calls the allocator before
// it enters its sandbox.
inline void ConnectIfCloned() {
  if (process_state.phase.load(std::memory_order_relaxed) == ProcessState::Phase::kNew &&
      (settings.allocator & kIsMozillas) != 0) [[unlikely]] {
    ConnectNow();
  }
}

// Connects the process and the thread if need be. The thread must be marked as busy.
bool PrepareThread();

// An allocator's calls are reported too, though the thread is busy then.
bool IsReadyForVmCall();

void DrawBudget();

// Returns the key of the caller's stack, once the recorder has its frames.
std::optional<uint64_t> SendOwnStack(const CallSite& caller);

// The time comes first.
void WriteSlot(SlotKind kind, uint64_t second, uint64_t third, uint64_t fourth);

}  // namespace tracelode::probe
