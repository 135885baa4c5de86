#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "formats/perf/session.h"
#include "probe/calls/call_ring.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/os/shared_memory.h"

namespace tracelode::record {

// The recorder's end of the ring of timed calls. Any recorded process may have written anything in
// it, so the size and the position are kept here.
class CallRingReader {
 public:
  // Nothing if the system refuses the memory.
  static std::optional<CallRingReader> Create();
  CallRingReader(CallRingReader&& other) = default;
  CallRingReader& operator=(CallRingReader&& other) = default;
  ~CallRingReader() { Close(); }

  // By which this user's other processes can open it.
  std::string path() const;
  // The probes then stop.
  void Close();

  // Copies the entries that have been written by now. `origin` is the monotonic clock at the
  // trace's start.
  void Read(uint64_t origin);
  // Passes on, in time order, the calls that were reported before `time`. The session must have had
  // the kernel's records up to then, and no later ones.
  void Advance(TimeNs time, perf::Session& session);

  // How often the writers have overtaken the reader.
  uint64_t overflows() const { return overflows_; }
  // The memory as a probe sees it.
  std::span<uint8_t> bytes() const { return memory_.bytes(); }

 private:
  struct Entry {
    TimeNs time = 0;
    probe::CallRecord record;
    std::vector<uint64_t> return_addresses;
  };
  // Both clocks at one moment.
  struct ClockPair {
    uint64_t cycles = 0;
    uint64_t time = 0;

    static ClockPair Now();
  };

  CallRingReader(Descriptor file, SharedMemory memory, uint64_t word_count)
      : file_(std::move(file)), memory_(std::move(memory)), word_count_(word_count) {}

  probe::CallRingHeader& header() const;
  uint64_t WordAt(uint64_t position) const;
  // Nothing unless a whole entry begins there.
  std::optional<Entry> EntryAt(uint64_t position) const;
  TimeNs TimeOf(uint64_t cycles) const;

  Descriptor file_;
  SharedMemory memory_;
  uint64_t word_count_;
  uint64_t position_ = 0;
  uint64_t overflows_ = 0;
  ClockPair start_ = ClockPair::Now();
  double nanoseconds_per_cycle_ = 0;
  std::deque<Entry> entries_;  // In time order.
  TimeNs advanced_to_ = 0;
};

}  // namespace tracelode::record
