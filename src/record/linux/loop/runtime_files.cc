#include "record/linux/loop/runtime_files.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "base/text/utf8.h"
#include "formats/perf/perf_problems.h"
#include "record/heap_problems.h"
#include "record/linux/os/clock.h"
#include "record/linux/proc/proc_files.h"
#include "record/runtimes/node/node_scripts.h"

namespace tracelode::record {
namespace {

bool HasOwnMounts(OsId pid) {
  const std::optional<uint64_t> theirs = InodeOf(fmt::format("/proc/{}/ns/mnt", pid));
  return theirs && theirs != InodeOf("/proc/self/ns/mnt");
}

std::string FolderOf(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

}  // namespace

void RuntimeFiles::FollowNodeMarks(const std::string& path) {
  if (SharedSource marks = TryOpenGrowingFile(path)) node_marks_.emplace(std::move(marks));
}

// A process that generates code may write a perf map.
void RuntimeFiles::OnProcessStart(const std::shared_ptr<perf::ProcessState>& process) {
  if (process->generates_code) Follow(process);
}

void RuntimeFiles::OnRuntimeMapping(TimeNs /*time*/,
                                    const std::shared_ptr<perf::ProcessState>& process,
                                    const perf::MappingRecord& mapping) {
  if (process->has_ended) return;
  if (mapping.is_anonymous()) {
    Follow(process);
  } else {
    Open(process, mapping.path);
  }
}

void RuntimeFiles::Open(const std::shared_ptr<perf::ProcessState>& process,
                        const std::string& path) {
  Followed& followed = Follow(process);
  const std::string own_path = followed.root + path;
  // V8 makes its dump anew for a later isolate, as under --build-snapshot.
  const std::optional<uint64_t> inode = InodeOf(own_path);
  if (!inode && !followed.removed.empty()) return;
  if (!followed.opened.emplace(own_path, inode.value_or(0)).second) return;
  SharedSource file = TryOpenGrowingFile(own_path);
  if (!file) return problems_.Add(perf::kMissingSideFiles, 1, NarrowToUtf8(AsBytes(path)));

  if (jitdump::IsJitdumpPath(path)) {
    process->jit_names->set_may_lag();
    followed.dumps.push_back({own_path, jitdump::Reader(std::move(file), origin_)});
  } else {
    followed.marker_files.push_back({jitdump::ThreadOfMarkerFile(path).value_or(process->pid),
                                     jitdump::LineFollower(std::move(file))});
  }
}

void RuntimeFiles::OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) {
  const auto followed = followed_.find(process->index);
  if (followed == followed_.end()) return;
  ReadToEnd(followed->second);
  followed_.erase(followed);
}

void RuntimeFiles::Poll(TimeNs now, bool /*is_slow_poll*/) {
  for (auto& [index, followed] : followed_) Read(followed, now);
  ReadNodeMarks();
}

void RuntimeFiles::Finish() {
  for (auto& [index, followed] : followed_) ReadToEnd(followed);
  followed_.clear();
  ReadNodeMarks();
}

RuntimeFiles::Followed& RuntimeFiles::Follow(const std::shared_ptr<perf::ProcessState>& process) {
  const auto [entry, is_new] = followed_.try_emplace(process->index);
  Followed& followed = entry->second;
  if (!is_new) return followed;
  const OsId pid = process->pid;
  followed = {
      .process = process, .own_pid = inner_ids_.Learn(pid), .map_known_until = process->begin};
  if (HasOwnMounts(pid)) followed.root = fmt::format("/proc/{}/root", pid);
  if (command_ == nullptr) return followed;
  ProcessLaunch launch = {trace_.ProcessName(process->index),
                          trace_.strings[trace_.processes[process->index].command_line],
                          EnvironmentOf(pid)};
  if (launch.environment.empty()) launch.environment = command_->environment;
  for (const FileClaim& claim : claims_) claim(launch, followed.temporary);
  return followed;
}

void RuntimeFiles::Read(Followed& followed, TimeNs now) {
  for (Dump& dump : followed.dumps) {
    dump.reader.Read(*followed.process->jit_names);
    // Both sides have it open, so it can go at once, and is gone however either of them ends.
    if (followed.temporary.has_v8_jitdump && dump.reader.is_from_v8() &&
        !std::exchange(dump.is_removed, true)) {
      unlink(followed.removed.emplace_back(dump.path).c_str());
      if (followed.temporary.has_v8_logs) RemoveV8Logs(FolderOf(dump.path), followed.own_pid);
    }
  }
  ReadPerfMap(followed, now);
  for (MarkerFile& file : followed.marker_files) {
    file.lines.ForEachNewLine([&](std::string_view line) {
      const perf::ThreadState* thread = session_.tasks().FindThread(file.tid);
      const bool is_known = thread != nullptr && thread->process->pid == followed.process->pid;
      AddMarker(line, is_known ? thread : session_.tasks().FindThread(followed.process->pid));
    });
  }
}

// A map has no times. Its new lines were written since it was last looked at.
void RuntimeFiles::ReadPerfMap(Followed& followed, TimeNs now) {
  const TimeNs since = followed.map_known_until;
  if (!followed.map) {
    // Most processes never write one.
    const TimeNs age = now - std::max<TimeNs>(followed.process->begin, 0);
    if (since > now - std::min(age / 16, kSecond / 5)) return;
  }
  const std::string path = fmt::format("{}/tmp/perf-{}.map", followed.root, followed.own_pid);
  followed.map_known_until = TimeSince(origin_, ReadClock(CLOCK_MONOTONIC));
  if (!followed.map) {
    SharedSource file = IsOwnPerfMap(followed, path) ? TryOpenGrowingFile(path) : nullptr;
    if (!file) return;
    followed.map.emplace(std::move(file));
    followed.process->jit_names->set_may_lag();
  }

  std::optional<TimeNs> read_at;
  followed.map->ForEachNewLine([&](std::string_view line) {
    if (!read_at) read_at = TimeSince(origin_, ReadClock(CLOCK_MONOTONIC));
    if (!jitdump::AddPerfMapLine(line, {since, *read_at}, *followed.process->jit_names)) {
      problems_.Add(perf::kMalformedPerfRecords, 1, path);
    }
    std::vector<std::string>& telltales = followed.temporary.perf_map_telltales;
    const auto is_in_line = [&](const std::string& text) { return line.find(text) != line.npos; };
    if (std::any_of(telltales.begin(), telltales.end(), is_in_line)) {
      telltales.clear();
      unlink(followed.removed.emplace_back(path).c_str());
      problems_.Add(kNodeWithoutScripts,
                    followed.temporary.lacks_node_scripts && is_in_line(" Builtin:") ? 1 : 0,
                    trace_.ProcessLabel(followed.process->index));
    }
  });
}

// Anyone can write to /tmp, and an earlier process may have had the pid.
bool RuntimeFiles::IsOwnPerfMap(const Followed& followed, const std::string& path) const {
  constexpr int64_t kCoarseness = 50 * kMillisecond;  // Of the times of files.
  const perf::ProcessState& process = *followed.process;
  struct stat file = {};
  if (lstat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return false;
  const std::optional<OsId> user = StatusNumber(process.pid, process.pid, "Uid");
  if (user && file.st_uid != *user && file.st_uid != 0) return false;

  uint64_t age = ReadClock(CLOCK_MONOTONIC) - origin_ - std::max<TimeNs>(process.begin, 0);
  if (process.begin == kBeforeTrace) {
    age = ReadClock(CLOCK_BOOTTIME) -
          StatusOf(process.pid, process.pid).value_or(TaskStatus()).start_since_boot_ns;
  }
  const auto start = static_cast<int64_t>(ReadClock(CLOCK_REALTIME) - age) - kCoarseness;
  return std::pair(file.st_mtim.tv_sec, file.st_mtim.tv_nsec) >=
         std::pair(start / kSecond, start % kSecond);
}

void RuntimeFiles::ReadNodeMarks() {
  if (!node_marks_) return;
  node_marks_->ForEachNewLine([&](std::string_view line) {
    const perf::ThreadState* thread = inner_ids_.Find(TakeUntil(line, ' '));
    AddMarker(line, thread);
  });
}

void RuntimeFiles::AddMarker(std::string_view line, const perf::ThreadState* thread) {
  const std::optional<jitdump::MarkerLine> marker = jitdump::ParseMarkerLine(line);
  if (!marker || thread == nullptr)
    return problems_.Add(perf::kMalformedPerfRecords, 1, "a marker file");
  session_.AddMarker({TimeSince(origin_, marker->begin), TimeSince(origin_, marker->end)},
                     thread->index, kUserTimingProvider, marker->name);
}

void RuntimeFiles::ReadToEnd(Followed& followed) {
  Read(followed, TimeSince(origin_, ReadClock(CLOCK_MONOTONIC)) + kSecond);
  for (const Dump& dump : followed.dumps) {
    const std::string name = NarrowToUtf8(AsBytes(BaseName(dump.path)));
    // A perf map has the names that the dump lacks.
    problems_.Add(perf::kCutJitdump, dump.reader.is_cut() && !followed.map ? 1 : 0, name);
    problems_.Add(perf::kMalformedPerfRecords, dump.reader.malformed_records(), name);
    // Each worker has added a log.
    if (followed.temporary.has_v8_logs && dump.reader.is_from_v8())
      RemoveV8Logs(FolderOf(dump.path), followed.own_pid);
  }
  // It may have made them again. After an exec, they would be the next program's.
  const OsId pid = followed.process->pid;
  if (StatusOf(pid, pid).value_or(TaskStatus{.is_exiting = true}).is_exiting) {
    for (const std::string& path : followed.removed) unlink(path.c_str());
  }
}

}  // namespace tracelode::record
