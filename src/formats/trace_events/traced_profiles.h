#pragma once

#include <map>
#include <optional>
#include <vector>

#include "formats/common/snapshot_import.h"
#include "formats/trace_events/event_args.h"

namespace tracelode::trace_events {

// The CPU profiles that V8 writes into a trace, in chunks and from a thread of its own.
class TracedProfiles {
 public:
  explicit TracedProfiles(SnapshotImport& import) : import_(import) {}

  // A profile is known by its process and an id.
  void Begin(ThreadIndex thread, uint64_t id, TimeNs time);
  void AddChunk(ThreadIndex writer, uint64_t id, TimeNs time, EventArgs& args);
  void Finish(std::string_view file_name);

 private:
  struct Profile {
    v8::CallTree tree;
    ThreadIndex thread;
    TimeNs start = 0;
    std::vector<std::pair<TimeNs, v8::ProfileSamples>> chunks;
  };

  Profile& ProfileOf(ThreadIndex thread, uint64_t id, TimeNs time);
  static v8::ProfileSamples JoinChunks(Profile& profile);

  SnapshotImport& import_;
  std::map<std::pair<ProcessIndex, uint64_t>, Profile> profiles_;
};

}  // namespace tracelode::trace_events
