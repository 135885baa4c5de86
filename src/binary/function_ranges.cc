#include "binary/function_ranges.h"

#include <utility>

#include "base/containers/search.h"

namespace tracelode {

FunctionRanges::FunctionRanges(std::vector<FunctionRange> ranges) : ranges_(std::move(ranges)) {
  std::erase_if(ranges_, [](const FunctionRange& range) { return range.end <= range.begin; });
  SortBy(ranges_, &FunctionRange::begin);
}

const FunctionRange* FunctionRanges::Containing(uint64_t offset) const {
  return RowContaining(ranges_, offset);
}

FunctionRanges::Window FunctionRanges::SymbolWindow(uint64_t offset) const {
  const FunctionRange* range = LastAtOrBefore(ranges_, offset, &FunctionRange::begin);
  if (range == nullptr) return {0, offset};
  if (offset >= range->end) return {range->end, offset};
  if (range->function != range->begin) return {range->function, range->function};
  return {range->begin, offset};
}

}  // namespace tracelode
