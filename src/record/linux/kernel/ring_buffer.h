#pragma once

#include <cstdint>
#include <vector>

#include "base/io/byte_reader.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/os/shared_memory.h"

namespace tracelode::record {

// One of the kernel's buffers of perf_event records, which are read where they lie.
class RingBuffer {
 public:
  // `size` is a power of two. See is_mapped().
  RingBuffer(Descriptor event, size_t size);

  bool is_mapped() const { return !memory_.bytes().empty(); }
  const Descriptor& event() const { return event_; }

  // Takes note of the records that the kernel has written by now.
  void Refresh();
  // The oldest of those; empty if there is none. It is valid until Pop().
  Bytes Front();
  void Pop(Bytes front);
  // Whether the record just popped is the last that the kernel had room for. It tells of a loss
  // only with its next record, which may never come.
  bool HasReachedOverflow() const { return tail_ == head_ && free_bytes_ <= last_size_; }

 private:
  Descriptor event_;
  SharedMemory memory_;
  Bytes data_;
  uint64_t head_ = 0;
  uint64_t tail_ = 0;
  uint64_t free_bytes_ = 0;  // At the last Refresh().
  uint64_t last_size_ = 0;
  std::vector<uint8_t> joined_;  // A record that wraps around.
};

}  // namespace tracelode::record
