#include "record/windows/task/foreign_tasks.h"

#include <fmt/core.h>

#include <thread>

#include "base/error.h"
#include "base/text/paths.h"

namespace tracelode::record {

ForeignRecording::ForeignRecording(ForeignTasks tasks, RunTask run, Patience patience)
    : tasks_(std::move(tasks)), run_(std::move(run)), patience_(patience) {
  run_(tasks_.start);
  std::this_thread::sleep_for(patience_.for_start);
}

ForeignRecording::~ForeignRecording() {
  try {
    if (!is_stopped_) run_(tasks_.stop);
  } catch (const Error&) {
    // The error that brought us here is the one to tell.
  }
}

EtwOutcome ForeignRecording::Stop() {
  using Clock = std::chrono::steady_clock;
  // An earlier recording's files may be there, and must not pass for this one's.
  const std::vector<FileState> before = FileStates();
  run_(tasks_.stop);
  is_stopped_ = true;

  const Clock::time_point deadline = Clock::now() + patience_.for_files;
  for (std::vector<FileState> latest = before;;) {
    std::this_thread::sleep_for(patience_.for_last_write);
    const std::vector<FileState> now = FileStates();
    size_t file = 0;
    while (file < now.size() && now[file] && now[file] != before[file] && now[file] == latest[file])
      ++file;
    if (file == now.size()) return {tasks_.files};
    if (Clock::now() > deadline) {
      throw Error(
          fmt::format("the task {} wrote no new {}; --task-etl names the file that it writes",
                      tasks_.stop, tasks_.files[file]));
    }
    latest = now;
  }
}

std::vector<ForeignRecording::FileState> ForeignRecording::FileStates() const {
  std::vector<FileState> states;
  for (const std::string& path : tasks_.files) {
    std::error_code error;
    const std::pair state(std::filesystem::last_write_time(AsPath(path), error),
                          std::filesystem::file_size(AsPath(path), error));
    states.push_back(error ? FileState() : state);
  }
  return states;
}

}  // namespace tracelode::record
