#pragma once

#include <cstdint>
#include <vector>

#include "formats/perf/session.h"

namespace tracelode::record {

// Only root gets a stack with each context switch. But a thread that waits for long holds still,
// and its owner may read its stack from memory.
class WaitInspector {
 public:
  WaitInspector(perf::Session& session, uint64_t origin) : session_(session), origin_(origin) {}

  // `now` is the time up to which the session has had its records.
  void InspectLongWaits(TimeNs now);
  // For the waits that outlast the recording, whose calls the probe never reports.
  void InspectAllWaits();

 private:
  // The longest first.
  std::vector<perf::ThreadState*> UninspectedSince(TimeNs time);
  void Inspect(perf::ThreadState& thread);

  perf::Session& session_;
  uint64_t origin_;
  TimeNs next_look_ = 0;
  TimeNs paid_until_ = kBeforeTrace;
  std::vector<uint8_t> stack_ = std::vector<uint8_t>(size_t{32} << 10);
};

}  // namespace tracelode::record
