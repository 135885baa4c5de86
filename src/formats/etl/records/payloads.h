#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/io/byte_reader.h"
#include "formats/etl/records/record.h"

// The payloads of kernel events. A parser returns nothing if its payload is too short, and ignores
// the fields that later versions append.
namespace tracelode::etl {

// ETW's two kinds of zero-terminated text, as UTF-8.
std::string ReadWideText(ByteReader& reader);
std::string ReadNarrowText(ByteReader& reader);

template <typename Payload>
std::optional<Payload> IfComplete(const ByteReader& reader, Payload payload) {
  if (!reader.ok()) return std::nullopt;
  return payload;
}

struct ProcessPayload {
  uint64_t key = 0;
  uint32_t pid = 0;
  uint32_t parent_pid = 0;
  std::string name;
  std::string command_line;
};
std::optional<ProcessPayload> ParseProcess(const Record& record);

struct ThreadPayload {
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::string name;
};
std::optional<ThreadPayload> ParseThread(const Record& record);

struct ImagePayload {
  uint64_t base = 0;
  uint64_t size = 0;
  uint32_t pid = 0;
  uint32_t checksum = 0;
  uint32_t link_time = 0;
  std::string path;
};
std::optional<ImagePayload> ParseImage(const Record& record);

struct SampleIntervalPayload {
  uint32_t source = 0;
  uint32_t interval = 0;  // In events of that source.
  std::string source_name;

  // Otherwise it concerns a hardware counter.
  bool is_timer() const { return source == 0; }
  uint64_t timer_interval_ns() const { return uint64_t{interval} * 100; }
};
std::optional<SampleIntervalPayload> ParseSampleInterval(const Record& record);

// The rest occur millions of times, and are inline for that reason.

struct SamplePayload {
  uint64_t address = 0;
  uint32_t tid = 0;
  bool in_interrupt = false;  // Or in the deferred procedure call that follows one.
};

inline std::optional<SamplePayload> ParseSample(const Record& record) {
  constexpr uint8_t kInDpcOrInterrupt = 0x3;
  ByteReader reader(record.payload);
  SamplePayload sample;
  sample.address = reader.Pointer(record.pointer_size);
  sample.tid = reader.U32();
  reader.Skip(2);  // Count.
  sample.in_interrupt = (reader.U8() & kInDpcOrInterrupt) != 0;
  return IfComplete(reader, sample);
}

// The kernel's KTHREAD_STATE.
enum class ThreadState : uint8_t {
  kReady = 1,
  kRunning = 2,
  kStandby = 3,
  kTerminated = 4,
  kWaiting = 5,
  kDeferredReady = 7,
};

struct ContextSwitchPayload {
  uint32_t new_tid = 0;
  uint32_t old_tid = 0;
  uint8_t wait_reason = 0;
  ThreadState old_state = ThreadState::kWaiting;
};

inline std::optional<ContextSwitchPayload> ParseContextSwitch(const Record& record) {
  ByteReader reader(record.payload);
  ContextSwitchPayload context_switch;
  context_switch.new_tid = reader.U32();
  context_switch.old_tid = reader.U32();
  reader.Skip(4);  // Priorities and C-state.
  context_switch.wait_reason = reader.U8();
  reader.Skip(1);  // Wait mode.
  context_switch.old_state = reader.Read<ThreadState>();
  return IfComplete(reader, context_switch);
}

struct ReadyThreadPayload {
  uint32_t tid = 0;
  bool from_interrupt = false;
};

inline std::optional<ReadyThreadPayload> ParseReadyThread(const Record& record) {
  constexpr uint8_t kFromDpc = 0x1;
  ByteReader reader(record.payload);
  ReadyThreadPayload ready;
  ready.tid = reader.U32();
  reader.Skip(2);  // Priority adjustment.
  ready.from_interrupt = (reader.U8() & kFromDpc) != 0;
  return IfComplete(reader, ready);
}

}  // namespace tracelode::etl
