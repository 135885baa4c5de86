#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "record/linux/loop/graph_source.h"
#include "record/linux/loop/inner_ids.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// After PrepareNode(), with an interval.
void AskForNodeGraphs(const HeapGraphRequest& request, Launch& launch);

// Finds the heap snapshots that node_graph.cjs has written, while their threads are still known.
class NodeGraphs : public Source {
 public:
  // `origin` is the monotonic clock at the trace's start.
  NodeGraphs(std::string folder, uint64_t origin, InnerIds& tasks, GraphSource& graphs)
      : folder_(std::move(folder)), origin_(origin), tasks_(tasks), graphs_(graphs) {}

  // Whether a process that still runs is writing one.
  bool IsWriting() const;

 private:
  void OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) override;
  void Poll(TimeNs now, bool is_slow_poll) override;
  void Finish() override;

  void TakeFinished();
  // The names of the threads that have such a file, unless it has been taken.
  std::vector<std::string> TasksOfFiles(std::string_view prefix) const;

  std::string folder_;
  uint64_t origin_;
  InnerIds& tasks_;
  GraphSource& graphs_;
  std::set<std::string> taken_paths_;
  std::set<std::string> out_of_memory_;  // Tasks.
};

}  // namespace tracelode::record
