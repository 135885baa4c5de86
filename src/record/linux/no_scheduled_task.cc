#include "base/error.h"
#include "record/scheduled_task.h"

namespace tracelode::record {
namespace {

[[noreturn]] void RefuseTask() {
  throw Error("the task is for Windows; on Linux, any account can record its own programs");
}

}  // namespace

std::string InstallTask(const std::string& /*account*/, const TaskLimits& /*limits*/) {
  RefuseTask();
}

std::string RemoveTask() {
  RefuseTask();
}

void RunTask(const std::string& /*account*/, const TaskLimits& /*limits*/) {
  RefuseTask();
}

}  // namespace tracelode::record
