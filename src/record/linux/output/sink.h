#pragma once

#include <optional>
#include <string>

#include "trace/model/late_changes.h"
#include "trace/model/trace.h"

namespace tracelode::record {

// Where a recording's events go.
class Sink {
 public:
  virtual ~Sink() = default;

  // From now on the stacks of CPU events are nodes of `stacks`, and not of the trace's own tree.
  virtual void BeginCpuStacks(const StackTree& stacks) = 0;
  // Takes what the trace has gained up to its duration, and empties at least its table of blocks.
  virtual void Take(const LateChanges& changes, bool has_stopped) = 0;
  // Why it can take no more, for the user.
  virtual std::optional<std::string> CauseOfEnd() { return std::nullopt; }
  virtual void ReportProblems(ProblemList& /*problems*/) const {}
  // After the last Take(): the trace that the file now holds.
  virtual Trace& Complete() = 0;
};

}  // namespace tracelode::record
