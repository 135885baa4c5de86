#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/select/selection.h"
#include "trace/model/trace.h"

namespace tracelode {

class ProfileBuilder;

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
// The subject is empty if it is unknown.
using SubjectSink = std::function<void(std::string_view subject, Weight weight)>;

// The events that a metric weighs.
enum class MetricData { kSamples, kWaits, kHeaps, kHeapGraphs, kAddressSpaces, kStackEvents };

// The parts of a SelectionRequest that only some metrics heed.
struct MetricFilters {
  bool idle = false;
  bool wait_part = false;
  bool open_waits = false;
  bool allocators = false;
};

// A way to weigh stacks. Every report and export, and the viewer's page, work from this
// description alone.
struct Metric {
  std::string name;
  std::string meaning;  // Of a stack's weight, in a few words.
  Unit unit = Unit::kEvents;

  // What Weight::detail measures, if anything. If `remainder_name` is set, it is a part of the
  // value, and that names the other part.
  std::string_view detail_name;
  Unit detail_unit = Unit::kSamples;
  std::string_view remainder_name;

  MetricData data = MetricData::kStackEvents;
  MetricFilters filters;
  std::string_view record_flag;  // What `record` needs for it, if anything.

  // Whether the trace has the kind of data that it weighs.
  std::function<bool(const Trace&)> is_recorded;
  std::function<void(const Trace&, const Selection&, ProfileBuilder&)> collect;
  // The same events one by one. Null unless they are stretches of time.
  void (*list_events)(const Trace& trace, const Selection& selection,
                      const TimedStackSink& sink) = nullptr;
  // What else than stacks its weight can be listed by, such as "file". Empty for nothing.
  std::string subject;
  std::function<void(const Trace&, const Selection&, const SubjectSink&)> list_subjects;
  // It adds each stack once, so several builders would only repeat its work.
  bool sums_by_itself = false;
  // Picks the form of the metric that suits a trace. Null if it has only one.
  std::function<Metric(const Trace&)> form_for;

  Metric For(const Trace& trace) const { return form_for ? form_for(trace) : *this; }
  // Then one of its measures counts samples, and the other is their time.
  bool weighs_samples() const { return data == MetricData::kSamples; }
  bool weighs_memory() const {
    return data == MetricData::kHeaps || data == MetricData::kHeapGraphs ||
           data == MetricData::kAddressSpaces;
  }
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
extern const Metric kHeapGraphMetric;  // It needs AddDominatorStacks().
extern const Metric kVmReservedMetric;
extern const Metric kVmCommittedMetric;

// It weighs the stack events whose type has that name, in whichever trace.
Metric StackEventMetric(const std::string& name);

// The metrics that are known without a trace.
std::vector<std::string> StandardMetricNames();
// Any other name is taken for a type of stack event.
Metric MetricNamed(const std::string& name);
// A file from elsewhere may have stack events with the name of a standard metric. They take its
// place, unless that would hide the trace's samples.
Metric MetricIn(const Trace& trace, const Metric& metric);

// The standard ones, recorded or not, and then the trace's own. Each has its form for the trace.
std::vector<Metric> MetricsOf(const Trace& trace);
// One of those. Throws a UsageError that lists the names.
Metric FindMetric(const Trace& trace, std::string_view name);
// `cpu`, unless the trace has stack events or heap graphs in place of samples.
Metric DefaultMetricOf(const Trace& trace);

}  // namespace tracelode
