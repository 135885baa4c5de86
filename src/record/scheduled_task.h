#pragma once

#include <cstdint>
#include <string>

#include "trace/model/time.h"

// The task through which an account without rights records on Windows.
namespace tracelode::record {

// What the administrator allows the scheduled task.
struct TaskLimits {
  TimeNs duration = 0;
  uint64_t max_bytes = 0;
};

// How long the task keeps its files for the account to read.
constexpr TimeNs kTaskReadingTime = TimeNs{3600} * 1'000'000'000;

// These return a sentence for the user, or throw an Error.
std::string InstallTask(const std::string& account, const TaskLimits& limits);
std::string RemoveTask();
// What the task does when it is started.
void RunTask(const std::string& account, const TaskLimits& limits);

}  // namespace tracelode::record
