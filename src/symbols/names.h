#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "binary/function_ranges.h"
#include "trace/model/string_pool.h"
#include "trace/model/symbols.h"

namespace tracelode {

// An offset in a module, and the innermost place that has been found for it.
struct Lookup {
  uint64_t offset = 0;
  PlaceIndex place;
};

struct SourceLine {
  StringIndex file;
  uint32_t line = 0;
};

// The parts of a SourcePlace that are the same all through a function.
struct FunctionName {
  StringIndex text;
  StringIndex definition;
  bool is_folded = false;

  bool valid() const { return text.valid(); }
};

// What the lookups in one module found. Modules are looked up in parallel, so each has its own.
struct Names {
  StringPool strings;
  PlaceTable places;
  std::map<StringIndex, std::string> checksums;  // Of source files, as ProgramText has them.

  // Symbol files can hold any bytes.
  StringIndex AddText(std::string_view text) { return strings.InternNarrow(AsBytes(text)); }

  PlaceIndex Add(FunctionName function, SourceLine source = {}, PlaceIndex inlined_at = {}) {
    if (!function.valid()) function.text = strings.Intern("[unnamed]");
    return places.Intern({function.text, source.file, source.line, inlined_at, 0,
                          function.definition, function.is_folded});
  }
  PlaceIndex AddUnnamed(uint64_t start) { return places.Intern({.start = start}); }
};

// Those of the sorted rows whose `offset` is from `begin` up to, but not including, `end`.
template <typename Row>
std::span<Row> RowsBetween(std::span<Row> rows, uint64_t begin, uint64_t end) {
  const auto first = std::partition_point(rows.begin(), rows.end(),
                                          [&](const Row& row) { return row.offset < begin; });
  if (first == rows.end() || first->offset >= end) return {};
  return {first, std::partition_point(first, rows.end(),
                                      [&](const Row& row) { return row.offset < end; })};
}

// Whether two names at one address are of two functions, and not one function's aliases.
bool AreOfTwoFunctions(std::string_view one, std::string_view other);

bool AllHavePlaces(std::span<const Lookup> lookups);

// Gives the lookups that have no place that of the function whose range holds them.
void GroupByRange(std::span<Lookup> lookups, const FunctionRanges& ranges, Names& names);

}  // namespace tracelode
