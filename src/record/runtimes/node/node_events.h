#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/jitdump/text_logs.h"
#include "record/linux/loop/inner_ids.h"
#include "record/linux/loop/source.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// Has each Node process of the launch load the addon that reports V8's events.
void AskForNodeEvents(const Launch& launch);

// Puts the addon beside our scripts. Each of them looks for it under a name of its own.
void LinkNodeAddon(const Launch& launch, std::string_view name);

// Makes slices of the collections and deoptimisations in the addon's files.
class NodeEvents : public Source {
 public:
  // `origin` is the monotonic clock at the trace's start.
  NodeEvents(std::string folder, uint64_t origin, Trace& trace, perf::Session& session,
             InnerIds& tasks)
      : folder_(std::move(folder)),
        origin_(origin),
        trace_(trace),
        session_(session),
        tasks_(tasks) {}

  void OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) override;
  void Poll(TimeNs now, bool is_slow_poll) override;
  void Release(TimeNs named_until) override;
  void ReportProblems(ProblemList& problems) override { problems.AddAll(problems_); }
  void Finish() override { Poll(kAfterTrace, /*is_slow_poll=*/true); }
  // By then all sources have given their last names.
  void AddSlowData() override { Release(kAfterTrace); }

 private:
  struct Isolate {
    jitdump::LineFollower lines;
    ThreadIndex thread;
    std::shared_ptr<LiveCodeResolver> names;
    std::optional<TimeNs> first_map_time;  // On the log's clock.
    std::optional<TimeNs> log_start;
  };

  // It waits for the name of its code.
  struct Deoptimisation {
    TimeNs time = 0;
    uint64_t code = 0;
    std::shared_ptr<LiveCodeResolver> names;
    MarkerEvent marker;
  };

  void OpenNewFiles();
  void ReadLine(std::string_view line, Isolate& isolate);
  void ReadDeoptimisation(std::string_view fields, const Isolate& isolate);
  MarkerEvent SliceOf(const Isolate& isolate, std::string_view name, SliceCategory category);
  void AddField(std::string_view key, std::string_view text, MarkerEvent& marker);

  std::string folder_;
  uint64_t origin_;
  Trace& trace_;
  perf::Session& session_;
  InnerIds& tasks_;
  std::list<Isolate> isolates_;
  std::vector<Deoptimisation> deoptimisations_;
  ProblemList problems_;
};

}  // namespace tracelode::record
