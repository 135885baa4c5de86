#include "record/linux/loop/inner_ids.h"

#include <fmt/core.h>

#include "base/os/system.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {

InnerIds::InnerIds(perf::Tasks& tasks)
    : tasks_(tasks), own_namespace_(InodeOf("/proc/self/ns/pid").value_or(0)) {}

OsId InnerIds::Learn(OsId pid) {
  const uint64_t space = InodeOf(fmt::format("/proc/{}/ns/pid", pid)).value_or(own_namespace_);
  if (space == own_namespace_) return pid;
  namespaces_[pid] = space;
  for (const OsId tid : ThreadsOf(pid)) {
    if (const std::optional<OsId> inner = StatusNumber(pid, tid, "NSpid"))
      outer_ids_[{space, *inner}] = tid;
  }
  return StatusNumber(pid, pid, "NSpid").value_or(pid);
}

OsId InnerIds::OuterId(OsId learnt_pid, OsId inner_id) const {
  const auto space = namespaces_.find(learnt_pid);
  if (space == namespaces_.end()) return inner_id;
  const auto known = outer_ids_.find({space->second, inner_id});
  return known == outer_ids_.end() ? kUnknownOsId : known->second;
}

const perf::ThreadState* InnerIds::Find(std::string_view task) {
  const auto take_number = [&] { return ParseDecimal(TakeUntil(task, '.')).value_or(0); };
  const uint64_t space = take_number();
  const auto outer_id = [&](uint64_t id) {
    if (space == own_namespace_) return static_cast<OsId>(id);
    const auto known = outer_ids_.find({space, id});
    return known == outer_ids_.end() ? kUnknownOsId : known->second;
  };
  const OsId pid = outer_id(take_number());
  const uint64_t inner_tid = take_number();
  if (pid != kUnknownOsId && outer_id(inner_tid) == kUnknownOsId) Learn(pid);
  // The record of a thread's start may not have been read yet.
  const perf::ThreadState* thread = tasks_.FindThread(outer_id(inner_tid));
  return thread != nullptr && thread->process->pid == pid ? thread : tasks_.FindThread(pid);
}

}  // namespace tracelode::record
