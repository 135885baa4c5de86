#include "record/linux/loop/process_source.h"

#include <csignal>
#include <utility>

#include "record/linux/os/clock.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {

bool ProcessSource::Add(const perf::ProcessState& process, std::string_view command_line) {
  if (!command_line.empty())
    trace_.processes[process.index].command_line = trace_.strings.Intern(command_line);
  return running_pids_.insert(process.pid).second;
}

void ProcessSource::SignalAll(int number) {
  ForgetVanished();
  for (const OsId pid : running_pids_) kill(static_cast<pid_t>(pid), number);
}

void ProcessSource::ForgetVanished() {
  constexpr TimeNs kCoarseness = 20 * kMillisecond;  // Of the start times in /proc.
  const uint64_t boot_origin = ReadClock(CLOCK_BOOTTIME) - (ReadClock(CLOCK_MONOTONIC) - origin_);
  // If the record of a process's end was lost, its pid may be a stranger's by now.
  std::erase_if(running_pids_, [&](OsId pid) {
    const std::optional<TaskStatus> status = StatusOf(pid, pid);
    return !status || TimeSince(boot_origin, status->start_since_boot_ns) - kCoarseness >
                          tasks_.FindProcess(pid)->begin;
  });
}

void ProcessSource::OnProcessStart(const std::shared_ptr<perf::ProcessState>& process) {
  running_pids_.insert(process->pid);
  if (process->pid == command_.first) {
    Add(*process, std::exchange(command_, {kUnknownOsId, ""}).second);
    trace_.processes[process->index].parent_pid = getpid();
  } else if (process->awaits_program) {
    ReadCommandLine(*process);
  }
  young_processes_.push_back(process);
}

void ProcessSource::OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) {
  if (tasks_.FindProcess(process->pid) != process) return;  // An exec.
  running_pids_.erase(process->pid);
  const std::optional<TaskStatus> status = StatusOf(process->pid, process->pid);
  if (!status || status->is_exiting || is_system_wide_) return;
  if (dropped_pids_) return dropped_pids_->push_back(process->pid);
  problems_.Add(kUnfollowedProcesses, 1, fmt::format("{} ({})", status->name, process->pid));
}

void ProcessSource::OnRuntimeMapping(TimeNs /*time*/,
                                     const std::shared_ptr<perf::ProcessState>& process,
                                     const perf::MappingRecord& mapping) {
  if (process->has_ended) return;
  if (!trace_.processes[process->index].command_line.valid()) ReadCommandLine(*process);
  has_seen_generated_code_ |= mapping.is_anonymous();
}

// A browser's forks say what they are for by changing their command line.
void ProcessSource::Poll(TimeNs now, bool /*is_slow_poll*/) {
  constexpr TimeNs kTimeToRename = 250 * kMillisecond;
  for (; !young_processes_.empty() && now - young_processes_.front()->begin > kTimeToRename;
       young_processes_.pop_front()) {
    if (!young_processes_.front()->has_ended) ReadCommandLine(*young_processes_.front());
  }
}

void ProcessSource::ReadCommandLine(const perf::ProcessState& process) {
  // The process may have run another program by now.
  const std::optional<TaskStatus> status = StatusOf(process.pid, process.pid);
  const perf::ThreadState* main_thread = tasks_.FindThread(process.pid);
  if (!status || main_thread == nullptr || status->name != trace_.strings[main_thread->kernel_name])
    return;
  const StringIndex text = trace_.strings.Intern(CommandLineOf(process.pid));
  if (text.valid()) trace_.processes[process.index].command_line = text;
}

}  // namespace tracelode::record
