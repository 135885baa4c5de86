#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "record/runtimes/chromium/devtools_pipe.h"

namespace tracelode::record {

// One reading of an isolate's heap.
struct IsolateProfile {
  std::string tag;  // See kIsolateTagPrefix.
  uint64_t isolate = 0;
  TimeNs time = 0;
  std::string_view profile;             // As JSON. Empty if the isolate gave none.
  std::optional<uint64_t> blink_bytes;  // In Blink's collected heap, if the version tells.
};

class IsolateProfileSink {
 public:
  virtual ~IsolateProfileSink() = default;
  // On the clock of the profiles' times.
  virtual TimeNs Now() const = 0;
  // Whether it can tell the thread of an isolate with that tag.
  virtual bool Knows(const std::string& tag) const = 0;
  // Only for a tag that it knows.
  virtual void Add(const IsolateProfile& reading) = 0;
};

// Runs V8's sampling heap profiler in every page, frame and worker, and reads it now and then.
class ChromiumJsHeap {
 public:
  struct Options {
    uint64_t interval = 0;
    uint64_t first_number = 0;  // Of its tags and isolates.
    // Whether a new page, frame or worker waits until its profiler runs. It would wait for ever
    // once the recorder has gone, unless another process then sends CallsAfterRecorder().
    bool holds_new_targets = false;
  };

  // It must outlive the pipe's last Serve().
  ChromiumJsHeap(DevToolsPipe& pipe, IsolateProfileSink& sink, const Options& options);

  // Call these now and then. The second is due even after the recording has stopped.
  void Advance();
  void ReleaseSilentTargets();
  // Before pages are closed, or once the recording has stopped.
  void AskForLastReadings();
  // Returns whether all have come.
  bool TakeLastReadings();
  // The same for the pages and workers that have begun to answer.
  bool TakeAnsweredReadings();
  // Goes on after those.
  void Resume();
  // One session for each isolate whose thread is known.
  std::map<std::string, std::string> SessionsByTag() const;
  // Empty until the isolate with that id has been visited.
  std::string TagOf(const std::string& id) const;
  // Looks for new isolates at the next Advance().
  void VisitSoon();

  // Those whose isolate never became known, or whose profiler had to start again.
  uint64_t lost_profiles() const { return lost_profiles_; }
  // The pages and frames that had their document before their profiler started.
  uint64_t late_starts() const { return late_starts_; }

 private:
  // Several targets can share one, and a target gets another when it navigates.
  struct Isolate {
    TimeNs due = 0;
    std::string tag;
    uint64_t number = 0;
    // A profile waits here until the isolate's process is known.
    std::shared_ptr<const std::string> profile;
    TimeNs profile_time = 0;
    std::optional<uint64_t> blink_bytes;
    std::string starter;  // The session that started its profiler.
    bool was_asked_for_last = false;
  };

  void OnEvent(std::string_view event, const json::Value& parameters);
  void OnAttached(const std::string& session, const json::Value& parameters);
  void FollowTargetsOf(const std::string& session);
  void NoteIsolate(const std::string& session, const std::string& id);
  void StartSampling(const std::string& session);
  void Release(const std::string& session);
  void AddProfiles();
  void Visit(const std::string& session);
  void ReadProfile(const std::string& session, const std::string& id);

  DevToolsPipe& pipe_;
  IsolateProfileSink& sink_;
  Options options_;
  bool has_stopped_ = false;
  uint64_t lost_profiles_ = 0;
  uint64_t late_starts_ = 0;
  std::map<std::string, TimeNs> sessions_;  // When each is next to be visited.
  std::map<std::string, Isolate> isolates_;
  uint64_t tag_count_ = 0;
  std::map<std::string, std::string> isolate_ids_;    // By session.
  std::map<std::string, std::string> page_sessions_;  // By target.
  std::set<std::string> sampling_sessions_;
  std::map<std::string, TimeNs> held_since_;  // By session.
  // The sessions that have not answered the last visit, and those whose reading is under way.
  std::set<std::string> owing_last_;
  std::set<std::string> reading_last_;
};

}  // namespace tracelode::record
