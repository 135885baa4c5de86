#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/io/byte_reader.h"
#include "trace/model/trace.h"

// The records of perf_event_open(2), as its ring buffers and perf.data files hold them. The
// constants are spelled out so that this builds without Linux's headers.
namespace tracelode::perf {

enum RecordType : uint32_t {
  kMmap = 1,
  kLost = 2,
  kComm = 3,
  kExit = 4,
  kThrottle = 5,
  kFork = 7,
  kSample = 9,
  kMmap2 = 10,
  kSwitch = 14,
  kSwitchCpuWide = 15,
  kDeferredChain = 22,
  kFirstToolRecord = 64,
  kTracingData = 66,
  kEndOfRound = 68,
  kAuxiliaryTrace = 71,
  kCounterTotals = 76,
  kCompressed = 81,
  kCompressedAndAligned = 83,
};

struct RecordHeader {
  uint32_t type = 0;
  uint16_t misc = 0;
  uint16_t size = 0;

  bool is_in_kernel() const { return (misc & 7) == 1; }
  // What this bit means depends on the type.
  bool is_exec() const { return (misc & 1 << 13) != 0; }
  bool is_switch_out() const { return is_exec(); }
  bool maps_data() const { return is_exec(); }
  bool is_preemption() const { return (misc & 1 << 14) != 0; }
  bool has_build_id() const { return is_preemption(); }
};

// Who and when. The time is a timestamp of the event's clock; 0 if there is none.
struct RecordOrigin {
  OsId pid = kUnknownOsId;
  OsId tid = kUnknownOsId;
  uint64_t time = 0;
  uint64_t event_id = 0;
  uint32_t cpu = 0;
};

struct SampleRecord {
  uint64_t address = 0;
  bool is_in_kernel = false;
  uint64_t period = 0;
  Bytes counters;  // Those of its group, if it reads them.
  Bytes chain;     // Addresses and context marks.
  Bytes raw;       // A tracepoint's fields.
  Bytes calls;     // With --call-graph lbr: from, to and flags of each open call, innermost first.
  bool is_32_bit = false;
  Bytes registers;  // Those of the layout's mask.
  Bytes stack;

  // The idle task and the kernel's own threads have none.
  bool HasUserContext() const;
};

// The marks in a chain that begin its parts.
constexpr auto kFirstChainMark = static_cast<uint64_t>(-4095);
constexpr auto kKernelChainMark = static_cast<uint64_t>(-128);
constexpr auto kUserChainMark = static_cast<uint64_t>(-512);
constexpr auto kDeferredChainMark = static_cast<uint64_t>(-640);  // A cookie follows.

struct MappingRecord {
  OsId pid = kUnknownOsId;
  AddressRange addresses;
  uint64_t file_offset = 0;
  uint64_t inode = 0;
  std::string build_id;
  std::string path;
  uint32_t inode_generation = 0;  // 0 is unknown.
  // A time of day, in nanoseconds since 1970, by which the file had been mapped.
  std::optional<int64_t> mapped_by;

  bool is_memory_file() const { return path.starts_with("/memfd:"); }
  // Whether it is memory that a program filled itself.
  bool is_anonymous() const;
};

// Of a fork, an exit or a new name.
struct TaskRecord {
  OsId pid = kUnknownOsId;
  OsId tid = kUnknownOsId;
  OsId parent_pid = kUnknownOsId;
  OsId parent_tid = kUnknownOsId;
  std::string name;
};

// What an event's samples stand for.
enum class EventRole {
  kTime,
  // A timer on each CPU, whatever runs there. It sees threads that end before their own first tick.
  kCpuTimer,
  kSwitchStack,
  // The tracepoints of system calls. The recorder has a third event for their stacks, so that a
  // full buffer costs those and not the calls.
  kCallEntry,
  kCallReturn,
  kCallStack,
  // The recorder's two events for PageFaults.
  kFault,
  kFaultStack,
  kOther,
};

constexpr bool IsOfCalls(EventRole role) {
  return role >= EventRole::kCallEntry && role <= EventRole::kCallStack;
}

// What a perf_event_attr says about its event and the form of its records.
class EventLayout {
 public:
  explicit EventLayout(Bytes attributes);

  EventRole role() const { return role_; }
  void set_role(EventRole role) { role_ = role; }
  // The type of stack event that each sample gives, whatever its role. Empty for none.
  const std::string& counted_as() const { return counted_as_; }
  void set_counted_as(std::string name) { counted_as_ = std::move(name); }
  Unit unit() const { return is_clock_ ? Unit::kNanoseconds : Unit::kEvents; }
  // How much of that unit a sample stands for.
  int64_t CountOf(const SampleRecord& sample) const;
  // Whether the two count the same on different kinds of core.
  bool IsPartnerOf(const EventLayout& other) const {
    return !is_clock_ && !other.is_clock_ && core_kind_ != other.core_kind_;
  }
  bool uses_monotonic_clock() const { return uses_monotonic_clock_; }
  // Of another kind of processor, whose registers mean nothing here.
  bool is_foreign() const { return is_foreign_; }
  void set_is_foreign(bool is_foreign) { is_foreign_ = is_foreign; }
  uint64_t register_mask() const { return register_mask_; }
  // The depth at which the kernel cuts a chain.
  size_t longest_chain() const { return longest_chain_; }
  // The CPU time that a sample stands for; 0 if unknown. It is in cycles if VariesItsCycles().
  TimeNs PeriodOf(const SampleRecord& sample) const;
  // The kernel then adjusts each sample's period, so as to approach NominalPeriod().
  bool VariesItsCycles() const;
  TimeNs NominalPeriod() const;

  // With perf's modifier S, a group's first event samples, and the others only have their totals so
  // far read. Calls `visit` with the id and total of each of those.
  void ForEachGroupMember(const SampleRecord& sample,
                          const std::function<void(uint64_t id, uint64_t total)>& visit) const;
  // Each thread then has totals of its own.
  bool is_inherited() const { return is_inherited_; }
  bool defers_chains() const { return defers_chains_; }
  // As with perf record -b. They are not read.
  bool has_plain_branches() const;

  RecordOrigin OriginOf(Bytes record) const;
  std::optional<SampleRecord> ParseSample(Bytes record) const;

 private:
  bool Has(uint64_t field) const { return (fields_ & field) != 0; }
  // Reads as far as the period.
  RecordOrigin ReadSampleStart(ByteReader& reader, uint64_t& address) const;
  void SkipCounterValues(ByteReader& reader) const;

  EventRole role_ = EventRole::kOther;
  std::string counted_as_;
  bool is_clock_ = false;  // It counts nanoseconds, not cycles.
  uint32_t core_kind_ = 0;
  bool is_foreign_ = false;
  bool is_inherited_ = false;
  bool defers_chains_ = false;
  bool has_frequency_ = false;
  bool has_origin_everywhere_ = false;
  bool uses_monotonic_clock_ = false;
  uint64_t period_or_frequency_;
  uint64_t fields_;
  uint64_t read_format_;
  uint64_t branch_fields_;
  uint64_t register_mask_;
  size_t longest_chain_;
};

std::optional<MappingRecord> ParseMapping(Bytes record);
std::optional<TaskRecord> ParseTask(Bytes record);

inline uint64_t LostCountOf(Bytes record) {
  return LoadOrZero<uint64_t>(record, sizeof(RecordHeader) + sizeof(uint64_t));
}

}  // namespace tracelode::perf
