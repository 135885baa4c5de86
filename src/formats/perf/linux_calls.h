#pragma once

#include <array>
#include <cstdint>

#include "trace/trackers/vm_tracker.h"

// What Linux's calls do to an address space.
namespace tracelode::perf {

// The numbers of x86-64.
enum CallNumber : uint32_t {
  kMmapCall = 9,
  kMprotectCall = 10,
  kMunmapCall = 11,
  kBrkCall = 12,
  kMremapCall = 25,
  kMadviseCall = 28,
  kPkeyMprotectCall = 329,
};

struct NamedCall {
  CallNumber number;
  std::string_view name;
};

constexpr auto kVmCalls = std::to_array<NamedCall>({{kMmapCall, "mmap"},
                                                    {kMprotectCall, "mprotect"},
                                                    {kMunmapCall, "munmap"},
                                                    {kBrkCall, "brk"},
                                                    {kMremapCall, "mremap"},
                                                    {kMadviseCall, "madvise"},
                                                    {kPkeyMprotectCall, "pkey_mprotect"}});

struct LinuxCall {
  uint32_t number = 0;
  // For brk, the second may be the break before the call.
  std::array<uint64_t, 4> arguments{};
  int64_t result = 0;  // Minus the cause if it failed.
};

// Another thread can be given the addresses that a call frees before that call has returned. So
// each call has two halves, for the moments of its entry and of its return.
class LinuxCalls {
 public:
  LinuxCalls(const Trace& trace, VmTracker& tracker) : trace_(trace), tracker_(tracker) {}

  void ApplyFrees(TimeNs time, const VmOwner& owner, const LinuxCall& call);
  void ApplyRest(TimeNs time, const VmOwner& owner, const LinuxCall& call);
  void Fork(TimeNs time, ProcessIndex parent, ThreadIndex child);

  // All that a finished call, which has not been applied yet, may have changed.
  std::array<AddressRange, 2> RangesOf(ProcessIndex process, const LinuxCall& call) const;

 private:
  void Remap(TimeNs time, const VmOwner& owner, const LinuxCall& call);
  void MoveBreak(TimeNs time, const VmOwner& owner, const LinuxCall& call);

  const Trace& trace_;
  VmTracker& tracker_;
  Table<ProcessIndex, uint64_t> breaks_;
  Table<ThreadIndex, uint8_t> remaps_accessible_;  // Between the halves of an mremap.
};

}  // namespace tracelode::perf
