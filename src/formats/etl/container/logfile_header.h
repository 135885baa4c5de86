#pragma once

#include <cstdint>
#include <optional>

#include "base/io/byte_source.h"
#include "trace/model/trace.h"

namespace tracelode::etl {

enum class ClockType : uint32_t { kPerformanceCounter = 1, kSystemTime = 2, kCpuCycles = 3 };

// The first record of a file, which describes the session. FILETIMEs count 100 ns from 1601.
struct LogfileHeader {
  int64_t ticks = 0;  // The record's own timestamp, taken at `start_filetime`.
  uint32_t buffer_size = 0;
  uint8_t os_major = 0;
  uint8_t os_minor = 0;
  uint32_t os_build = 0;
  uint32_t cpu_count = 0;
  uint64_t end_filetime = 0;
  uint32_t maximum_size_mb = 0;
  uint32_t mode = 0;
  uint32_t buffers_written = 0;
  uint32_t events_lost = 0;
  uint32_t cpu_mhz = 0;
  uint64_t boot_filetime = 0;
  uint64_t counter_frequency = 0;
  uint64_t start_filetime = 0;
  ClockType clock_type = ClockType::kPerformanceCounter;
  uint32_t buffers_lost = 0;
  // `ticks` comes from later buffers, because the record is destroyed or its own is absurd.
  bool is_guessed = false;

  bool IsCircular() const { return (mode & kCircularMode) != 0; }
  bool IsCompressed() const { return (mode & kCompressedMode) != 0; }

  static constexpr uint32_t kCircularMode = 0x2;
  static constexpr uint32_t kCompressedMode = 0x04000000;
};

// Whether `head`, the start of a file, has the beginning of a logfile header where one belongs.
bool StartsWithLogfileHeader(Bytes head);

// Nothing if the file neither starts with a whole header nor goes on like a trace without one.
std::optional<LogfileHeader> ReadLogfileHeader(const SharedSource& file);

WallTime FiletimeToWallTime(uint64_t filetime);

}  // namespace tracelode::etl
