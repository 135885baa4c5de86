#include "base/json/json_limits.h"

#include <fmt/core.h>

#include "base/text/units.h"

namespace tracelode::json {

std::string DescribeExcessSize(uint64_t bytes, uint64_t limit) {
  return fmt::format("is {} of JSON, and the limit is {}; record less", FormatBytes(bytes),
                     FormatBytes(limit));
}

std::string DescribeExcessNesting() {
  return fmt::format("is JSON that is nested more than {} deep, which is the limit",
                     FormatCount(kDeepestNesting));
}

std::string DescribeExcessValues() {
  return fmt::format("is JSON of more than {} values, which is the limit; record less",
                     FormatCount(kMostValues));
}

}  // namespace tracelode::json
