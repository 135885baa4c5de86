#pragma once

#include <atomic>
#include <cstdint>

#include "instrument/hosts.h"
#include "probe/channel.h"
#include "probe/sampling.h"
#include "probe/stack_sender.h"

namespace tracelode::instrument {

// A probe::RequestText, taken apart.
struct Request {
  Wishes wishes;
  int recorder_pid = 0;
  std::array<char, 108> socket{};
};

// What cannot be read enables nothing.
Request ParseRequest(const probe::RequestText& text);

// This process's end of its channel. The kernel zeroes it in a child, however that was forked.
struct alignas(probe::kPageSize) Channel {
  // 0 while nothing records, and another number for each recording.
  std::atomic<uint64_t> session;
  std::atomic<uint64_t> heap_interval;
  std::atomic<bool> has_listener;
  probe::Doorbell* doorbell;  // Null until it is open.
  probe::RingWriter ring;
  probe::StackSender stacks;
  probe::SampledBlocks sampled;
};

extern constinit Channel channel;

enum class Opening { kFailed, kWaiting, kTaken };

// Makes the channel, and offers it to the recorder of `request`, if there is one.
Opening OpenChannel(const Request* request);
// Its ring stays mapped, since other threads may be writing.
void CloseChannel();
// A child has its parent's.
void CloseDescriptor();

// The macros are not turned on by this.
void BeginSession(const Request& request);

}  // namespace tracelode::instrument
