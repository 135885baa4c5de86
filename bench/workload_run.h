#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tracelode::bench {

struct Workload {
  enum class Runtime { kNode, kChromium, kFirefox };

  Runtime runtime = Runtime::kNode;
  std::string speedometer;  // Its folder. Without it, a browser gets bench/pages.
  uint64_t depth = 0;       // Of the lists on that page.
};

struct WorkloadRun {
  double recorder_seconds = 0;
  double target_seconds = 0;
};

// Runs the workload as an ordinary user in `folder`, after the words of `recorder`. For a peer,
// V8 writes a jitdump and a perf map, for which Chromium must go without its sandbox.
WorkloadRun RunWorkload(const Workload& workload, const std::vector<std::string>& recorder,
                        bool is_for_peer, const std::string& folder);

}  // namespace tracelode::bench
