#pragma once

#include <optional>
#include <string>

#include "record/linux/kernel/tracepoints.h"

namespace tracelode::record {

// What perf_event_open lets this process do.
struct Permissions {
  int own_processes_error = 0;  // An errno value, or 0.
  bool sees_kernel = false;
  bool sees_all_processes = false;

  static Permissions Probe();
  // Nothing unless they may be used.
  static std::optional<CallTracepoints> UsableCallTracepoints();
  // Why nothing can be recorded, and how to change that.
  std::string Obstacle() const;
  std::string Remedy() const;
};

// What keeps a user from reading the memory of their own processes, and how to change that.
struct MemoryRule {
  std::string obstacle;
  std::string remedy;
};
// For when a read has failed. `ptrace_scope` is Yama's setting, or 0 without Yama.
MemoryRule RuleAgainstReadingMemory(int64_t ptrace_scope);

// Of a process that is not our child.
bool YamaAllowsReadingMemory(int64_t ptrace_scope);

}  // namespace tracelode::record
