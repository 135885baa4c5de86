#pragma once

#include <memory>
#include <string>

#include "record/windows/task/task_protocol.h"

// The line between an account and the scheduled task.
namespace tracelode::record {

// Only that account and the system may connect, and from this machine only. Null if none does.
std::unique_ptr<TaskLine> AwaitAccount(const std::string& account_sid);

// Throws an Error if the task does not answer.
std::unique_ptr<TaskLine> ConnectToTask();

}  // namespace tracelode::record
