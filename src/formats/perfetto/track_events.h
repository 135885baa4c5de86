#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "base/containers/hash.h"
#include "base/io/protobuf.h"
#include "trace/model/trace.h"
#include "trace/trackers/marker_tracker.h"

namespace tracelode::perfetto {

// A page's mark, measure or console timer, or with a category one of the engine's own events.
struct TrackEvent {
  struct Field {
    std::string_view key;
    std::variant<std::string, int64_t> value;
  };

  TimeRange time;
  OsId pid = kUnknownOsId;  // Both as the process knows them, which differs inside a sandbox.
  OsId tid = kUnknownOsId;
  SliceCategory category = SliceCategory::kNone;
  std::string name;
  std::vector<Field> fields;

  // Empty if there is no such field.
  std::string_view Text(std::string_view key) const;
  MarkerEvent AsMarker(ThreadIndex thread, StringPool& strings) const;
};

struct ThreadName {
  OsId tid = kUnknownOsId;
  std::string name;
};

// One thread's sequence of Chromium's track events. It joins begins and ends, and keeps those that
// say something.
class TrackEventSequence {
 public:
  void Intern(const Message& interned);
  void ForgetInterned();
  // After a gap, an end may belong to any begin.
  void ForgetOpenEvents() { open_.clear(); }

  void ReadDescriptor(const Message& track, std::vector<ThreadName>& names);
  void Read(const Message& event, TimeNs time, std::vector<TrackEvent>& finished);
  // Ends the engine's slices that are open, as in a script that hangs.
  void CloseOpenSlices(TimeNs time, std::vector<TrackEvent>& finished);

 private:
  struct Name {
    std::string text;
    SliceCategory category = SliceCategory::kNone;
  };

  struct OpenEvent {
    TrackEvent event;                                // Without a name if it is dropped.
    SliceCategory innermost = SliceCategory::kNone;  // Of the slices that are kept, this included.
  };

  bool IsUserTiming(const Message& event) const;
  TrackEvent Describe(const Message& event, TimeNs time, SliceCategory outer) const;
  void ReadFields(const Message& annotation, int depth, TrackEvent& event) const;

  OsId pid_ = kUnknownOsId;
  OsId tid_ = kUnknownOsId;
  HashSet<uint64_t> user_timing_categories_;
  HashMap<uint64_t, Name> names_;
  HashMap<uint64_t, std::string_view> field_keys_;
  HashMap<uint64_t, std::vector<OpenEvent>> open_;  // By track. The thread's own is 0.
};

}  // namespace tracelode::perfetto
