#pragma once

#include <cstdint>
#include <string>

// Judges the stacks of Tracelode, perf and samply by one rule: a stack is whole if its root lies
// in a program's entry or in the C library's start of a thread.
namespace tracelode::bench {

struct StackQuality {
  uint64_t samples = 0;
  uint64_t whole = 0;
  uint64_t jit_frames = 0;
  uint64_t named_jit_frames = 0;
};

StackQuality JudgeTlode(const std::string& path);
// The output of 'perf script -F ip,sym,dso'.
StackQuality JudgePerfScript(const std::string& path);
// The JSON of 'samply import --save-only'.
StackQuality JudgeSamplyProfile(const std::string& path);

}  // namespace tracelode::bench
