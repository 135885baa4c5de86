#pragma once

#include <cstdint>
#include <vector>

#include "base/io/byte_reader.h"

namespace tracelode::pdb {

// A file, as an offset in its compiland's list of files, and a line.
struct FileLine {
  uint32_t file = UINT32_MAX;
  uint32_t line = 0;
};

// Code of an inlined call that belongs to one line. Offsets count from the procedure's start.
struct InlineRange {
  uint32_t begin = 0;
  uint32_t end = 0;
  FileLine source;
};

// Runs the little program in an inlined call's record. `start` is where the function is defined.
void DecodeInlineRanges(Bytes annotations, FileLine start, std::vector<InlineRange>& ranges);

}  // namespace tracelode::pdb
