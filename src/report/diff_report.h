#pragma once

#include <cstddef>
#include <optional>

#include "base/io/output.h"
#include "compare/comparison.h"

namespace tracelode {

struct DiffListing {
  bool has_noise = false;  // Rows that are no findings are listed too.
  size_t limit = SIZE_MAX;
  std::optional<double> gate;  // The share of --fail-above.
};

void WriteDiffText(const Comparison& comparison, const DiffListing& listing, Output& out);
void WriteDiffJson(const Comparison& comparison, const DiffListing& listing, Output& out);

}  // namespace tracelode
