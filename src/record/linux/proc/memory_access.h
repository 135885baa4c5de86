#pragma once

#include <memory>
#include <vector>

#include "record/linux/loop/live_recording.h"

namespace tracelode::record {

// Finds out whether a runtime's memory may be read for its names, and explains it if not.
class MemoryAccess {
 public:
  MemoryAccess(LiveRecording& recording, const Tell& tell) : recording_(recording), tell_(tell) {}

  // `address` is any that the process has mapped.
  bool Check(const std::shared_ptr<perf::ProcessState>& process, uint64_t address);
  // Call it now and then. It tells the user once, when a refusal has cost a name.
  void TellOfRefusal();

 private:
  LiveRecording& recording_;
  const Tell& tell_;
  std::vector<std::shared_ptr<perf::ProcessState>> refused_;
  bool has_told_ = false;
};

}  // namespace tracelode::record
