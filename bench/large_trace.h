#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace tracelode::bench {

// A busy browser on 8 CPUs. Stacks have 20 to 80 frames, drawn evenly from the JIT methods and
// from 100,000 places in modules. A quarter have a separate kernel part.
struct TraceShape {
  uint64_t samples = 2'300'000;
  uint64_t repeated_stacks = 200'000;
  uint64_t jit_methods = 50'000;
  // How many inner frames of a user stack are its own. The outer ones lie on one of 2,000 trunks
  // that all stacks share.
  uint32_t own_frames = 10;
  // The share of samples whose stack no other sample has.
  uint32_t unique_percent = 0;
  // If not 0, after this many samples a new function takes the address of an old one.
  uint32_t samples_per_reload = 0;
};

// What the generator knows to be in the file.
struct TraceTruth {
  uint64_t bytes = 0;
  std::map<std::string, int64_t> self_samples_by_jit_function;
};

// The same shape always gives the same file.
TraceTruth WriteLargeTrace(const TraceShape& shape, const std::string& path);

}  // namespace tracelode::bench
