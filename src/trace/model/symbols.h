#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

#include "base/containers/hash.h"
#include "base/containers/intern_table.h"
#include "base/containers/table.h"
#include "trace/model/code.h"
#include "trace/model/indexes.h"

// What symbol files and source maps add to a trace.
namespace tracelode {

// How much a symbol file tells, from least to most. .tlode files hold these values.
enum class SymbolDetail : uint8_t {
  kNone,
  kRanges,     // Where functions begin and end, but no names.
  kExports,    // The names that other modules link to.
  kPublics,    // The names that the linker saw, without sizes.
  kFunctions,  // Every function.
  kLines,      // Also files, lines and inlined calls.
};

// The word that reports and JSON use.
std::string_view NameOf(SymbolDetail detail);

// A position in a native function.
struct SourcePlace {
  StringIndex function;  // None if only its start is known.
  StringIndex file;
  uint32_t line = 0;      // 0 is unknown.
  PlaceIndex inlined_at;  // The call that the compiler replaced by this function. A lower index.
  uint64_t start = 0;     // The offset of a function without a name.
  // Tells functions of one name apart, as FILE, FILE:LINE or FILE:LINE:COLUMN. None where the name
  // is unique by the language's rules.
  StringIndex definition;
  bool is_folded = false;  // The linker has given other functions the same code.

  auto Key() const { return std::tie(function, line, inlined_at, start); }
  bool operator==(const SourcePlace&) const = default;
};

using PlaceTable = InternTable<PlaceIndex, SourcePlace>;

// What named a module's frames.
struct ModuleSymbols {
  SymbolDetail detail = SymbolDetail::kNone;
  StringIndex source;  // The file's path or URL.

  bool operator==(const ModuleSymbols&) const = default;
};

struct Symbols {
  PlaceTable places;
  // These two end after the last row that has symbols: read them with GetOrDefault().
  Table<FrameIndex, PlaceIndex> of_frame;  // The innermost place.
  Table<ModuleIndex, ModuleSymbols> of_module;
  // What generated JavaScript functions were in their sources.
  HashMap<JitFunctionIndex, JitFunction> originals;
  // The lines that their frames were at, in those sources.
  HashMap<FrameIndex, uint32_t> original_lines;
};

}  // namespace tracelode
