#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "formats/perfetto/user_timing.h"
#include "formats/perfetto/v8_code.h"

namespace tracelode::perfetto {

// What two clocks read at the trace's start.
struct ClockOrigins {
  uint64_t monotonic = 0;
  uint64_t boot = 0;
};

// Reads the trace packets of one Chromium process.
class PacketReader {
 public:
  PacketReader(ClockOrigins origins, std::shared_ptr<JitNames> names)
      : origins_(origins), names_(std::move(names)) {}

  void Read(uint32_t sequence_id, Bytes bytes);
  // Other threads move code than make it, so moves wait until all sequences have been read.
  void ApplyMoves();

  std::vector<UserTiming> TakeTimings() { return std::exchange(timings_, {}); }
  // Gaps in sequences, and packets that could not be used.
  uint64_t losses() const { return losses_; }

 private:
  struct Sequence {
    uint64_t usual_clock = 0;
    V8Sequence code;
    UserTimingSequence user_timing;
  };

  ClockOrigins origins_;
  std::shared_ptr<JitNames> names_;
  std::map<uint32_t, Sequence> sequences_;
  std::vector<CodeMove> moves_;
  std::vector<UserTiming> timings_;
  uint64_t losses_ = 0;
};

}  // namespace tracelode::perfetto
