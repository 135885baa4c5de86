#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "base/containers/hash.h"
#include "trace/model/trace.h"

namespace tracelode {

constexpr ProblemKind kUnpairedMarkers = {
    "unpaired_markers", "Intervals that lack their begin or their end",
    "They are extended to the start or end of the trace, and --during includes that time."};

struct MarkerEvent {
  ThreadIndex thread;
  StringIndex provider;
  StringIndex name;
  StackIndex stack;
  std::vector<MarkerField> fields;
  SliceCategory category = SliceCategory::kNone;
};

// Which begin an end belongs to: the latest open one with an equal pairing.
struct MarkerPairing {
  ProcessIndex process;
  ThreadIndex thread;  // None if the two may be on different threads.
  StringIndex provider;
  uint64_t track = 0;
  StringIndex name;  // None if an end closes whatever is innermost on its track.

  auto Key() const { return std::tie(process, thread, provider, track, name); }
  bool operator==(const MarkerPairing&) const = default;
};

// What becomes of a begin or an end that has no partner.
enum class IfUnpaired {
  kExtend,   // Its interval reaches to the edge of the trace or of the process's life.
  kInstant,  // For providers that do not promise pairs.
};

// Fills the marker table, and joins begins and ends into intervals.
class MarkerTracker {
 public:
  explicit MarkerTracker(Trace& trace) : trace_(trace) {}

  void AddInstant(TimeNs time, const MarkerEvent& event);
  void AddInterval(TimeRange time, const MarkerEvent& event);
  // For sources that do not tell the two apart: it is an instant if it takes no time.
  void Add(TimeRange time, const MarkerEvent& event);

  void Begin(TimeNs time, MarkerEvent event, const MarkerPairing& pairing, IfUnpaired unpaired);
  bool IsOpen(const MarkerPairing& pairing) const { return open_.contains(pairing); }
  // The interval has the begin's thread, name and stack, and the fields of both.
  void End(TimeNs time, const MarkerEvent& event, const MarkerPairing& pairing,
           IfUnpaired unpaired);

  // The recording's duration must be known by now.
  void CloseOpenMarkers();
  // The same, and then it sorts the table.
  void Finish();

  uint64_t extended_count() const { return extended_count_; }

 private:
  struct OpenMarker {
    TimeNs time = 0;
    MarkerEvent event;
    IfUnpaired unpaired = IfUnpaired::kExtend;
  };

  void Add(TimeRange time, bool is_interval, const MarkerEvent& event);
  TimeRange TracedLifetimeOfProcess(ThreadIndex thread) const;

  Trace& trace_;
  HashMap<MarkerPairing, std::vector<OpenMarker>> open_;
  uint64_t extended_count_ = 0;
};

}  // namespace tracelode
