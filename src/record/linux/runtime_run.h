#pragma once

#include <string>
#include <vector>

#include "record/linux/loop/source.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

class LiveRecording;

struct RuntimeSetup {
  const RecordRequest& request;
  Launch& launch;
  const Tell& tell;
  bool is_command = false;  // Otherwise the command is one that may start the runtime.
  bool runs_as_root = false;
};

// What a runtime does during one recording.
class RuntimeRun {
 public:
  struct Ending {
    bool was_recording = false;  // Otherwise the file filled up long before.
    bool is_command_running = false;
  };

  virtual ~RuntimeRun() = default;

  // Whether to preload that even if no calls are timed.
  virtual bool needs_call_probe() const { return false; }
  // Before the command starts. Returns the sources that it adds.
  virtual std::vector<Source*> Join(LiveRecording& recording) = 0;
  // The recording has stopped, and the command is about to be ended.
  virtual void BeforeEnd(LiveRecording& recording, const Ending& ending) = 0;

  // A sentence for the user before the command starts, or nothing.
  const std::string& advice() const { return advice_; }
  void set_advice(std::string advice) { advice_ = std::move(advice); }

 private:
  std::string advice_;
};

}  // namespace tracelode::record
