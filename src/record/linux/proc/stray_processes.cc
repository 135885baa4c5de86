#include "record/linux/proc/stray_processes.h"

#include "record/linux/os/clock.h"
#include "record/linux/proc/attach.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {

StrayProcesses::StrayProcesses(LiveRecording& recording, bool has_waits, std::string telltale)
    : recording_(recording), has_waits_(has_waits), telltale_(std::move(telltale)) {
  recording.processes().KeepDroppedPids();
  if (telltale_.empty()) return;
  for (const OsId pid : AllProcesses()) strangers_.insert(pid);
}

void StrayProcesses::Visit() {
  constexpr TimeNs kInterval = 10 * kMillisecond;
  for (const OsId pid : recording_.processes().TakeDroppedPids()) Add(pid);
  if (recording_.Now() < next_visit_ || recording_.has_stopped()) return;
  next_visit_ = recording_.Now() + kInterval;
  if (!telltale_.empty()) FindStartedByOthers();
  std::erase_if(strays_, [&](const auto& entry) {
    const auto& [pid, stray] = entry;
    const std::optional<TaskStatus> status = StatusOf(pid, pid);
    if (status && status->start_since_boot_ns == stray.start_since_boot_ns && !status->is_exiting)
      return RejoinProcess(pid, has_waits_, recording_);
    GiveUp(stray);
    return true;
  });
}

bool StrayProcesses::IsLost(OsId pid, TimeNs patience) const {
  const auto stray = strays_.find(pid);
  return stray != strays_.end() && recording_.Now() - stray->second.since > patience;
}

bool StrayProcesses::Finish() {
  for (const OsId pid : recording_.processes().TakeDroppedPids()) Add(pid);
  for (const auto& [pid, stray] : std::exchange(strays_, {})) GiveUp(stray);
  return !has_lost_any_;
}

void StrayProcesses::GiveUp(const Stray& stray) {
  recording_.problems().Add(kUnfollowedProcesses, 1, stray.label);
  has_lost_any_ = true;
}

void StrayProcesses::FindStartedByOthers() {
  const std::vector<OsId> all = AllProcesses();
  // Each of the command's own is then known by its record.
  recording_.Drain();
  for (const OsId pid : all) {
    if (strangers_.contains(pid) || recording_.session().tasks().FindProcess(pid)) continue;
    const std::optional<TaskStatus> status = StatusOf(pid, pid);
    if (!status) continue;
    if (MentionsText(pid, telltale_)) {
      if (!strays_.contains(pid)) Add(pid);
    } else if (ReadClock(CLOCK_BOOTTIME) - status->start_since_boot_ns > kSecond) {
      // Before that, it may not have run its program yet.
      strangers_.insert(pid);
    }
  }
}

void StrayProcesses::Add(OsId pid) {
  const TaskStatus status = StatusOf(pid, pid).value_or(TaskStatus());
  strays_[pid] = {.since = recording_.Now(),
                  .start_since_boot_ns = status.start_since_boot_ns,
                  .label = fmt::format("{} ({})", status.name, pid)};
}

}  // namespace tracelode::record
