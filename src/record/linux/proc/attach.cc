#include "record/linux/proc/attach.h"

#include <sys/resource.h>

#include <bit>
#include <filesystem>
#include <map>

#include "base/text/utf8.h"
#include "record/linux/os/system_error.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {
namespace {

void DescribeThread(OsId pid, OsId tid, bool has_waits, LiveRecording& recording) {
  const std::optional<TaskStatus> status = StatusOf(pid, tid);
  if (!status || status->is_exiting) return;
  perf::Tasks& tasks = recording.session().tasks();
  tasks.Rename({.pid = pid, .tid = tid, .name = status->name});
  // If it has gone to sleep since it was attached, a record will say so.
  perf::ThreadState& thread = tasks.Thread(pid, tid);
  if (has_waits && status->state != 'R') thread.wait = {.predates_recording = true};
  perf::CpuLedger* ledger = recording.session().ledger();
  if (ledger != nullptr && status->state == 'R') ledger->AssumeRunning(recording.Now(), thread);
}

void DescribeProcess(OsId pid, LiveRecording& recording) {
  const std::optional<TaskStatus> status = StatusOf(pid, pid);
  if (!status) return;
  const std::shared_ptr<perf::ProcessState> process = recording.session().tasks().Process(pid);
  Process& row = recording.trace().processes[process->index];
  row.parent_pid = status->parent_pid;
  const OsId tid = LiveThreadOf(pid);
  // Its main thread may have been renamed.
  std::error_code error;
  const std::filesystem::path program =
      std::filesystem::read_symlink(fmt::format("/proc/{}/exe", tid), error);
  row.name = recording.trace().strings.Intern(
      error ? status->name : NarrowToUtf8(AsBytes(program.filename().native())));
  if (recording.processes().Add(*process, CommandLineOf(tid)))
    recording.memory().OnProcessStart(process);
  for (const perf::MappingRecord& mapping : CodeMappingsOf(pid))
    recording.session().Map(kBeforeTrace, mapping);
}

// Parents come before their children.
std::vector<OsId> FamilyOf(OsId pid) {
  std::multimap<OsId, OsId> children;
  for (const OsId other : AllProcesses()) {
    const std::optional<TaskStatus> status = StatusOf(other, other);
    if (status && other != getpid()) children.emplace(status->parent_pid, other);
  }
  std::vector<OsId> family = {pid};
  for (size_t i = 0; i < family.size(); ++i) {
    for (auto child = children.extract(family[i]); child; child = children.extract(family[i])) {
      family.push_back(child.mapped());
    }
  }
  return family;
}

void RequireDescriptorsFor(const std::vector<OsId>& family, LiveRecording& recording) {
  // For the buffers, and for each process's binaries and files in /proc.
  const size_t others = 64 + 8 * static_cast<size_t>(recording.trace().recording.cpu_count);
  size_t threads = 0;
  for (const OsId member : family) threads += ThreadsOf(member).size();
  const size_t needed =
      threads * recording.events().DescriptorsForEachThread() + family.size() * 4 + others;
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || needed <= limit.rlim_cur) return;
  throw Error(fmt::format(
      "recording {} takes about {} file descriptors, and the limit is {}; raise it with 'ulimit -n "
      "{}', or record with --all as root",
      FormatCountOf(threads, "thread"), FormatCount(needed), FormatCount(limit.rlim_cur),
      std::bit_ceil(needed)));
}

// Returns an errno value.
int AttachToThreads(OsId pid, bool has_waits, LiveRecording& recording, bool is_rejoining = false) {
  perf::Tasks& tasks = recording.session().tasks();
  std::set<OsId> tried;
  bool is_described = false;
  // A thread that starts meanwhile has its creator's events only if that had been attached. Then
  // a record has announced it.
  constexpr int kMostRounds = 10;
  for (int round = 0; round < kMostRounds; ++round) {
    const std::vector<OsId> threads = ThreadsOf(pid);
    if (round > 0 || !recording.processes().running_pids().empty()) recording.Drain();
    std::vector<OsId> attached;
    for (const OsId tid : threads) {
      const perf::ThreadState* known = tasks.FindThread(tid);
      if ((known != nullptr && !known->has_ended) || !tried.insert(tid).second) continue;
      const int error = recording.events().Attach(tid);
      if (error != 0 && error != ESRCH) return error;
      if (error == 0) attached.push_back(tid);
    }
    if (attached.empty()) break;
    if (!std::exchange(is_described, true)) {
      if (is_rejoining) recording.session().AssumeFork(recording.Now(), pid, kUnknownOsId);
      DescribeProcess(pid, recording);
    }
    for (const OsId tid : attached) DescribeThread(pid, tid, has_waits, recording);
  }
  return 0;
}

}  // namespace

OsId AttachToProcess(OsId id, bool has_waits, LiveRecording& recording) {
  const std::optional<OsId> pid = StatusNumber(id, id, "Tgid");
  if (!pid) throw Error(fmt::format("there is no process {}", id));
  const std::vector<OsId> family = FamilyOf(*pid);
  RequireDescriptorsFor(family, recording);
  for (const OsId member : family) {
    if (recording.libraries().Wake(member)) recording.libraries().AwaitAnswers();
    const int error = AttachToThreads(member, has_waits, recording);
    if (error == 0) continue;
    if (error != EACCES && error != EPERM)
      ThrowSystemError(fmt::format("record process {}", member), error);
    if (member == *pid) {
      throw Error(fmt::format("process {} is another user's, or is protected; use sudo", member));
    }
    recording.problems().Add(kUnfollowedProcesses, 1, std::to_string(member));
  }
  return *pid;
}

bool RejoinProcess(OsId pid, bool has_waits, LiveRecording& recording) {
  recording.events().StartAtOnce();
  if (AttachToThreads(pid, has_waits, recording, /*is_rejoining=*/true) != 0) return false;
  for (const OsId member : FamilyOf(pid)) {
    if (AttachToThreads(member, has_waits, recording, /*is_rejoining=*/true) != 0)
      recording.problems().Add(kUnfollowedProcesses, 1, std::to_string(member));
  }
  return true;
}

void AttachToMachine(bool has_waits, LiveRecording& recording) {
  if (const int error = recording.events().Attach(-1); error != 0) {
    ThrowSystemError("record all processes", error);
  }
  for (const OsId pid : AllProcesses()) {
    DescribeProcess(pid, recording);
    for (const OsId tid : ThreadsOf(pid)) DescribeThread(pid, tid, has_waits, recording);
  }
}

}  // namespace tracelode::record
