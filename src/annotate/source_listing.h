#pragma once

#include <optional>
#include <string>
#include <vector>

#include "annotate/annotation.h"
#include "symbols/sources/source_search.h"

namespace tracelode {

struct SourceRow {
  uint32_t line = 0;
  RowWeight weight;
  std::optional<std::string> text;
};

// The shown lines of one file. Without its text, they are only those that have weight.
struct SourceExcerpt {
  std::string_view file;
  SourceProof proof = SourceProof::kNone;
  std::string origin;  // These two as in SourceText.
  std::string note;
  std::vector<SourceRow> rows;
};

struct SourceListing {
  Weight self;
  Weight total;
  std::vector<SourceExcerpt> files;  // The heaviest first. Macros can bring in several.
  RowWeight unplaced;                // At no known line.
  std::vector<std::string> notes;
};

SourceListing ListSource(const AnnotationRequest& request);

// The text of a file in which the function has lines. `frame` is any of the function's.
SourceText FindTextOf(const AnnotationRequest& request, FrameIndex frame, StringIndex file);

}  // namespace tracelode
