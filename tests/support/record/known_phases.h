#pragma once

#include "support/record/recorded.h"

// What examples/phases.js must look like, in any engine.
namespace tracelode::test {

inline void ExpectKnownCallChains(const Counts& stacks) {
  const int64_t all = WeightOf(stacks, {"main"});
  EXPECT_GT(all, 300);
  const auto expect_under = [&](const Words& chain, const Words& inner) {
    EXPECT_GT(WeightOf(stacks, chain), all / 100) << chain.back();
    EXPECT_GE(WeightOf(stacks, chain), WeightOf(stacks, inner) * 97 / 100) << chain.back();
  };
  expect_under({"main", "phaseScript", "fibonacci"}, {"fibonacci"});
  expect_under({"main", "phaseWasm", "wasmLoop", "scramble"}, {"main", "scramble"});
  expect_under({"main", "phaseSort", "byLastDigits"}, {"byLastDigits"});
}

}  // namespace tracelode::test
