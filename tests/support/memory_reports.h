#pragma once

#include "support/harness.h"

namespace tracelode::test {

constexpr int64_t kMiB = 1 << 20;

// The first process of 'address-space --json'.
inline Json SpaceOf(const Files& trace, Words options = {}) {
  options.emplace_back("--json");
  return Json::parse(trace.Text("address-space", options))["processes"].at(0);
}

}  // namespace tracelode::test
