#pragma once

#include <random>
#include <string>

#include "support/harness.h"

namespace tracelode::test {

// Damages a file in seeded ways. Each result must be read, or refused in one line.
inline void ExpectToSurviveChanges(const std::string& original, int rounds) {
  std::mt19937 random(1);
  int read = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string bytes = original;
    if (round % 4 == 0) bytes.resize(random() % bytes.size());
    for (int change = 0; change < 4 && !bytes.empty(); ++change) {
      // Headers are near the start. A digit keeps JSON valid.
      char& byte = bytes[random() % std::min<size_t>(bytes.size(), change == 0 ? 1024 : SIZE_MAX)];
      if (original[0] != '{') byte = static_cast<char>(random());
      if (original[0] == '{' && byte >= '0' && byte <= '9')
        byte = static_cast<char>('1' + random() % 9);
    }
    const Outcome outcome = FileOf(bytes).Try("report", {"--tree", "--no-symbols"});
    read += outcome.status == 0 ? 1 : 0;
    EXPECT_TRUE(outcome.status == 0 || IsRefused(outcome, 1, "trace.etl"))
        << round << ": " << outcome.messages;
  }
  EXPECT_GT(read, rounds / 3);
}

}  // namespace tracelode::test
