#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "probe/ring.h"
#include "record/linux/os/clock.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/os/shared_memory.h"
#include "trace/model/time.h"

namespace tracelode::record {

// A slot's content. It is copied before it is looked at, since the process can change it.
struct ProbeSlot {
  probe::SlotKind kind = probe::SlotKind::kNothing;
  uint32_t tid = 0;
  std::array<uint64_t, probe::kFramesPerSlot> words{};
};

// The recorder's end of a probe's ring. The process may have written anything anywhere in it, so
// the size and the position are kept here.
class ProbeRing {
 public:
  // Nothing unless the file is a ring of that size which cannot shrink.
  static std::optional<ProbeRing> Open(const Descriptor& file, size_t slot_count, size_t file_size);
  ProbeRing(ProbeRing&& other) = default;
  ProbeRing& operator=(ProbeRing&& other) = default;
  // The probe then stops.
  ~ProbeRing() {
    if (!memory_.bytes().empty()) header().is_closed = 1;
  }

  // Returns false if the slot has not been written yet.
  bool Peek(uint64_t ahead, ProbeSlot& copy) const {
    const probe::Slot& slot = slots_[(position_ + ahead) & (slot_count_ - 1)];
    if (slot.stamp.load(std::memory_order_acquire) != probe::StampOf(position_ + ahead))
      return false;
    const uint32_t tid_and_kind = slot.tid_and_kind;
    copy = {static_cast<probe::SlotKind>(tid_and_kind & 0xFF), tid_and_kind >> 8, slot.words};
    return true;
  }
  void Skip(uint64_t count) { position_ += count; }
  void SkipAll() {
    position_ = header().reserved;
    GiveBack();
  }
  // Lets the process write over the slots that were skipped.
  void GiveBack() const { header().consumed.store(position_, std::memory_order_release); }

  // Before that, its pid may still mean the program that ran before.
  bool HasStartedBy(uint64_t origin, TimeNs time) const;

  uint64_t position() const { return position_; }
  uint64_t slot_count() const { return slot_count_; }
  // Reserved slots, written or not.
  uint64_t Backlog() const { return std::min(header().reserved - position_, slot_count_); }
  probe::RingHeader& header() const {
    return *reinterpret_cast<probe::RingHeader*>(memory_.bytes().data());
  }

 private:
  ProbeRing(SharedMemory memory, uint64_t slot_count)
      : memory_(std::move(memory)),
        slots_(reinterpret_cast<const probe::Slot*>(&header() + 1)),
        slot_count_(slot_count) {}

  SharedMemory memory_;
  const probe::Slot* slots_;
  uint64_t slot_count_;
  uint64_t position_ = 0;
};

// The time of a slot, brought into `range`. Nothing if its turn comes after that.
inline std::optional<TimeNs> TimeOfSlot(const ProbeSlot& slot, uint64_t origin, TimeRange range) {
  constexpr TimeNs kLongestDelay = 10 * kSecond;
  const TimeNs time = std::max(TimeSince(origin, slot.words[0]), range.begin);
  if (time < range.end) return time;
  // A time that has not come yet must not hold the ring up.
  const bool is_credible =
      time - range.end < kLongestDelay || slot.words[0] <= ReadClock(CLOCK_MONOTONIC);
  return is_credible ? std::nullopt : std::optional(range.end);
}

// Tells how soon to come back, so that no ring fills.
class RingPace {
 public:
  // The ring has been read from `start` up to its position.
  void NoteTaken(const ProbeRing& ring, uint64_t start) {
    taken_share_ +=
        static_cast<double>(ring.position() - start) / static_cast<double>(ring.slot_count());
  }
  TimeNs TimeToNextVisit(TimeNs now);

 private:
  TimeNs visited_at_ = 0;
  double taken_share_ = 0;  // Of one ring, by all processes together, since then.
};

}  // namespace tracelode::record
