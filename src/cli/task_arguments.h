#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "record/request.h"

namespace tracelode::cli {

// Scheduled tasks that wrap xperf, which every command that records takes in the same way.
class TaskArguments {
 public:
  void AddOptionsTo(std::vector<Option>& options);
  // Throws a UsageError.
  std::optional<record::ForeignTasks> Tasks() const;

 private:
  std::optional<std::string> start_;
  std::optional<std::string> stop_;
  std::vector<std::string> files_;
};

}  // namespace tracelode::cli
