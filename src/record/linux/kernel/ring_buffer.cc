#include "record/linux/kernel/ring_buffer.h"

#include <linux/perf_event.h>

#include <atomic>

#include "record/linux/os/descriptor.h"
#include "record/linux/os/shared_memory.h"

namespace tracelode::record {
namespace {

perf_event_mmap_page& ControlPageOf(const SharedMemory& memory) {
  return *reinterpret_cast<perf_event_mmap_page*>(memory.bytes().data());
}

}  // namespace

RingBuffer::RingBuffer(Descriptor event, size_t size)
    : event_(std::move(event)),
      memory_(event_, size + getpagesize()),
      data_(SliceOf(memory_.bytes(), getpagesize())) {}

void RingBuffer::Refresh() {
  head_ = std::atomic_ref(ControlPageOf(memory_).data_head).load(std::memory_order_acquire);
  free_bytes_ = data_.size() - (head_ - tail_);
}

Bytes RingBuffer::Front() {
  if (tail_ >= head_) return {};
  const size_t start = tail_ % data_.size();
  const size_t size =
      std::max<size_t>(LoadOrZero<perf_event_header>(data_, start).size, sizeof(perf_event_header));
  const Bytes record = SliceOf(data_, start, size);
  if (record.size() == size) return record;

  const Bytes rest = SliceOf(data_, 0, size - record.size());
  joined_.assign(record.begin(), record.end());
  joined_.insert(joined_.end(), rest.begin(), rest.end());
  return joined_;
}

void RingBuffer::Pop(Bytes front) {
  last_size_ = front.size();
  tail_ += front.size();
  std::atomic_ref(ControlPageOf(memory_).data_tail).store(tail_, std::memory_order_release);
}

}  // namespace tracelode::record
