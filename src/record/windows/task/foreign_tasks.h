#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>

#include "record/request.h"
#include "record/windows/etw/etw_control.h"

namespace tracelode::record {

// A recording by two scheduled tasks that someone else has set up around xperf. They cannot say
// what became of it, so only their files tell.
class ForeignRecording : public EtwControl {
 public:
  // It throws an Error if there is no such task, and does not wait for the task's end.
  using RunTask = std::function<void(const std::string& name)>;

  struct Patience {
    std::chrono::milliseconds for_start{2000};
    std::chrono::milliseconds for_files{450'000};
    std::chrono::milliseconds for_last_write{1000};
  };

  ForeignRecording(ForeignTasks tasks, RunTask run, Patience patience);
  ForeignRecording(const ForeignRecording&) = delete;
  ForeignRecording& operator=(const ForeignRecording&) = delete;
  ~ForeignRecording() override;

  bool IsRunning() override { return true; }
  EtwOutcome Stop() override;

 private:
  using FileState = std::optional<std::pair<std::filesystem::file_time_type, uintmax_t>>;
  std::vector<FileState> FileStates() const;

  ForeignTasks tasks_;
  RunTask run_;
  Patience patience_;
  bool is_stopped_ = false;
};

}  // namespace tracelode::record
