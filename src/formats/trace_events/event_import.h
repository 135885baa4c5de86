#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/common/snapshot_import.h"
#include "formats/trace_events/event_args.h"
#include "formats/trace_events/exported_calls.h"
#include "formats/trace_events/traced_profiles.h"

// Chrome's trace events, from JSON or from Perfetto's packets.
namespace tracelode::trace_events {

struct TraceEvent {
  char phase = 0;  // As in the Trace Event Format.
  std::string_view name;
  std::string_view categories;
  OsId pid = kUnknownOsId;
  OsId tid = kUnknownOsId;
  uint64_t timestamp = 0;  // In nanoseconds.
  std::optional<TimeNs> duration;
  uint64_t id = 0;     // Of a CPU profile.
  uint64_t track = 0;  // An asynchronous end has that of its begin.
};

// Makes markers, counters and samples of events, which may come in any order.
class EventImport {
 public:
  explicit EventImport(SnapshotImport& import)
      : import_(import), trace_(import.trace()), profiles_(import) {}

  void Add(const TraceEvent& event, EventArgs& args);
  void Finish(std::string_view file_name);

  // Whether any event was more than a name, or of a kind that is not read.
  bool has_events() const { return latest_.has_value(); }

 private:
  static constexpr uint32_t kNoRow = UINT32_MAX;

  // A begin, with its marker's row, or an end.
  struct Edge {
    TimeNs time = 0;
    ThreadIndex thread;  // None if it is asynchronous.
    uint32_t row = kNoRow;
    uint64_t track = 0;
  };

  void AddMetadata(const TraceEvent& event, const EventArgs& args);
  void AddSlice(const TraceEvent& event, const EventArgs& args);
  void AddInstant(const TraceEvent& event, EventArgs& args);
  void AddCounter(const TraceEvent& event, const EventArgs& args);
  void AddProfileEvent(const TraceEvent& event, EventArgs& args);
  void AddPageCounters(const TraceEvent& event, const EventArgs& args);
  void NoteSite(TimeNs time, OsId pid, std::string_view url);
  uint32_t AddMarker(TimeRange time, const TraceEvent& event, const EventArgs& args,
                     bool is_on_thread);
  void PairEdges();

  TimeNs TimeOf(const TraceEvent& event);
  ThreadIndex ThreadOf(const TraceEvent& event);
  SliceCategory CategoryOf(StringIndex name);
  std::string_view TextIn(const EventArgs& args, std::string_view key) const {
    return trace_.strings[TextOf(FindField(args, key, trace_.strings))];
  }

  SnapshotImport& import_;
  Trace& trace_;
  TracedProfiles profiles_;
  std::optional<ExportedCalls> exported_calls_;
  HashMap<std::pair<OsId, OsId>, ThreadIndex> threads_;
  HashMap<StringIndex, SliceCategory> categories_;
  std::vector<Edge> edges_;
  std::vector<uint32_t> thread_slices_;  // Rows of markers.
  std::optional<TimeNs> latest_;
  MarkerEvent marker_;  // Only for AddMarker, which it spares an allocation.
};

}  // namespace tracelode::trace_events
