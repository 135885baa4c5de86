#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/containers/arena.h"
#include "base/io/byte_source.h"
#include "formats/etl/container/clock.h"
#include "formats/etl/container/logfile_header.h"
#include "formats/etl/records/memory_payloads.h"
#include "formats/etl/records/operations.h"
#include "formats/etl/records/payloads.h"
#include "formats/etl/records/reported_events.h"
#include "trace/trackers/raw_stack_pool.h"

// What the parallel first stage makes of the files, for the second stage to put in order.
namespace tracelode::etl {

struct EtlFile {
  std::string name;
  SharedSource source;
  LogfileHeader header;
  Clock clock;
};

// A sample, context switch, wake-up, memory event or operation: the events that come in millions
// and have stacks.
struct CpuEvent {
  enum class Kind : uint8_t {
    kReady,
    kSample,
    kSwitch,
    kCompactSwitch,
    kHeap,
    kVm,
    kReportedHeap,
    kOperation
  };

  TimeNs time = 0;
  // A sample's address, the tid that leaves in a switch, the tid that becomes ready, or the
  // place of its payload in memory.
  uint64_t subject = 0;
  // The thread that runs once the event has happened. The stacks are its own.
  uint32_t tid = kNoId;
  uint32_t pid = kNoId;
  RawStackIndex kernel_stack;
  RawStackIndex user_stack;
  uint16_t cpu = 0;
  uint16_t file = 0;
  Kind kind = Kind::kSample;
  ThreadState old_state = ThreadState::kWaiting;
  uint8_t wait_reason = 0;
  bool in_interrupt : 1 = false;
  bool lost_user_stack : 1 = false;

  const HeapPayload& heap_payload() const { return *reinterpret_cast<const HeapPayload*>(subject); }
  const VmPayload& vm_payload() const { return *reinterpret_cast<const VmPayload*>(subject); }
  const ReportedHeapPayload& reported_payload() const {
    return *reinterpret_cast<const ReportedHeapPayload*>(subject);
  }
  const Operation& operation() const { return *reinterpret_cast<const Operation*>(subject); }
  // A thread is readied before it runs, even if the clock cannot tell the two apart.
  int64_t SortKey() const { return time * 2 + (kind == Kind::kReady ? 0 : 1); }
};
static_assert(sizeof(CpuEvent) == 40, "most of the reader's memory is these");

// Orders records that have one timestamp as their file does.
struct FilePosition {
  TimeNs time = 0;
  uint32_t buffer = 0;
  uint32_t record = 0;

  auto Key() const { return std::tie(time, buffer, record); }
};

// The kernel or user part of a stack that was not found right after its event.
struct StackPart {
  TimeNs owner_time = 0;
  TimeNs logged_time = 0;  // A user part is walked only when its thread leaves the kernel.
  uint32_t tid = 0;
  uint32_t pid = 0;
  RawStackIndex stack;  // None if its key is not defined.
  uint16_t cpu = 0;
  bool is_kernel = false;
  bool is_keyed = false;

  int64_t SortKey() const { return owner_time; }
};

// A stack cache key, where it is used or where it is defined.
struct KeyUse {
  uint64_t key = 0;
  FilePosition position;
  uint32_t part = 0;  // Among the buffer's parts.
};

struct KeyDefinition {
  uint64_t key = 0;
  FilePosition position;
  RawStackIndex stack;
};

// Which importer a kept record is for.
enum class Topic : uint8_t {
  kProcess,
  kThread,
  kImage,
  kImageIdentity,
  kMappedView,
  kVolume,
  kMachine,
  kSampleInterval,
  kProcessSizes,
  kReportedCounter,
  kScriptSource,
  kJitCode,
  kFileName,
  kClrGc,
  kDesktop,
  kMarker,
};
constexpr size_t kTopicCount = static_cast<size_t>(Topic::kMarker) + 1;

// A rarer record, copied whole. It is parsed once the records are in order.
struct KeptRecord {
  TimeNs time = 0;
  Bytes bytes;
  RawStackIndex stack;  // From an extended item.
  uint16_t file = 0;
  Topic topic = Topic::kProcess;

  Record Parse() const {
    Record record;
    ParseRecord(bytes, record);
    return record;
  }
};

struct DecodedBuffer {
  uint16_t file = 0;
  uint16_t cpu = 0;
  uint32_t number = 0;  // Its place in the files.
  bool has_compact_switches = false;
  TimeNs first_time = 0;
  std::span<CpuEvent> events;  // Sorted.
  std::span<StackPart> parts;
  std::span<KeyUse> key_uses;
  std::span<KeyDefinition> key_definitions;
  std::span<KeptRecord> kept;
  // Owns `events`, which are the bulk of the memory and are freed as they are used up.
  std::shared_ptr<const void> events_owner;
};

// The memory behind the other views of decoded buffers.
struct DecodedStorage {
  Arena<StackPart> parts;
  Arena<KeyUse> key_uses;
  Arena<KeyDefinition> key_definitions;
  Arena<KeptRecord> kept;
  Arena<HeapPayload> heap_payloads;
  Arena<VmPayload> vm_payloads;
  Arena<ReportedHeapPayload> reported_payloads;
  Arena<Operation> operations;
  Arena<uint8_t> bytes;
};

// What was counted in one file.
struct FileTally {
  uint64_t records = 0;
  uint64_t samples = 0;
  uint64_t buffers = 0;
  uint64_t cut_buffers = 0;
  uint64_t damaged_buffers = 0;
  uint64_t buffers_marking_loss = 0;
  uint64_t malformed_records = 0;
  TimeNs last_time = 0;
  bool has_32_bit_kernel = false;

  void Add(const FileTally& other) {
    records += other.records;
    samples += other.samples;
    buffers += other.buffers;
    cut_buffers += other.cut_buffers;
    damaged_buffers += other.damaged_buffers;
    buffers_marking_loss += other.buffers_marking_loss;
    malformed_records += other.malformed_records;
    last_time = std::max(last_time, other.last_time);
    has_32_bit_kernel |= other.has_32_bit_kernel;
  }
};

// The upper half of the address space is the kernel's.
constexpr uint64_t KernelStart(size_t pointer_size) {
  return uint64_t{1} << (8 * pointer_size - 1);
}

}  // namespace tracelode::etl
