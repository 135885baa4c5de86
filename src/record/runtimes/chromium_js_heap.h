#pragma once

#include <map>
#include <set>
#include <string>

#include "formats/v8/heap_profile.h"
#include "record/linux/live_recording.h"
#include "record/runtimes/devtools_pipe.h"

namespace tracelode::record {

// Runs V8's sampling heap profiler in every page, frame and worker, and reads it now and then.
class ChromiumJsHeap {
 public:
  // It must outlive the pipe's last Serve().
  ChromiumJsHeap(DevToolsPipe& pipe, LiveRecording& recording, uint64_t interval);

  // Call it now and then.
  void Advance();
  // Once the recording has stopped. They count as made at its end.
  void AskForLastReadings();
  // Returns whether all have come.
  bool TakeLastReadings();

 private:
  // Several targets can share one, and a target gets another when it navigates.
  struct Isolate {
    TimeNs due = 0;
    std::string tag;
    uint64_t number = 0;
    // A profile waits here until the isolate's process is known.
    std::shared_ptr<const json::Value> profile;
    TimeNs profile_time = 0;
    bool was_asked_for_last = false;
  };

  void OnEvent(std::string_view event, const json::Value& parameters);
  void FollowTargetsOf(const std::string& session);
  void StartSampling(const std::string& session);
  void AddProfiles();
  void Visit(const std::string& session);
  void ReadProfile(const std::string& session, const std::string& id);

  DevToolsPipe& pipe_;
  LiveRecording& recording_;
  uint64_t interval_;
  v8::HeapProfiles profiles_;
  std::map<std::string, TimeNs> sessions_;  // When each is next to be visited.
  std::map<std::string, Isolate> isolates_;
  uint64_t tag_count_ = 0;
  std::set<std::string> owing_last_;  // Sessions.
};

}  // namespace tracelode::record
