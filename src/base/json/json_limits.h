#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace tracelode::json {

// These are far above any real file. A heap profile nests two deep for each frame of its stacks.
constexpr uint64_t kLargestText = uint64_t{2} << 30;
constexpr size_t kDeepestNesting = 1000;
constexpr uint64_t kMostValues = 250'000'000;

// Some writers make 2.0 of a 2. Above 2⁵³, a double may have been rounded.
inline std::optional<uint64_t> AsWholeNumber(double number) {
  if (number < 0 || number > 0x1p53 || number != std::floor(number)) return std::nullopt;
  return static_cast<uint64_t>(number);
}

// Why a file is refused, as clauses that follow its name.
std::string DescribeExcessSize(uint64_t bytes, uint64_t limit = kLargestText);
std::string DescribeExcessNesting();
std::string DescribeExcessValues();
constexpr const char* kDamagedText = "is JSON that is cut short or damaged";

}  // namespace tracelode::json
