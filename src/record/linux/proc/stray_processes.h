#pragma once

#include <map>
#include <set>
#include <string>

#include "record/linux/loop/live_recording.h"

namespace tracelode::record {

// Brings back into a recording the command's processes that the kernel does not follow: one that
// has run a setuid program, as a Snap's launcher is, and one that a daemon has started for it, as
// Flatpak's portal does.
class StrayProcesses {
 public:
  // A new process is taken for the command's if its words or variables hold `telltale`, unless
  // that is empty.
  StrayProcesses(LiveRecording& recording, bool has_waits, std::string telltale);

  // Call it between the steps of the recording.
  void Visit();
  // Whether it is still out of reach after so long.
  bool IsLost(OsId pid, TimeNs patience) const;
  // Reports those that never came back. Returns whether all did.
  bool Finish();

 private:
  struct Stray {
    TimeNs since = 0;
    uint64_t start_since_boot_ns = 0;
    std::string label;
  };

  void FindStartedByOthers();
  void Add(OsId pid);
  void GiveUp(const Stray& stray);

  LiveRecording& recording_;
  bool has_waits_;
  std::string telltale_;
  std::map<OsId, Stray> strays_;
  std::set<OsId> strangers_;
  TimeNs next_visit_ = 0;
  bool has_lost_any_ = false;
};

}  // namespace tracelode::record
