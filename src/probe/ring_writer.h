#pragma once

#include <sys/socket.h>

#include <atomic>
#include <cstdint>

#include "probe/ring.h"

namespace tracelode::probe {

struct RingOptions {
  uint64_t interval = 0;
  uint32_t allocator = 0;
  bool is_forked = false;
  bool expects_sandbox = false;
};

// To a recorder's socket. A name that starts with @ is abstract.
class Connection {
 public:
  explicit Connection(const char* name);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  bool is_open() const { return is_open_; }
  ucred Peer() const;
  bool Send(int descriptor) const;

 private:
  int socket_;
  bool is_open_ = false;
};

// This process's end of its ring. Any thread may write, and none takes a lock. All zeros is a
// writer that is not connected.
class RingWriter {
 public:
  static constexpr uint64_t kNoRoom = UINT64_MAX;

  // Makes a ring and hands it to the recorder. It keeps no descriptor, since programs close them.
  bool Connect(const char* socket_path, const RingOptions& options);

  // Makes a ring at the start of a new memfd, and returns its descriptor or -1.
  int Create(const char* name, size_t slot_count, size_t file_size);
  // 0 if the recorder is outside this process's namespace, or may not be asked for.
  void set_recorder_pid(int pid) { recorder_pid_ = pid; }
  bool IsRecorderGone() const;

  // Returns the position of the first slot. The recorder reads no further until each is filled.
  uint64_t Reserve(uint64_t count) {
    uint64_t position = header_->reserved.load(std::memory_order_relaxed);
    do {
      const uint64_t end = position + count;
      if (end > room_until_.load(std::memory_order_acquire) && !AwaitRoom(end)) return kNoRoom;
    } while (!header_->reserved.compare_exchange_weak(position, position + count,
                                                      std::memory_order_relaxed));
    // The recorder's CPU had these lines last, and the next exchange would wait for them.
    constexpr uint64_t kSlotsAhead = 16;
    asm("prefetchw %0" : : "m"(slots_[(position + kSlotsAhead) & mask_].tid_and_kind));
    return position;
  }

  void Fill(uint64_t position, SlotKind kind, uint32_t tid, const std::array<uint64_t, 4>& words) {
    Slot& slot = slots_[position & mask_];
    slot.tid_and_kind = tid << 8 | static_cast<uint32_t>(kind);
    slot.words = words;
    slot.stamp.store(StampOf(position), std::memory_order_release);
  }

  RingHeader* header() const { return header_; }
  bool is_closed() const { return header_->is_closed.load(std::memory_order_relaxed) != 0; }

 private:
  bool AwaitRoom(uint64_t end);

  RingHeader* header_ = nullptr;
  Slot* slots_ = nullptr;
  uint64_t mask_ = 0;
  std::atomic<int> recorder_pid_;
  std::atomic<uint64_t> room_until_;
  std::atomic<uint64_t> gave_up_at_;  // A value of `room_until_`.
};

}  // namespace tracelode::probe
