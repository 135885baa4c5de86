#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace tracelode::json {

// These are far above any real file. A heap profile nests two deep for each frame of its stacks.
constexpr uint64_t kLargestText = uint64_t{2} << 30;
constexpr size_t kDeepestNesting = 1000;
constexpr uint64_t kMostValues = 250'000'000;

// Why a file is refused, as clauses that follow its name.
std::string DescribeExcessSize(uint64_t bytes, uint64_t limit = kLargestText);
std::string DescribeExcessNesting();
std::string DescribeExcessValues();
constexpr const char* kDamagedText = "is JSON that is cut short or damaged";

}  // namespace tracelode::json
