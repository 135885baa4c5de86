#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/io/inputs.h"
#include "trace/model/trace.h"

// The profile that Firefox's own profiler saves, with its stacks as rows of a trace.
namespace tracelode::gecko {

struct GeckoSample {
  TimeNs time = 0;
  StackIndex stack;
  bool is_idle = false;
  bool has_script = false;  // JavaScript or Wasm.
  bool has_cpu_use = false;
};

struct GeckoMarker {
  enum class Phase { kInstant, kInterval, kBegin, kEnd };

  Phase phase = Phase::kInstant;
  TimeRange time;
  StringIndex provider;
  StringIndex name;
  std::vector<MarkerField> fields;
  StackIndex stack;
  SliceCategory category = SliceCategory::kNone;
  uint64_t track = 0;  // It pairs a request's begin and end.
};

struct GeckoAllocation {
  TimeNs time = 0;
  StackIndex stack;
  uint64_t size = 0;
};

struct GeckoThread {
  OsId tid = kUnknownOsId;
  std::string name;
  std::vector<GeckoSample> samples;  // In time order.
  std::vector<GeckoMarker> markers;
  std::vector<GeckoAllocation> allocations;  // In time order.
};

struct GeckoProcess {
  OsId pid = kUnknownOsId;
  std::string name;
  uint32_t period_ns = 0;
  std::vector<GeckoThread> threads;
  std::vector<ModuleLoad> loads;  // Without their process.
  std::vector<std::pair<TimeNs, int64_t>> heap_changes;
  std::string site;
  std::optional<TimeNs> overwritten_until;  // The profiler's buffer is a ring.
};

struct GeckoProfile {
  // Times count from the parent process's start. On Linux, this is the monotonic clock then.
  std::optional<uint64_t> monotonic_start;
  int64_t unix_start_ns = 0;
  std::string system;
  uint32_t cpu_count = 0;
  std::vector<GeckoProcess> processes;
};

// Each has those of the next too.
enum class MarkerChoice { kAll, kSlices, kUserTiming };

// Throws an Error if the file is no such profile.
GeckoProfile ParseGeckoProfile(const Input& file, MarkerChoice markers, Trace& trace);

}  // namespace tracelode::gecko
