#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analysis/metric.h"
#include "analysis/selection.h"
#include "base/column.h"
#include "base/probing_map.h"
#include "trace/trace.h"

namespace tracelode {

struct WeightedStack {
  ThreadIndex thread;
  StackIndex stack;  // None if the trace has none for these events.
  Weight weight;
};

// The answer to every question about stacks: what each weighs, by one metric, in one selection.
struct Profile {
  const Metric* metric = nullptr;
  Column<WeightedStack> stacks;  // One for each thread and stack, ordered by stack.
  Weight total;
  // Sentences on what the selection leaves out, or on why there is nothing to show.
  std::vector<std::string> notes;
};

Profile BuildProfile(const Trace& trace, const Metric& metric, const Selection& selection);

// Adds to a total that may be as large as a damaged trace claims, and throws if it overflows.
void AddChecked(int64_t& total, int64_t amount);

// What a metric pours its events into.
class ProfileBuilder {
 public:
  void Add(ThreadIndex thread, StackIndex stack, Weight weight);
  void AddNote(std::string note) { profile_.notes.push_back(std::move(note)); }

  Profile Finish(const Metric& metric);

 private:
  void AddQueued();

  Profile profile_;
  ProbingMap<std::pair<ThreadIndex, StackIndex>, Weight> weights_;
  // Events wait here while their slots of `weights_` are fetched from memory.
  std::vector<WeightedStack> queued_;
};

}  // namespace tracelode
