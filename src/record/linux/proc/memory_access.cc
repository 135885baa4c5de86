#include "record/linux/proc/memory_access.h"

#include <algorithm>

#include "record/linux/kernel/permissions.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kUnreadableRuntime = {
    "runtime_memory_unreadable",
    "Samples with unnamed frames, because the recorder was not allowed to read the memory of their "
    "Node or JVM",
    "'tracelode doctor' says which rule forbids it. Record with sudo, or let 'tracelode record' "
    "start the program."};

}  // namespace

bool MemoryAccess::Check(const std::shared_ptr<perf::ProcessState>& process, uint64_t address) {
  std::array<uint8_t, 1> byte = {};
  // With these two errors, it has ended or run another program.
  if (!ReadProcessMemory(process->pid, address, byte).empty() || errno == ESRCH || errno == EFAULT)
    return true;
  recording_.session().ExplainUnnamedCode(process->index, kUnreadableRuntime);
  if (!has_told_) refused_.push_back(process);
  return false;
}

void MemoryAccess::TellOfRefusal() {
  std::erase_if(refused_,
                [](const auto& process) { return process->has_ended || process->has_jitdump; });
  const auto unnamed = std::find_if(refused_.begin(), refused_.end(), [](const auto& process) {
    return process->has_run_generated_code;
  });
  if (unnamed == refused_.end() || std::exchange(has_told_, true)) return;
  const MemoryRule rule = RuleAgainstReadingMemory(KernelSetting("yama/ptrace_scope").value_or(0));
  tell_(fmt::format("the functions of {} will have no names, because {}. {}",
                    recording_.trace().ProcessLabel((*unnamed)->index), rule.obstacle,
                    rule.remedy));
}

}  // namespace tracelode::record
