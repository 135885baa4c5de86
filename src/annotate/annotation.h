#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "analysis/stacks/functions.h"
#include "analysis/stacks/stack_paths.h"
#include "symbols/search/symbol_path.h"
#include "symbols/sources/source_path.h"

namespace tracelode {

// Where a trace's binaries, source maps and source files are looked for.
struct CodeLocations {
  SymbolPath symbols;
  SourcePath sources;
};

// A question about the inside of one function.
struct AnnotationRequest {
  const Trace& trace;
  const Functions& functions;
  std::span<const WeightedPath> paths;
  FunctionIndex function;
  const CodeLocations& locations;
  // How many rows to show around each that has weight. Without it, a short function is whole.
  std::optional<size_t> context;
};

// `self` counts where the function is innermost, and `total` also what it calls or has inlined.
struct RowWeight {
  int64_t self = 0;
  int64_t total = 0;
};

}  // namespace tracelode
