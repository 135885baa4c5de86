#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/containers/column.h"
#include "base/containers/intern_table.h"
#include "trace/model/code.h"
#include "trace/model/indexes.h"
#include "trace/model/time.h"

// The tables of virtual memory. .tlode files hold the values of the enums here, so a new one goes
// at the end.
namespace tracelode {

constexpr uint64_t kVmPageSize = 4096;
constexpr uint64_t kWindowsGranularity = 0x10000;  // A new region starts at a multiple of this.
constexpr uint16_t kVmNoMemory = 12;               // ENOMEM

// What every system's calls come down to.
enum class VmAction : uint8_t {
  kMap,  // A new region, in place of whatever was there.
  kUnmap,
  kCommit,  // Makes pages accessible. Those that are so already keep their owner.
  kDecommit,
  kDiscard,  // The pages stay accessible, but their content may go.
  kCheck,    // No change: the regions were compared with the system's own list.
};

enum class VmOrigin : uint8_t {
  kCall,
  kUnseen,   // The system listed it, or a later call showed that it was there.
  kImage,    // An image or mapped view on Windows. It takes space, but is in no metric.
  kLeftOut,  // The same for a call by a thread that an export left out.
};

enum class VmSource : uint8_t { kEtw, kTracepoints, kProbe };

// The words that reports and JSON use.
std::string_view NameOf(VmAction action);
std::string_view NameOf(VmOrigin origin);
std::string_view NameOf(VmSource source);
// Linux's name for an error, whichever system this runs on.
std::string NameOfVmError(uint16_t error);

struct VmOwner {
  ThreadIndex thread;
  StackIndex stack;  // Unless it is a call's, its frames are labels.
  VmOrigin origin = VmOrigin::kCall;

  bool is_weighed() const { return origin <= VmOrigin::kUnseen; }
  bool operator==(const VmOwner&) const = default;
};

struct VmEvent {
  TimeNs time = 0;
  AddressRange addresses;  // Of a map that failed, only the size means anything.
  VmOwner owner;
  VmAction action = VmAction::kMap;
  bool is_committed = false;  // For kMap.
  uint16_t error = 0;         // A value of Linux's errno. The event then changed nothing.
};

// A process whose calls were recorded.
struct VmSpace {
  ProcessIndex process;
  VmSource source = VmSource::kEtw;
  uint64_t limit = 0;  // The end of the addresses that it can use. 0 leaves that to the regions.

  auto Key() const { return process; }
  bool operator==(const VmSpace&) const = default;
};

struct VmTables {
  InternTable<VmSpaceIndex, VmSpace> spaces;
  Column<VmEvent> events;  // Those of each process are in time order, and need no other's.
};

}  // namespace tracelode
