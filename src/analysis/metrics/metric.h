#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/select/selection.h"
#include "trace/model/trace.h"

namespace tracelode {

class ProfileBuilder;

enum class Unit { kSamples, kNanoseconds, kBytes, kBlocks, kRanges };

// The word for a unit in JSON.
std::string_view NameOf(Unit unit);

// A metric's measure, and a second one that is summed beside it.
struct Weight {
  int64_t value = 0;
  int64_t detail = 0;
  double variance = 0;  // Of a value that is an estimate.

  // Three standard deviations.
  int64_t Error() const { return RoundEstimate(3 * std::sqrt(variance)); }

  Weight& operator+=(const Weight& other) {
    value += other.value;
    detail += other.detail;
    variance += other.variance;
    return *this;
  }
};

// One event of a metric that has a place on the time line.
struct TimedStack {
  StackIndex stack;
  TimeRange time;
  int64_t value = 0;
};

using TimedStackSink = std::function<void(ThreadIndex thread, const TimedStack& event)>;

// A way to weigh stacks. Every report and export works from this description alone.
struct Metric {
  std::string_view name;
  std::string_view meaning;  // Of a stack's weight, in a few words.
  Unit unit;

  // What Weight::detail measures, if anything. If `remainder_name` is set, it is a part of the
  // value, and that names the other part.
  std::string_view detail_name;
  Unit detail_unit;
  std::string_view remainder_name;

  // Whether the trace has the kind of data that it weighs.
  bool (*is_recorded)(const Trace& trace);
  void (*collect)(const Trace& trace, const Selection& selection, ProfileBuilder& profile);
  // The same events one by one. Null if the weights are of one moment, not of stretches of time.
  void (*list_events)(const Trace& trace, const Selection& selection,
                      const TimedStackSink& sink) = nullptr;
  // It adds each stack once, so several builders would only repeat its work.
  bool sums_by_itself = false;
  // Picks the form of the metric that suits a trace. Null if it has only one.
  const Metric& (*form_for)(const Trace& trace) = nullptr;

  const Metric& For(const Trace& trace) const {
    return form_for == nullptr ? *this : form_for(trace);
  }
  // Then one of its measures counts samples, and the other is their time.
  bool weighs_samples() const { return unit == Unit::kSamples || detail_unit == Unit::kSamples; }
  int64_t SamplesOf(Weight weight) const {
    return unit == Unit::kSamples ? weight.value : weight.detail;
  }
  TimeNs TimeOf(Weight weight) const {
    return unit == Unit::kSamples ? weight.detail : weight.value;
  }
};

extern const Metric kCpuMetric;
extern const Metric kWaitMetric;
extern const Metric kWallMetric;
extern const Metric kVmReservedMetric;
extern const Metric kVmCommittedMetric;

std::span<const Metric* const> AllMetrics();
std::vector<std::string> MetricNames();

// Throws a UsageError that lists the names.
const Metric& FindMetric(std::string_view name);

}  // namespace tracelode
