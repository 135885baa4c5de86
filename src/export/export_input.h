#pragma once

#include <string>
#include <vector>

#include "analysis/metrics/profile.h"
#include "analysis/select/selection.h"
#include "analysis/stacks/functions.h"
#include "labels/label_rules.h"
#include "trace/model/trace.h"

namespace tracelode {

// What a format of one metric is written from.
struct ExportInput {
  const Trace& trace;
  const Selection& selection;
  const Profile& profile;
  const Functions& functions;
  const LabelRules* rules = nullptr;  // Otherwise the built-in ones.

  const Metric& metric() const { return profile.metric; }
  // The metric and the trace's first file, as in "cpu in trace.etl".
  std::string Title() const;
  // The profile's notes and the trace's problems. Whoever gets the file cannot run 'info'.
  std::vector<std::string> Caveats() const;
  // From the first selected moment of the trace to the last.
  TimeRange SelectedTime() const;

  // The metric's events in time order. Where it has no times, each stack is one event at the end.
  Table<ThreadIndex, Column<TimedStack>> EventsByThread() const;
  // Those that touch the selection, in time order.
  Table<ThreadIndex, std::vector<const Marker*>> MarkersByThread() const;
};

}  // namespace tracelode
