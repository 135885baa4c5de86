#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "record/request.h"

namespace tracelode::speedometer {

struct Browser {
  std::string name;  // Of its folder in the archive.
  std::string program;
  bool is_firefox = false;
  bool has_sandbox = true;
  // Each cycle starts it twice, and takes the score from the start without engine events.
  bool is_scored_apart = false;
};

// All that must be the same in every cycle of an archive.
struct Settings {
  std::vector<Browser> browsers;
  uint64_t iterations = 10;
  std::vector<std::string> suites;  // Empty for the benchmark's own choice.
  bool is_headless = false;
  uint32_t rate = record::kUsualRate;
  bool has_waits = true;
  std::optional<uint64_t> heap_interval;
  bool records_vm = false;
  bool runs_gecko_profiler = false;
  bool has_engine_events = true;
};

// The rest, which may change when a run is resumed.
struct RunPlan {
  std::string benchmark_folder;
  uint64_t cycles = 0;
  TimeNs settling = 0;  // From the page's load to its first iteration.
  TimeNs timeout = 0;   // For the start, and for each iteration.
  std::optional<std::string> user;
  std::optional<record::ForeignTasks> foreign_tasks;
  std::optional<SymbolPath> symbols;
};

}  // namespace tracelode::speedometer
