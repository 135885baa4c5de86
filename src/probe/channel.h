#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "probe/ring.h"

// What the instrumentation library and the recorder agree on. The library is linked into programs,
// so all this and the ring's layout are fixed: a change needs a new name for the channel.
//
// A channel is a memfd that holds a ring and then a doorbell. The library keeps it open, and maps
// one page as code, so that the kernel tells every recorder that there is one.
namespace tracelode::probe {

constexpr const char* kChannelName = "tracelode-channel-1";
constexpr size_t kChannelSlots = size_t{1} << 17;

// A request is the bits to enable, the heap interval, the recorder's pid (0 if it is in another
// namespace) and its socket, with a space after each. URL filters follow, each ending a line. A
// process that has it in this variable hands its channel to that socket, and so does a fork.
constexpr const char* kRequestVariable = "TRACELODE_RECORDER";
using RequestText = std::array<char, 1280>;

struct Doorbell {
  std::atomic<uint32_t> rings;     // A futex. The ring's `is_closed` says what is wanted.
  std::atomic<uint32_t> answered;  // The value of `rings` that has taken effect.
  RequestText request;
};

constexpr size_t kDoorbellOffset = RingSizeOf(kChannelSlots);
constexpr size_t kChannelSize = kDoorbellOffset + sizeof(Doorbell);

// Numbers are packed, and texts end in a zero.
enum class MessageType : uint8_t {
  kTurnedOn,
  kInstant,  // The name, and for each field its u8 tracelode_type, key and value.
  kBegin,    // The same after a u64 track.
  kEnd,
  kCount,  // An i64 and the name.
  kByteCount,
  kCodeLoad,  // A CodeMessage, the name and the URL.
  kCodeListed,
  kCodeUnload,
  kAllocate,  // A HeapMessage, the heap's name and its parent's.
  kFree,
  kReset,
  kPool,
};

struct CodeMessage {
  uint64_t start;
  uint64_t size;
  uint32_t line;
  uint32_t column;
  uint32_t kind;
  uint32_t tier;
};

struct HeapMessage {
  uint64_t heap;
  uint64_t parent;
  uint64_t interval;
  uint64_t address;
  uint64_t size;
  uint64_t stack_key;
};

// A kMessage slot has the time, then the type (u8), a spare byte, the size (u16), and the start of
// the message. The rest is in the slots that follow.
constexpr size_t kMessageOffset = 12;
constexpr size_t kSlotBytes = sizeof(Slot::words);

constexpr size_t SlotsOfMessage(size_t size) {
  return (kMessageOffset + size + kSlotBytes - 1) / kSlotBytes;
}

}  // namespace tracelode::probe
