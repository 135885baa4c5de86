#pragma once

#include <string>
#include <vector>

#include "record/linux/launch/account.h"
#include "record/linux/loop/source.h"
#include "record/runtimes/launch.h"
#include "record/runtimes/runtime.h"

namespace tracelode::record {

struct RuntimeSetup {
  const RecordRequest& request;
  Launch& launch;
  const Tell& tell;
  bool is_command = false;             // Otherwise the command is one that may start the runtime.
  const std::optional<Account>& user;  // Of the command, if that is another.
  bool is_confined = false;            // It is a Snap or a Flatpak.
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
  // Programs that should ask for their flags as they start. See probe::kLaunchVariable.
  virtual std::vector<std::string_view> Telltales() const { return {}; }
  // Changes the launch of a program of `runtime`, which may be any. It is the command itself, which
  // has no pid yet, or one that has asked. It must change nothing that it has changed before.
  virtual void Adopt(const Runtime& /*runtime*/, Launch& /*launch*/, OsId /*pid*/) {}
  // Before the command starts. Returns the sources that it adds.
  virtual std::vector<Source*> Join(LiveRecording& /*recording*/) { return {}; }
  // The recording has stopped, and the command is about to be ended.
  virtual void BeforeEnd(LiveRecording& /*recording*/, const Ending& /*ending*/) {}

  // A sentence for the user before the command starts, or nothing.
  const std::string& advice() const { return advice_; }
  void set_advice(std::string advice) { advice_ = std::move(advice); }

 private:
  std::string advice_;
};

template <typename Run>
std::unique_ptr<RuntimeRun> StartRun(const RuntimeSetup& setup) {
  return std::make_unique<Run>(setup);
}

}  // namespace tracelode::record
