#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "symbols/maps/source_map.h"

// A source map knows tokens, not functions. This finds the tokens that a function's name and
// position stand for.
namespace tracelode {

// As an engine reports it: the position is that of the parameters. Both count from 0.
struct GeneratedFunction {
  std::string_view name;
  int64_t line = 0;
  int64_t column = 0;
};

// Null if the position has no source.
const SourceMap::Segment* SegmentAt(const SourceMap& map, const GeneratedFunction& function);

// For a position without a column. Null unless the whole line comes from one line.
const SourceMap::Segment* SegmentOfLine(const SourceMap& map, int64_t line);

// The token that gives the function its name, or null. It has no name of its own if the name is
// the same in the source.
const SourceMap::Segment* NameSegmentOf(const SourceMap& map, const GeneratedFunction& function);

// Source maps have no identity. These two tell whether the functions lie where they should, in the
// generated script, and in its map and the sources that the map holds.
bool FitScript(std::span<const GeneratedFunction> functions, std::string_view script);
bool FitMap(std::span<const GeneratedFunction> functions, const SourceMap& map, bool has_script);

}  // namespace tracelode
