#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "formats/perf/session.h"
#include "record/linux/instrument/library_service.h"
#include "record/linux/kernel/perf_events.h"
#include "record/linux/launch/own_process.h"
#include "record/linux/loop/cpu_stacks.h"
#include "record/linux/loop/live_memory.h"
#include "record/linux/loop/runtime_files.h"
#include "record/linux/loop/stop_signals.h"
#include "record/linux/output/recent_events.h"
#include "record/linux/output/trace_file.h"
#include "record/linux/perfetto/perfetto_service.h"
#include "record/linux/probe/call_ring_reader.h"
#include "record/linux/proc/wait_inspector.h"
#include "record/recorder.h"

namespace tracelode::record {

constexpr ProblemKind kUnfollowedProcesses = {
    "unfollowed_processes", "Processes that ran a setuid program, or that this user may not record",
    "Their children are missing too. Record with --all as root to see them."};

// A recording under way. One thread moves all data from its sources to the file.
class LiveRecording : private perf::SessionObserver {
 public:
  // `producer_listener` may be invalid.
  LiveRecording(const RecordRequest& request, const EventPlan& plan, Descriptor producer_listener,
                LibraryInvitation invitation, const Tell& tell);

  // Works until `is_done` or for `patience`, and returns whether it is done.
  bool RunUntil(const std::function<bool()>& is_done, TimeNs patience = kAfterTrace);
  // Takes the records that the kernel has written.
  void Drain();
  // Whether the user, the duration or a full disk wants the end.
  bool IsOver() const;
  // Processes and their names are still followed afterwards.
  void StopSampling();
  // The path is that of a Gecko profile to merge. Throws an Error if the file could not be written.
  RecordResult Finish(const std::optional<std::string>& gecko_profile, Progress& progress);

  TimeNs Now() const { return TimeSince(origin_, ReadClock(CLOCK_MONOTONIC)); }
  const std::set<OsId>& running_pids() const { return running_pids_; }
  bool has_seen_generated_code() const { return has_seen_generated_code_; }
  bool AreRenderersReporting() const;
  void SignalRunningProcesses(int number);
  // Drops those of running_pids() whose end was not recorded.
  void ForgetVanishedProcesses();
  const StopSignals& signals() const { return *signals_; }

  // For a process that no record has announced, or whose command line is known better.
  void AddProcess(const std::shared_ptr<perf::ProcessState>& process,
                  std::string_view command_line);
  void ExpectCommand(OsId pid, std::string command_line) {
    command_ = {pid, std::move(command_line)};
  }
  void ExpectTimedCalls(CallRingReader ring) { call_ring_ = std::move(ring); }
  // `cpu_time` is that of the command's whole tree, if it has ended.
  void NoteCommandEnd(OsId pid, CommandEnd end, TimeNs cpu_time);
  // Has Chromium's processes report their heaps.
  void ExpectChromiumHeaps(uint64_t interval);
  ThreadIndex ThreadOfIsolate(const std::string& tag) const {
    return producer_heaps_->ThreadOfIsolate(tag);
  }

  Trace& trace() { return trace_; }
  perf::Session& session() { return session_; }
  LiveMemory& memory() { return memory_; }
  LibraryService& libraries() { return libraries_; }
  HeapTracker& heaps() { return memory_.heaps(); }
  PerfEvents& events() { return events_; }
  RuntimeFiles& runtime_files() { return runtime_files_; }
  bool has_stopped() const { return stopped_at_.has_value(); }
  TimeNs end() const { return stopped_at_.value_or(kAfterTrace); }
  ProblemList& problems() { return problems_; }

 private:
  void OnProcessStart(const std::shared_ptr<perf::ProcessState>& process) override;
  void OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) override;
  void OnLibraryMapping(const std::shared_ptr<perf::ProcessState>& process) override;
  void OnRuntimeMapping(TimeNs time, const std::shared_ptr<perf::ProcessState>& process,
                        const perf::MappingRecord& mapping) override;

  void Step();
  void AdvanceRings(TimeNs time);
  void OnOverflow(perf::EventRole role, uint16_t cpu, TimeRange time);
  void DoChores();
  void CheckCpuClocks();
  void ReadCommandLine(const perf::ProcessState& process);
  void CountMissingSamples();
  void CountMissingHeaps();
  void CountMissingLibrary();
  void UpdateProblems();
  void Save(std::span<const StackCorrection> corrections);
  void BeginCpuStacks();
  void StopIfFileIsFull();
  Trace TakeRecentEvents();
  bool HasRunNothing() const;
  void AddNames(Trace& trace, Progress& progress);
  void MergeGeckoProfile(const std::string& path);

  const RecordRequest& request_;
  const Tell& tell_;
  std::optional<StopSignals> signals_;
  TraceFile file_;
  PerfEvents events_;
  uint64_t origin_ = ReadClock(CLOCK_MONOTONIC);
  Trace trace_;
  std::optional<CpuStacks> cpu_stacks_;
  perf::Session session_;
  RuntimeFiles runtime_files_;
  LiveMemory memory_;
  LibraryService libraries_;
  std::optional<ProducerHeaps> producer_heaps_;
  PerfettoService perfetto_;
  WaitInspector inspector_;
  std::optional<CallRingReader> call_ring_;
  CrowdWatch crowd_;
  std::optional<RecentEvents> recent_;

  TimeNs drained_until_ = 0;
  std::optional<TimeNs> stopped_at_;
  TimeNs next_chores_ = 0;
  TimeNs next_scrape_ = 0;
  TimeNs next_save_ = 0;
  std::vector<pollfd> poll_entries_;

  std::pair<OsId, std::string> command_ = {kUnknownOsId, ""};
  std::optional<std::pair<OsId, TimeNs>> command_cpu_time_;
  std::set<OsId> running_pids_;
  std::deque<std::shared_ptr<perf::ProcessState>> young_processes_;
  bool has_seen_generated_code_ = false;
  bool has_gecko_stacks_ = false;
  ProblemList problems_;
};

}  // namespace tracelode::record
