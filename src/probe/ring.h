#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

// What the probe and the recorder agree on. Each process makes a ring in memory that it shares with
// the recorder, so what it has written outlives it. The instrumentation library uses it too,
// and so fixes its layout: see channel.h.
namespace tracelode::probe {

// Letters, the mean of the bytes between samples (0 for all blocks), a colon and the socket's path.
constexpr const char* kSettingsVariable = "TRACELODE_PROBE";
constexpr char kHeapLetter = 'h';
constexpr char kVmLetter = 'v';
constexpr char kSandboxLetter = 's';  // Its processes may forbid themselves most system calls.

constexpr uint64_t kRingMagic = 0x31474E4952444C54;
constexpr size_t kMostFrames = 512;

enum class SlotKind : uint8_t {
  kNothing,
  kAllocation,  // Time, address, size, the stack's key.
  kFree,        // Time, address, whether it happened unseen at some time before.
  kCallEntry,   // Time, and the first three arguments of a system call.
  kCallReturn,  // Time, result, the stack's key, the call's number with its fourth argument above.
  kStack,       // Time, key, frame count, whether it is whole. Slots of frames follow.
  kMore,        // The rest of the slot before: return addresses, innermost first, or bytes.
  kMessage,     // Of the instrumentation library.
  kShutdown,    // Time. The program has called exit(), or returned from main().
  kHeapTotal,   // Time, zero, the bytes in use by the allocator's own count.
};

struct Slot {
  // Its position plus one, written last. Until then it holds an older lap's.
  std::atomic<uint32_t> stamp;
  uint32_t tid_and_kind;  // The kind is the low byte.
  std::array<uint64_t, 4> words;
};

constexpr uint32_t StampOf(uint64_t position) {
  return static_cast<uint32_t>(position + 1);
}

constexpr size_t kFramesPerSlot = std::tuple_size_v<decltype(Slot::words)>;

// What is known of the process's malloc.
constexpr uint32_t kComesBeforeProbe = 1;
constexpr uint32_t kHidesOwnCalls = 2;  // Its module has other code, whose calls are not seen.
constexpr uint32_t kIsMozillas = 4;
constexpr uint32_t kReportsTotals = 8;  // In kHeapTotal slots.

// Each side's counter has a cache line of its own.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
struct RingHeader {
  uint64_t magic;
  uint64_t start_time;  // On the monotonic clock, like all times here.
  uint32_t allocator;   // The bits above.
  uint32_t is_forked;
  std::atomic<uint32_t> is_closed;  // The recorder wants no more.
  std::atomic<uint64_t> dropped;
  std::atomic<uint32_t> unconnected_children;
  std::atomic<uint32_t> bypassing_libraries;  // They call malloc without the probe.
  uint32_t parent_pid;

  alignas(128) std::atomic<uint64_t> reserved;
  alignas(128) std::atomic<uint64_t> consumed;
};

// From this many bytes between samples, events are few.
constexpr uint64_t kSparseInterval = uint64_t{16} << 10;

// The header is followed by a power of two of slots.
constexpr size_t SlotCountFor(uint64_t interval) {
  return interval >= kSparseInterval ? size_t{1} << 14 : size_t{1} << 17;
}

constexpr size_t RingSizeOf(size_t slot_count) {
  return sizeof(RingHeader) + slot_count * sizeof(Slot);
}

}  // namespace tracelode::probe
