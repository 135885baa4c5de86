#pragma once

#include <filesystem>
#include <string>

#include "support/record/recorded.h"

namespace tracelode::test {

// A file of the runtimes and drivers that './dev test --full' installs.
inline std::string Provided(const std::string& path) {
  return TRACELODE_BUILD_DIR "/runtimes/" + path;
}

#define SKIP_WITHOUT(path)                                                             \
  do {                                                                                 \
    if (!std::filesystem::exists(path)) GTEST_SKIP() << (path) << " is not installed"; \
  } while (false)

// The percentage of `heavy` in a workload that gives it three times the work of `light`.
inline double HeavyShare(const Counts& stacks, const std::string& heavy = "heavy",
                         const std::string& light = "light") {
  const auto weight = static_cast<double>(WeightOf(stacks, {heavy}));
  return 100 * weight / (weight + static_cast<double>(WeightOf(stacks, {light})));
}

}  // namespace tracelode::test
