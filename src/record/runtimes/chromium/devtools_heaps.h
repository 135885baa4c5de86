#pragma once

#include <optional>

#include "formats/v8/heap_profile.h"
#include "record/linux/loop/live_recording.h"
#include "record/linux/perfetto/producer_heaps.h"
#include "record/runtimes/chromium/chromium_graphs.h"
#include "record/runtimes/chromium/chromium_js_heap.h"
#include "record/runtimes/chromium/mark_stops.h"
#include "record/runtimes/chromium/wanted_marks.h"

namespace tracelode::record {

// Takes the JavaScript heaps and the heap snapshots of one browser, over its DevTools pipe.
class DevToolsHeaps : private IsolateProfileSink {
 public:
  // What all browsers of a recording share.
  struct Context {
    LiveRecording& recording;
    const ProducerHeaps& isolates;
    v8::HeapProfiles& profiles;
    uint64_t interval = 0;
    bool takes_snapshots = false;
    WantedMarks* marks = nullptr;  // If some are to get snapshots.
    std::string folder;
  };

  // A driver that waits to close a page has a test with a time limit.
  static constexpr TimeNs kDriversPatience = kSecond / 2;

  // `number` tells the recording's browsers apart.
  DevToolsHeaps(DevToolsPipe& pipe, const Context& context, uint64_t number);

  void Serve();

  // The last readings, and then the last snapshots. They are due before a page is closed, and when
  // the recording has stopped. A page that is busy or blocked gets `patience` to begin its answer.
  void BeginLastVisit(TimeNs patience);
  bool is_visiting() const { return stage_ != Stage::kIdle; }
  void Finish();

  bool had_last_visit() const { return patience_ != 0; }
  uint64_t lost_profiles() const { return js_heaps_.lost_profiles(); }
  uint64_t late_starts() const { return js_heaps_.late_starts(); }
  uint64_t unanswered_visits() const { return unanswered_visits_; }

 private:
  enum class Stage { kIdle, kReadings, kEarlierSnapshots, kLastSnapshots };

  // Returns whether the thread may go on.
  bool TakeAtStop(MarkStops::Stop& stop);
  void TakeAfterPassedMarks();
  void AdvanceLastVisit();
  void Enter(Stage stage);

  TimeNs Now() const override { return context_.recording.Now(); }
  bool Knows(const std::string& tag) const override {
    return context_.isolates.ThreadOfIsolate(tag).valid();
  }
  void Add(const IsolateProfile& reading) override;

  DevToolsPipe& pipe_;
  Context context_;
  std::optional<MarkStops> stops_;
  ChromiumJsHeap js_heaps_;
  std::optional<ChromiumGraphs> graphs_;
  Stage stage_ = Stage::kIdle;
  TimeNs stage_began_ = 0;
  TimeNs patience_ = 0;
  uint64_t unanswered_visits_ = 0;
};

}  // namespace tracelode::record
