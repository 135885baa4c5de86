#pragma once

#include <functional>
#include <optional>
#include <string>

#include "speedometer/archive.h"
#include "speedometer/benchmark_server.h"

namespace tracelode::speedometer {

struct CycleOutcome {
  std::optional<CycleResult> result;
  std::string failure;
  bool is_refused = false;  // Another cycle would fail in the same way.
  bool was_interrupted = false;
};

struct CycleRequest {
  const Archive& archive;
  const RunPlan& plan;
  const Browser& browser;
  uint64_t number = 0;
  // Gets the number of finished iterations whenever it changes.
  std::function<void(uint64_t)> on_progress;
};

// Records one browser from its start to its end, into the archive's unfinished files.
CycleOutcome RunCycle(const CycleRequest& cycle, BenchmarkServer& server);

}  // namespace tracelode::speedometer
