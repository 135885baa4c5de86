#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "formats/perfetto/heap_samples.h"
#include "formats/perfetto/memory_totals.h"
#include "formats/perfetto/track_events.h"
#include "formats/perfetto/v8_code.h"
#include "trace/trackers/clock_tracker.h"

namespace tracelode::perfetto {

// What two clocks showed at a recording's start.
struct ClockOrigins {
  uint64_t monotonic = 0;
  uint64_t boot = 0;
};

// Reads the trace packets of Chromium. Code goes to `names`, which are of one process. Without
// them, only Wasm code and builtins are kept.
class PacketReader {
 public:
  // For a file, whose times are the monotonic clock's own.
  PacketReader() = default;
  // For a recording, whose times count from its start.
  PacketReader(ClockOrigins origins, std::shared_ptr<LiveCodeResolver> names);

  void Read(uint32_t sequence_id, Bytes bytes);
  // The same for all but track events, which a file has more kinds of. Returns the packet's time.
  TimeNs ReadAllButEvents(uint32_t sequence_id, const Message& packet);
  // Other threads move code than make it, so moves wait until all sequences have been read.
  void ApplyMoves();

  // See TrackEventSequence.
  void CloseOpenSlices(TimeNs time);

  std::vector<TrackEvent> TakeEvents() { return std::exchange(events_, {}); }
  std::vector<ThreadName> TakeThreadNames() { return std::exchange(thread_names_, {}); }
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
  struct IncrementalClock {
    ClockId id{};
    uint64_t unit_ns = 1;
    ClockTimestamp latest;  // On the clock that it was started from.
  };

  struct Sequence {
    bool has_packets = false;
    std::optional<ClockId> default_clock;
    std::optional<IncrementalClock> incremental;
    HeapSequence heap;
    V8Sequence code;
    TrackEventSequence events;
  };

  void ReadClocks(const Message& snapshot, Sequence& sequence);
  TimeNs TimeOf(const Message& packet, Sequence& sequence) const;

  uint64_t origin_ = 0;
  bool is_recording_ = false;
  ClockTracker clocks_;
  ClockId primary_clock_ = ClockId::kMonotonic;  // Of the packets that name none.
  std::shared_ptr<LiveCodeResolver> names_;
  std::map<uint32_t, Sequence> sequences_;
  std::vector<CodeMove> moves_;
  std::vector<TrackEvent> events_;
  std::vector<ThreadName> thread_names_;
  std::vector<NativeSnapshot> snapshots_;
  std::vector<MemoryReading> readings_;
  std::vector<IsolateTag> isolate_tags_;
  std::vector<OutsideCode> outside_code_;
  uint64_t losses_ = 0;
};

}  // namespace tracelode::perfetto
