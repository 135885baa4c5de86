#pragma once

#include <algorithm>

#include "formats/v8/heap_profile.h"
#include "record/linux/loop/live_recording.h"
#include "record/runtimes/chromium/chromium_js_heap.h"

namespace tracelode::record {

// Adds the profiles of Chromium's isolates to a recording as they come.
class LiveJsHeaps : public IsolateProfileSink {
 public:
  LiveJsHeaps(LiveRecording& recording, uint64_t interval)
      : recording_(recording),
        interval_(interval),
        profiles_(recording.trace(), recording.heaps()) {}

  TimeNs Now() const override { return recording_.Now(); }
  bool Knows(const std::string& tag) const override {
    return recording_.ThreadOfIsolate(tag).valid();
  }
  // The last ones count as made at the recording's end.
  void Add(const IsolateProfile& reading) override {
    profiles_.Add(reading.profile, std::min(reading.time, recording_.end() - 1),
                  {recording_.ThreadOfIsolate(reading.tag), reading.isolate, interval_});
  }

  void EndWorkers() { profiles_.EndWorkers(Now()); }

 private:
  LiveRecording& recording_;
  uint64_t interval_;
  v8::HeapProfiles profiles_;
};

}  // namespace tracelode::record
