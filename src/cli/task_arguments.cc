#include "cli/task_arguments.h"

#include "base/error.h"
#include "base/os/system.h"

namespace tracelode::cli {

void TaskArguments::AddOptionsTo(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"--start-task", "NAME", "Start xperf through this scheduled task", &start_, "Windows"},
       {"--stop-task", "NAME", "Stop xperf through this scheduled task", &stop_, "Windows"},
       {"--task-etl", "FILE",
        "The file that the task writes; may repeat (default:\n"
        "%USERPROFILE%\\xperf\\combined.etl)",
        &files_, "Windows"}});
}

std::optional<record::ForeignTasks> TaskArguments::Tasks() const {
  if (!start_ && !stop_ && files_.empty()) return std::nullopt;
  if (!start_ || !stop_) throw UsageError("--start-task and --stop-task go together");
  if (!record::kRecordsThroughEtw) throw UsageError("--start-task is for Windows");
  record::ForeignTasks tasks = {*start_, *stop_, files_};
  if (files_.empty()) tasks.files = {EnvironmentValue("USERPROFILE") + R"(\xperf\combined.etl)"};
  return tasks;
}

}  // namespace tracelode::cli
