#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/io/progress.h"
#include "record/linux/instrument/library_service.h"
#include "record/linux/launch/launch_service.h"
#include "record/linux/loop/graph_source.h"
#include "record/linux/loop/kernel_source.h"
#include "record/linux/loop/memory_source.h"
#include "record/linux/loop/process_source.h"
#include "record/linux/loop/recording_loop.h"
#include "record/linux/loop/runtime_files.h"
#include "record/linux/loop/stop_signals.h"
#include "record/linux/os/clock.h"
#include "record/linux/output/trace_file.h"
#include "record/linux/runtime_run.h"

namespace tracelode::record {

// A recording under way: it makes the sources and the sink, and gives them to a RecordingLoop.
class LiveRecording : private perf::SessionObserver, private LoopClock {
 public:
  LiveRecording(const RecordRequest& request, const EventPlan& plan, LibraryInvitation invitation,
                std::vector<std::unique_ptr<RuntimeRun>> runtimes, const Tell& tell);

  // Before the command starts. `listener` may be invalid.
  void ExpectCommand(const Launch& command, Descriptor listener);
  // Works until `is_done` or for `patience`.
  void RunUntil(const std::function<bool()>& is_done, TimeNs patience = kAfterTrace);
  // The same, but a further signal cuts the wait short. Returns whether it is done.
  bool Await(TimeNs patience, const std::function<bool()>& is_done);
  // Takes the records that the kernel has written.
  void Drain() { loop_->Drain(); }
  // Whether the user, the duration or a full disk wants the end.
  bool IsOver() const;
  // Processes and their names are still followed afterwards.
  void StopSampling() { loop_->Stop(); }
  // Throws an Error if the file could not be written.
  RecordResult Finish(Progress& progress);

  TimeNs Now() const override { return TimeSince(origin_, ReadClock(CLOCK_MONOTONIC)); }
  // The monotonic clock at the trace's start.
  uint64_t origin() const { return origin_; }
  bool has_stopped() const { return loop_->stopped_at().has_value(); }
  TimeNs end() const { return loop_->stopped_at().value_or(kAfterTrace); }

  Trace& trace() { return trace_; }
  ProblemList& problems() { return processes_.problems(); }
  perf::Session& session() { return session_; }
  PerfEvents& events() { return events_; }
  const StopSignals& signals() const { return signals_; }
  KernelSource& kernel() { return kernel_; }
  ProcessSource& processes() { return processes_; }
  RuntimeFiles& runtime_files() { return runtime_files_; }
  LibraryService& libraries() { return libraries_; }
  MemorySource& memory() { return memory_; }
  GraphSource& graphs() { return graphs_; }
  std::span<const std::unique_ptr<RuntimeRun>> runtimes() const { return runtimes_; }

 private:
  void OnProcessStart(const std::shared_ptr<perf::ProcessState>& process) override;
  void OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) override;
  void OnLibraryMapping(const std::shared_ptr<perf::ProcessState>& process) override;
  void OnModuleMapping(const std::shared_ptr<perf::ProcessState>& process,
                       const perf::CodeMapping& mapping) override;
  void OnRuntimeMapping(TimeNs time, const std::shared_ptr<perf::ProcessState>& process,
                        const perf::MappingRecord& mapping) override;
  void WaitUntil(TimeNs time, std::span<pollfd> entries) override;

  void CountMissingLibrary();
  bool HasRunNothing() const;
  void AddNames(Trace& trace, Progress& progress);

  const RecordRequest& request_;
  const Tell& tell_;
  StopSignals signals_;
  TraceFile file_;
  PerfEvents events_;
  uint64_t origin_ = ReadClock(CLOCK_MONOTONIC);
  Trace trace_;
  perf::Session session_;
  KernelSource kernel_;
  ProcessSource processes_;
  RuntimeFiles runtime_files_;
  MemorySource memory_;
  LibraryService libraries_;
  GraphSource graphs_{request_, trace_};
  std::vector<std::unique_ptr<RuntimeRun>> runtimes_;
  LaunchService launches_;
  std::vector<std::unique_ptr<Source>> watchers_;
  std::unique_ptr<Sink> sink_;
  std::optional<RecordingLoop> loop_;
};

}  // namespace tracelode::record
