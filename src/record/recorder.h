#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "symbols/search/symbol_path.h"
#include "trace/trace.h"

// What each system's recorder offers.
namespace tracelode::record {

enum class Runtime { kNone, kNode, kChromium, kElectron, kFirefox };

constexpr uint32_t kUsualRate = 1000;
constexpr uint32_t kHighestRate = 10'000;
constexpr uint64_t kUsualHeapInterval = uint64_t{128} << 10;

// For the runtimes' own profilers. They cannot record every block, but their samples cost little.
constexpr uint64_t RuntimeHeapInterval(uint64_t interval) {
  return std::max<uint64_t>(interval / 4, 1024);
}

struct RecordRequest {
  // One of these three says what to record.
  std::vector<std::string> command;
  std::optional<OsId> pid;
  bool is_system_wide = false;

  std::string output;
  uint32_t rate = kUsualRate;  // 0 takes no samples.
  std::optional<TimeNs> duration;
  bool has_waits = true;
  std::optional<std::string> user;
  std::optional<Runtime> runtime;  // Otherwise it is recognised.
  bool runs_gecko_profiler = false;
  bool records_vm = false;
  std::optional<uint64_t> heap_interval;  // The mean bytes between samples; 0 records every block.
  std::vector<std::string> url_filters;
  std::optional<SymbolPath> symbols;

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
};

// One sentence for the user.
using Tell = std::function<void(std::string_view)>;

// Throws an Error if it cannot record, or could not write all that it recorded.
RecordResult Record(const RecordRequest& request, const Tell& tell, Progress& progress);

struct Machine {
  std::string system;
  std::string processor;
  uint64_t cpu_count = 0;
  uint64_t memory_bytes = 0;
  std::string host;
};

Machine DescribeMachine();

struct FoundProgram {
  std::string path;
  Runtime runtime = Runtime::kNone;
};

// By its path, or on the PATH.
std::optional<FoundProgram> LookUpProgram(const std::string& name);

// `user` is that of a RecordRequest.
bool RunsCommandsAsRoot(const std::optional<std::string>& user);

struct Finding {
  enum class Verdict { kYes, kLimited, kNo };

  std::string topic;
  Verdict verdict = Verdict::kYes;
  std::string detail;
  std::string remedy;
};

// What this user can record on this machine, found by trying.
std::vector<Finding> Diagnose();

}  // namespace tracelode::record
