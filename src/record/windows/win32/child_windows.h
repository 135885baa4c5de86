#pragma once

#include <chrono>

#include "base/os/win32_windows.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// A command, in a job that also holds the processes that it starts.
class Child {
 public:
  // Starts it. Without a log, it has our outputs. Throws an Error.
  Child(const Launch& launch, const std::string& log_path);

  OsId pid() const { return pid_; }
  bool HasEnded() const;
  // Once it has ended.
  int status() const;

  // Returns whether the job is empty by then.
  bool AwaitAll(std::chrono::milliseconds patience) const;
  // Asks its windows to close, and then ends whatever is left.
  void EndAll(std::chrono::milliseconds patience) const;

 private:
  OwnedHandle job_;
  OwnedHandle process_;
  OsId pid_ = kUnknownOsId;
};

}  // namespace tracelode::record
