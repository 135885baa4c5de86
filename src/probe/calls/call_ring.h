#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

// What the call probe and the recorder agree on. All processes of a recording write to one ring of
// words, so a fork costs nothing. A writer never waits, and any may die at any moment; so an entry
// proves itself by a stamp and a checksum, and the reader passes over whatever fails them.
namespace tracelode::probe {

// Its value is the path of the recorder's descriptor of the ring, under /proc.
constexpr const char* kCallRingVariable = "TRACELODE_CALLS";
constexpr const char* kCallRingName = "tracelode-calls";
constexpr std::string_view kCallRingLink = "/memfd:tracelode-calls (deleted)";
constexpr std::string_view kCallProbeName = "libtracelode_calls.so";

// A call is reported if the time stamp counter passes a multiple of this during it: about every
// 0.2 ms. So each longer call is reported, and shorter ones in proportion to their time.
constexpr uint64_t kCallGridCycles = uint64_t{1} << 19;

// It is followed by a power of two of words.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
struct CallRingHeader {
  std::atomic<uint32_t> is_closed;
  alignas(128) std::atomic<uint64_t> reserved;  // Counts the words of all laps.
};

// An entry is its stamp, its checksum, these words, and its return addresses, innermost first.
struct CallRecord {
  // On the monotonic clock, after the call. The thread is the one that was on `cpu` then, which
  // holds in any PID namespace and takes no system call.
  uint64_t time = 0;
  uint64_t cycles_since_entry = 0;
  uint64_t cycles_since_return = 0;
  uint64_t function_address = 0;
  uint16_t cpu = 0;
  uint16_t function = 0;  // Its place in timed_functions.h.
  uint16_t depth = 0;
  uint8_t is_whole = 0;
  uint8_t passed_grid = 0;  // Otherwise it is reported only because it may have waited.
};

constexpr size_t kCallRecordWords = sizeof(CallRecord) / sizeof(uint64_t);
constexpr size_t kCallRecordOffset = 2;
constexpr size_t kCallFramesOffset = kCallRecordOffset + kCallRecordWords;

constexpr uint64_t CallStampOf(uint64_t position) {
  return ~position;
}

// A checksum starts as the stamp, and takes the return addresses and then the record.
constexpr uint64_t AddToChecksum(uint64_t checksum, uint64_t word) {
  return std::rotl((checksum ^ word) * 0x9E3779B97F4A7C15, 31);
}

}  // namespace tracelode::probe
