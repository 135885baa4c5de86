#pragma once

#include <cstdint>
#include <tuple>

#include "base/containers/intern_table.h"
#include "compare/comparison.h"
#include "trace/model/indexes.h"

namespace tracelode {

// A function as the runs of one side have it.
struct SeenCode {
  Side side = kBefore;
  CodeKind kind = CodeKind::kUnknown;
  StringIndex name;
  StringIndex origin;  // A module, or a URL without its port.
  uint32_t line = 0;
  uint32_t column = 0;
  StringIndex build;       // Only if the name is an offset.
  StringIndex definition;  // These two as in SourcePlace.
  bool is_folded = false;

  auto Key() const { return std::tie(side, name, origin, line, column); }
  bool operator==(const SeenCode&) const = default;
};

using SeenIndex = Index<struct SeenCodeTag>;
using SeenCodes = InternTable<SeenIndex, SeenCode>;

}  // namespace tracelode
