#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "record/linux/loop/source.h"

namespace tracelode::record {

constexpr ProblemKind kUnfollowedProcesses = {
    "unfollowed_processes", "Processes that ran a setuid program, or that this user may not record",
    "Their children are missing too. Record with --all as root to see them."};

// Knows which recorded processes are running, and reads their command lines.
class ProcessSource : public Source {
 public:
  ProcessSource(Trace& trace, perf::Tasks& tasks, uint64_t origin, bool is_system_wide)
      : trace_(trace), tasks_(tasks), origin_(origin), is_system_wide_(is_system_wide) {}

  void ExpectCommand(OsId pid, std::string command_line) {
    command_ = {pid, std::move(command_line)};
  }
  // For a process that no record has announced. Returns whether it is new.
  bool Add(const perf::ProcessState& process, std::string_view command_line);

  const std::set<OsId>& running_pids() const { return running_pids_; }
  bool has_seen_generated_code() const { return has_seen_generated_code_; }
  void SignalAll(int number);
  // Drops those of running_pids() whose end was not recorded.
  void ForgetVanished();
  // From now on, a process that the kernel stops following is listed, and is no problem yet.
  void KeepDroppedPids() { dropped_pids_.emplace(); }
  std::vector<OsId> TakeDroppedPids() { return std::exchange(*dropped_pids_, {}); }
  // Others add theirs here too.
  ProblemList& problems() { return problems_; }

  void OnProcessStart(const std::shared_ptr<perf::ProcessState>& process) override;
  void OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) override;
  void OnRuntimeMapping(TimeNs time, const std::shared_ptr<perf::ProcessState>& process,
                        const perf::MappingRecord& mapping) override;
  void Poll(TimeNs now, bool is_slow_poll) override;
  void ReportProblems(ProblemList& problems) override { problems.AddAll(problems_); }

 private:
  void ReadCommandLine(const perf::ProcessState& process);

  Trace& trace_;
  perf::Tasks& tasks_;
  uint64_t origin_;
  bool is_system_wide_;
  std::pair<OsId, std::string> command_ = {kUnknownOsId, ""};
  std::set<OsId> running_pids_;
  std::optional<std::vector<OsId>> dropped_pids_;
  std::deque<std::shared_ptr<perf::ProcessState>> young_processes_;
  bool has_seen_generated_code_ = false;
  ProblemList problems_;
};

}  // namespace tracelode::record
