#pragma once

#include <map>
#include <utility>

#include "formats/perf/cpu_account.h"
#include "formats/perf/inferred_samples.h"

namespace tracelode::perf {

// The time that threads run after their last tick. For a short thread that is all its time, and
// less than a sample. So the remainders of threads with the same names are summed, and each whole
// period becomes a sample of the latest.
class ThreadRemainders {
 public:
  // Each name may owe or be owed up to `slack` periods, until the end.
  ThreadRemainders(const Trace& trace, InferredSamples& samples, int64_t slack)
      : trace_(trace), samples_(samples), slack_(slack * samples.period()) {}

  // The account's unused stacks stand for the remainder, where it has any.
  void Add(const CpuMoment& end, TimeNs remainder, const CpuAccount& account);
  void Finish();

 private:
  struct Balance {
    TimeNs owed = 0;
    CpuMoment latest;
  };

  const Trace& trace_;
  InferredSamples& samples_;
  TimeNs slack_;
  std::map<std::pair<StringIndex, StringIndex>, Balance> by_names_;  // Of process and thread.
};

}  // namespace tracelode::perf
