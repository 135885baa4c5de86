#include "base/text/paths.h"
#include "probe/calls/node_options.h"
#include "record/heap_problems.h"
#include "record/linux/kernel/permissions.h"
#include "record/linux/loop/live_recording.h"
#include "record/linux/proc/proc_files.h"
#include "record/runtimes/node/node.h"
#include "record/runtimes/node/node_events.h"
#include "record/runtimes/node/node_files.h"
#include "record/runtimes/node/node_graphs.h"
#include "record/runtimes/node/node_heaps.h"

namespace tracelode::record {
namespace {

class NodeRun : public RuntimeRun, private Source {
 public:
  explicit NodeRun(const RuntimeSetup& setup)
      : launch_(setup.launch),
        wants_events_(setup.request.has_engine_events),
        wants_graphs_(setup.request.heap_graph.has_value()) {
    if (setup.request.heap_interval) interval_ = RuntimeHeapInterval(*setup.request.heap_interval);
    options_ = PrepareNode(setup.launch, interval_);
    if (wants_events_) AskForNodeEvents(setup.launch);
    if (wants_graphs_) AskForNodeGraphs(*setup.request.heap_graph, setup.launch);
  }

  bool needs_call_probe() const override { return true; }

  std::vector<std::string_view> Telltales() const override { return {"node"}; }

  // Many npm scripts set options of their own, in place of ours.
  void Adopt(const Runtime& /*runtime*/, Launch& launch, OsId /*pid*/) override {
    const std::string_view name = BaseName(launch.program);
    if ((name != "node" && name != "nodejs") ||
        launch.environment["NODE_OPTIONS"].find(probe::kV8Flags) != std::string::npos)
      return;
    const Launch::Quiet quiet(launch, /*is_quiet=*/true);
    launch.MergeVariable("NODE_OPTIONS", options_, ' ');
  }

  std::vector<Source*> Join(LiveRecording& recording) override {
    recording.runtime_files().AddClaim(ClaimNodeFiles);
    recording.runtime_files().FollowNodeMarks(NodeMarksPath(launch_));
    std::vector<Source*> sources;
    if (wants_events_) {
      sources.push_back(&events_.emplace(launch_.folder, recording.origin(), recording.trace(),
                                         recording.session(),
                                         recording.runtime_files().inner_ids()));
    }
    if (!interval_) return sources;
    recording.problems().Add(kLostJsHeapProfiles, MayReadOurScripts(launch_) ? 0 : 1,
                             launch_.words.front());
    const auto find_thread = [&recording](std::string_view task, TimeNs /*time*/) {
      const perf::ThreadState* thread = recording.runtime_files().inner_ids().Find(task);
      return thread == nullptr ? ThreadIndex() : thread->index;
    };
    const auto on_exit = [&recording](ProcessIndex process, TimeNs time) {
      recording.memory().NoteShutdown(process, time);
    };
    heaps_.emplace(launch_.folder, *interval_, recording.origin(), recording.trace(),
                   recording.memory().heaps(), find_thread, on_exit);
    sources.push_back(this);
    if (wants_graphs_) {
      sources.push_back(&graphs_.emplace(launch_.folder, recording.origin(),
                                         recording.runtime_files().inner_ids(),
                                         recording.graphs()));
    }
    return sources;
  }

  void BeforeEnd(LiveRecording& recording, const Ending& ending) override {
    if (!heaps_ || !ending.was_recording) return;
    heaps_->AskForLastReadings(recording.end());
    TimeNs deadline = recording.Now() + 5 * kSecond;
    recording.Await(GraphSource::kLongestSnapshot, [&] {
      if (graphs_ && graphs_->IsWriting()) {
        deadline = recording.Now() + 5 * kSecond;
        return false;
      }
      return heaps_->TakeLastReadings() || recording.Now() > deadline;
    });
  }

 private:
  void OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) override {
    if (process->generates_code) heaps_->TakeExits();
  }
  void Poll(TimeNs /*now*/, bool /*is_slow_poll*/) override {
    if (!is_stopped_) heaps_->TakeExits();
  }
  void PrepareSave(TimeNs now, LateChanges& /*changes*/) override {
    if (!is_stopped_) heaps_->Take(now);
  }
  void ReportProblems(ProblemList& problems) override {
    heaps_->ReportProblems(problems, /*is_final=*/is_stopped_);
  }
  void Stop(TimeNs time) override {
    is_stopped_ = true;
    heaps_->Take(time);
  }

  const Launch& launch_;
  std::string options_;
  bool wants_events_;
  bool wants_graphs_;
  std::optional<NodeEvents> events_;
  std::optional<uint64_t> interval_;
  std::optional<NodeHeaps> heaps_;
  std::optional<NodeGraphs> graphs_;
  bool is_stopped_ = false;
};

}  // namespace

std::unique_ptr<RuntimeRun> StartNode(const RuntimeSetup& setup) {
  return std::make_unique<NodeRun>(setup);
}

std::optional<Finding> DiagnoseNode() {
  const std::optional<std::string> path = FindAnyProgram({"node", "nodejs"});
  if (!path) return std::nullopt;
  const int64_t scope = KernelSetting("yama/ptrace_scope").value_or(0);
  std::array<uint8_t, 1> byte = {};
  const bool has_call =
      !ReadProcessMemory(getpid(), reinterpret_cast<uint64_t>(&scope), byte).empty();
  if (has_call && YamaAllowsReadingMemory(scope)) {
    return Finding{"Node", Finding::Verdict::kYes,
                   *path + " names its JavaScript, also when it is running already."};
  }
  const MemoryRule rule = RuleAgainstReadingMemory(has_call ? scope : 0);
  return Finding{"Node", Finding::Verdict::kLimited,
                 fmt::format("{} names its JavaScript only if 'record' starts it, because {}.",
                             *path, rule.obstacle),
                 rule.remedy};
}

}  // namespace tracelode::record
