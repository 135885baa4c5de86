#pragma once

#include <map>
#include <optional>
#include <string>

#include "formats/perfetto/annotations.h"
#include "formats/trace_events/event_import.h"

namespace tracelode::perfetto {

// All the track events of a file, whoever wrote it, and the names of their processes and threads.
// TrackEventSequence serves the recorder, which keeps few of them.
class FileEvents {
 public:
  explicit FileEvents(SnapshotImport& import);

  void Read(const Message& packet, uint64_t timestamp);
  void Finish(std::string_view file_name) { events_.Finish(file_name); }
  bool has_events() const { return events_.has_events(); }

 private:
  struct Owner {
    OsId pid = kUnknownOsId;
    OsId tid = kUnknownOsId;
  };

  struct Track {
    std::string name;
    uint64_t parent = 0;
    Owner owner;  // Only if it is the track of a process or thread.
    // For a counter.
    bool is_bytes = false;
    bool is_incremental = false;
    double unit = 1;
    double level = 0;
  };

  struct Sequence {
    HashMap<uint64_t, std::string> categories;
    HashMap<uint64_t, std::string> names;
    Annotations annotations;
    std::optional<uint64_t> default_track;
    // Before there were tracks, a sequence was a thread's, and its events had their own times.
    Owner thread;
    uint64_t microseconds = 0;
  };

  Owner ReadProcess(const Message& process);
  Owner ReadThread(const Message& thread);
  void ReadTrack(const Message& descriptor);
  void ReadEvent(const Message& event, uint64_t timestamp, Sequence& sequence);
  void ReadCount(const Message& event, Track& track, trace_events::TraceEvent& read);
  Owner OwnerOf(uint64_t track) const;

  SnapshotImport& import_;
  trace_events::EventImport events_;
  trace_events::EventArgs args_;
  json::Pattern args_pattern_;
  std::map<uint64_t, Track> tracks_;
  std::map<uint64_t, Sequence> sequences_;
};

}  // namespace tracelode::perfetto
