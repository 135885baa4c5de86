#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "record/scheduled_task.h"
#include "record/windows/etw/etw_api.h"
#include "record/windows/etw/etw_control.h"

// How an ordinary account has the scheduled task record for it. It sends options, "start" and later
// "stop". The task answers "started" or "error", and later what became of the sessions and
// "stopped". The account reads the files, and the task removes them when the line closes.
namespace tracelode::record {

// All that the task writes in its folder.
constexpr auto kTaskFiles = std::to_array<std::string_view>({"kernel.etl", "heap.etl", "user.etl"});

// A connection that carries lines of text.
class TaskLine {
 public:
  virtual ~TaskLine() = default;
  virtual void Send(const std::string& line) = 0;
  // Nothing if no line came in time, or can come.
  virtual std::optional<std::string> Receive(std::chrono::milliseconds patience) = 0;
  virtual bool is_open() const = 0;
};

// The elevated side, for one recording into `folder`. It trusts nothing that comes over the line.
void ServeTask(TaskLine& line, EtwApi& api, const TaskLimits& limits, const std::string& folder);

// The account's side.
class TaskRecording : public EtwControl {
 public:
  // Throws an Error if the task did not start to record.
  TaskRecording(std::unique_ptr<TaskLine> line, const EtwOptions& options, std::string folder);

  bool IsRunning() override;
  EtwOutcome Stop() override;

 private:
  // Returns whether there was a line.
  bool Listen(std::chrono::milliseconds patience);

  std::unique_ptr<TaskLine> line_;
  std::string folder_;
  bool has_started_ = false;
  bool has_stopped_ = false;
  EtwOutcome outcome_;
};

}  // namespace tracelode::record
