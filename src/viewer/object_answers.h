#pragma once

#include <optional>

#include "analysis/objects/heap_analysis.h"
#include "analysis/stacks/functions.h"
#include "base/json/json_writer.h"
#include "viewer/query.h"

namespace tracelode::viewer {

// The classes and keepers of one heap snapshot. It keeps the analysis of the last.
class ObjectAnswers {
 public:
  explicit ObjectAnswers(const Trace& trace) : trace_(trace) {}

  // Of "snapshot", or else of the selection's. "since" and "retainers" are as for 'objects'.
  void Write(const Query& query, JsonWriter& json);

 private:
  const Trace& trace_;
  std::optional<Functions> functions_;
  std::optional<HeapAnalysis> heap_;
};

}  // namespace tracelode::viewer
