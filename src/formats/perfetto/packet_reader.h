#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "formats/perfetto/heap_samples.h"
#include "formats/perfetto/memory_totals.h"
#include "formats/perfetto/user_timing.h"
#include "formats/perfetto/v8_code.h"

namespace tracelode::perfetto {

// What two clocks read at the trace's start.
struct ClockOrigins {
  uint64_t monotonic = 0;
  uint64_t boot = 0;
};

// Reads the trace packets of Chromium. Code goes to `names`, which are of one process. Without
// them, only Wasm code and builtins are kept.
class PacketReader {
 public:
  PacketReader(ClockOrigins origins, std::shared_ptr<JitNames> names)
      : origins_(origins), names_(std::move(names)) {}

  void Read(uint32_t sequence_id, Bytes bytes);
  // Other threads move code than make it, so moves wait until all sequences have been read.
  void ApplyMoves();

  std::vector<UserTiming> TakeTimings() { return std::exchange(timings_, {}); }
  std::vector<NativeSnapshot> TakeSnapshots() { return std::exchange(snapshots_, {}); }
  // The last of each sequence, which is whole only if its writer had the time to finish it.
  std::vector<NativeSnapshot> TakeOpenSnapshots();
  std::vector<MemoryReading> TakeReadings() { return std::exchange(readings_, {}); }
  std::vector<IsolateTag> TakeIsolateTags() { return std::exchange(isolate_tags_, {}); }

  std::vector<OutsideCode> TakeOutsideCode() { return std::exchange(outside_code_, {}); }

  // Gaps in sequences, and packets that could not be used.
  uint64_t losses() const { return losses_; }

 private:
  // A sequence's own clock, on which each timestamp counts from the one before.
  struct SteppedClock {
    uint64_t id = 0;
    uint64_t unit_ns = 1;
    uint64_t base_clock = 0;
    uint64_t reading = 0;  // Of the base clock.
  };

  struct Sequence {
    uint64_t usual_clock = 0;
    std::optional<SteppedClock> stepped;
    HeapSequence heap;
    V8Sequence code;
    UserTimingSequence user_timing;
  };

  static void ReadClocks(const Message& snapshot, Sequence& sequence);
  TimeNs TimeOf(const Message& packet, Sequence& sequence) const;

  ClockOrigins origins_;
  std::shared_ptr<JitNames> names_;
  std::map<uint32_t, Sequence> sequences_;
  std::vector<CodeMove> moves_;
  std::vector<UserTiming> timings_;
  std::vector<NativeSnapshot> snapshots_;
  std::vector<MemoryReading> readings_;
  std::vector<IsolateTag> isolate_tags_;
  std::vector<OutsideCode> outside_code_;
  uint64_t losses_ = 0;
};

}  // namespace tracelode::perfetto
