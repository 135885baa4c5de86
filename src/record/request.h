#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/search/symbol_path.h"
#include "trace/model/trace.h"

// What a user asks of either system's recorder, and gets back.
namespace tracelode::record {

#ifdef _WIN32
constexpr bool kRecordsThroughEtw = true;
#else
constexpr bool kRecordsThroughEtw = false;
#endif

struct Runtime;

constexpr uint32_t kUsualRate = 1000;
constexpr uint32_t kHighestRate = 10'000;
// A prime, so that it does not keep step with a loop.
constexpr uint64_t kUsualFaultPeriod = 31;
constexpr uint64_t kUsualHeapInterval = uint64_t{128} << 10;

// For the runtimes' own profilers. They cannot record every block, but their samples cost little.
constexpr uint64_t RuntimeHeapInterval(uint64_t interval) {
  return std::max<uint64_t>(interval / 4, 1024);
}

// Heap snapshots are taken at the end in any case.
struct HeapGraphRequest {
  std::vector<std::string> marks;  // Globs.
  bool keeps_strings = false;
};

// Scheduled tasks that wrap xperf.
struct ForeignTasks {
  std::string start;
  std::string stop;
  std::vector<std::string> files;  // That the second writes.
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is only one.
struct RecordRequest {
  // One of these three says what to record. On Windows, a command can go with the last.
  std::vector<std::string> command;
  std::optional<OsId> pid;
  bool is_system_wide = false;

  std::string output;
  uint32_t rate = kUsualRate;  // 0 takes no samples.
  std::optional<TimeNs> duration;
  bool has_waits = true;
  std::optional<std::string> user;
  const Runtime* runtime = nullptr;  // Otherwise it is recognised.
  bool has_engine_events = true;
  bool runs_gecko_profiler = false;  // For script stacks.
  bool keeps_scripts = false;        // The text of those that a stack passes through.
  bool records_vm = false;
  bool records_io = false;    // On Windows.
  uint64_t fault_period = 0;  // The stack is copied at one page fault in so many; 0 records none.
  std::optional<uint64_t> heap_interval;  // The mean bytes between samples; 0 records every block.
  std::optional<HeapGraphRequest> heap_graph;  // It needs a heap_interval and a command.
  std::vector<std::string> url_filters;
  std::optional<uint64_t> max_bytes;
  std::optional<TimeNs> kept_time;  // Only so much of the end is kept.
  std::optional<SymbolPath> symbols;

  // For ETW.
  std::vector<std::string> providers;
  bool keeps_etl = false;
  std::optional<ForeignTasks> foreign_tasks;

  // These serve a caller that drives the command.
  std::map<std::string, std::string> environment;
  std::string firefox_preferences;  // Lines for the user.js of a temporary profile.
  std::string command_log;          // A file for its output, in place of ours.
  std::function<bool()>
      is_finished;                 // It is asked often, and ends the recording as a duration does.
  bool leaves_no_process = false;  // Not after the command's own end, nor if we are killed.
};

struct RecordResult {
  int status = 0;  // The command's.
  uint64_t samples = 0;
  uint64_t bytes = 0;
  TimeNs duration = 0;
  ProblemList problems;
  std::vector<std::string> additions;  // The flags and variables that the command was given.
  bool was_interrupted = false;
  bool has_ended_itself = false;  // On Linux: the command did, before the recording was stopped.
  bool has_kept_earlier_trace = false;  // Nothing ran, so nothing was written.
  bool is_system_wide = false;          // Some file tells of other processes than those asked for.
};

// One sentence for the user.
using Tell = std::function<void(std::string_view)>;

}  // namespace tracelode::record
