#pragma once

#include <optional>

#include "record/linux/launch/account.h"
#include "record/linux/os/descriptor.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// The command's process. It waits on a socket before it runs the command, and is never stopped by a
// signal, so nothing is left hanging if the recorder dies.
class Target {
 public:
  // In a session of its own, Ctrl-C does not reach it.
  Target(const Launch& launch, const std::optional<Account>& user, bool has_own_session);
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  ~Target();

  pid_t pid() const { return pid_; }
  // Throws an Error if the command cannot be run.
  void Start();

  bool HasEnded();
  // After its end: its exit status, or 128 plus the number of the signal that ended it.
  int status() const;
  CommandEnd end() const { return end_; }
  // After its end: its own CPU time and page faults, and those of the children that it waited for.
  TimeNs cpu_time() const { return cpu_time_; }
  uint64_t faults() const { return faults_; }

 private:
  std::string name_;
  pid_t pid_ = 0;
  Descriptor control_;
  CommandEnd end_;
  TimeNs cpu_time_ = 0;
  uint64_t faults_ = 0;
};

}  // namespace tracelode::record
