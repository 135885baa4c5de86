#include <gtest/gtest.h>

#include <random>

#include "trace/code/code_index.h"

namespace tracelode {
namespace {

constexpr uint64_t kAddresses = 90;
constexpr TimeNs kTimes = 300;
constexpr int kNoCode = -1;

using Memory = std::array<int, kAddresses>;

// Plays random loads and unloads on the timeline, and on a plain array for every moment.
std::vector<Memory> Play(uint32_t seed, CodeTimeline& timeline) {
  std::mt19937 random(seed);
  std::vector<Memory> history;
  Memory memory;
  memory.fill(kNoCode);
  for (TimeNs time = 0; time < kTimes; ++time) {
    const uint64_t begin = 1 + random() % (kAddresses - 2);
    const uint64_t end =
        std::min(kAddresses - 1, begin + 1 + random() % (random() % 8 == 0 ? 60 : 5));
    const bool unloads =
        memory[begin] != kNoCode && memory[begin - 1] != memory[begin] && random() % 2 == 0;
    const int code = unloads ? memory[begin] : static_cast<int>(time);
    for (uint64_t address = begin; address < (unloads ? begin + 1 : end); ++address) {
      std::replace(memory.begin(), memory.end(), int{memory[address]}, kNoCode);
    }
    if (!unloads) std::fill(&memory[begin], &memory[end], code);
    timeline.Observe(unloads ? Observation::kEnd : Observation::kStart, time, {begin, end}, code);
    history.push_back(memory);
  }
  return history;
}

TEST(CodeIndex, AgreesWithAnArrayOfEveryMoment) {
  for (uint32_t seed = 0; seed < 5; ++seed) {
    CodeTimeline timeline;
    const std::vector<Memory> history = Play(seed, timeline);
    const CodeIndex index(timeline.spans());
    for (TimeNs time = 0; time < kTimes; ++time) {
      for (uint64_t address = 0; address < kAddresses; ++address) {
        const CodeIndex::Entry* found = nullptr;
        CodeIndex::Query query = {address, time, {0, kTimes}};
        index.Find({&query, 1}, {&found, 1});
        const TimeRange valid = query.valid;
        const int code = found == nullptr ? kNoCode : static_cast<int>(found->code);
        ASSERT_TRUE(valid.Contains(time));
        for (TimeNs other = valid.begin; other < valid.end; ++other) {
          ASSERT_EQ(code, history[other][address]) << seed << " " << time << " " << address;
        }
      }
    }
  }
}

}  // namespace
}  // namespace tracelode
