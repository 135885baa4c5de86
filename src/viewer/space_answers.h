#pragma once

#include <optional>

#include "analysis/memory/address_space.h"
#include "base/json/json_writer.h"
#include "viewer/query.h"

namespace tracelode::viewer {

// One process's address space at one moment. It keeps the last, since zooming asks for it again.
class SpaceAnswers {
 public:
  explicit SpaceAnswers(const Trace& trace) : trace_(trace) {}

  // Its totals, and the addresses from "low" to "high" as a few thousand cells.
  void Write(const Query& query, JsonWriter& json);

 private:
  void WriteTotals(const SpaceView& view, JsonWriter& json) const;

  const Trace& trace_;
  std::optional<SelectionRequest> request_;
  std::vector<SpaceView> views_;
};

}  // namespace tracelode::viewer
