#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "formats/etl/container/decoded.h"
#include "trace/trackers/marker_tracker.h"
#include "trace/trackers/process_tracker.h"

namespace tracelode::etl {

// An operation as it is replayed.
struct ReplayedOperation {
  const Record& record;
  const Clock& clock;
  TimeNs time = 0;
  uint16_t cpu = 0;
  ThreadIndex thread;  // None if neither the record nor a stack says.
  StackIndex stack;

  // For a record that is logged at its operation's end, and has the ticks of its start.
  TimeNs BeginAt(int64_t ticks) const { return std::min(clock.ToTime(ticks).value_or(time), time); }
};

// Where the importers of disks, files, the network and the like put what they find.
class SystemEvents {
 public:
  struct Field {
    std::string_view key;
    decltype(MarkerField::value) value;
  };

  struct Owner {
    ThreadIndex thread;
    StackIndex stack;
  };

  // A type of stack event. It joins the trace with its first event.
  struct Metric {
    std::string_view name;
    Unit unit = Unit::kEvents;
    std::string_view subject;
  };

  SystemEvents(ProcessTracker& processes, Trace& trace)
      : processes_(processes), trace_(trace), markers_(trace) {}

  // A field without a text is left out.
  void AddSlice(SliceCategory category, std::string_view name, TimeRange time, Owner owner,
                std::initializer_list<Field> fields = {});
  void AddEvent(const Metric& metric, TimeNs time, Owner owner, uint64_t value,
                StringIndex subject = {});
  // Returns whether the payload that `reader` has read was whole, and counts it if not.
  bool IsWhole(const ByteReader& reader, std::string_view kind);

  // Without a tid, it is a row that stands for whichever thread of the process it was.
  ThreadIndex ThreadAt(TimeNs time, uint32_t pid, uint32_t tid);
  ProcessIndex ProcessAt(TimeNs time, uint32_t pid) {
    return processes_.ProcessAt(time, ToOsId(pid));
  }

  StringIndex Text(std::string_view text) { return trace_.strings.Intern(text); }
  Trace& trace() { return trace_; }
  MarkerTracker& markers() { return markers_; }

 private:
  ProcessTracker& processes_;
  Trace& trace_;
  MarkerTracker markers_;
  HashMap<ProcessIndex, ThreadIndex> unknown_threads_;
  MarkerEvent slice_;  // Only for AddSlice, which it spares an allocation.
};

}  // namespace tracelode::etl
