#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include "record/runtimes/launch.h"
#include "record/windows/etw/runtime_files.h"

namespace tracelode::record {

struct RuntimeSetup {
  const RecordRequest& request;
  Launch& launch;
  RuntimeFilesForEtw& files;
  bool is_command = false;  // Otherwise the command is one that may start the runtime.
};

// What a runtime does beside ETW during one recording.
class RuntimeRun {
 public:
  virtual ~RuntimeRun() = default;

  // It is called often.
  virtual void Advance() {}
  // Readings of a JavaScript heap can be seconds apart. Returns once the last have come, or cannot.
  virtual void ReadAtEnd(bool is_command_running) = 0;
  virtual void ReportProblems(ProblemList& problems) const = 0;

 protected:
  static bool Await(std::chrono::seconds patience, const std::function<bool()>& is_done) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (; !is_done(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
      if (std::chrono::steady_clock::now() >= deadline) return false;
    }
    return true;
  }
};

}  // namespace tracelode::record
