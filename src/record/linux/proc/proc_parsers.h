#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/perf/records.h"

// The forms of the texts in /proc. A program chooses the names and paths in them.
namespace tracelode::record {

struct TaskStatus {
  std::string name;
  char state = 0;
  OsId parent_pid = kUnknownOsId;
  bool is_exiting = false;
  uint64_t start_since_boot_ns = 0;
};

// From a task's "stat".
std::optional<TaskStatus> ParseTaskStatus(std::string_view text);

// The last value on the line of a task's "status" that has this key.
std::string_view FieldOfStatus(std::string_view text, std::string_view key);

// For each line of "maps", with its permissions.
void ForEachMapping(std::string_view lines,
                    const std::function<void(perf::MappingRecord&, std::string_view)>& visit);

}  // namespace tracelode::record
