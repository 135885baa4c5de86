#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/io/byte_reader.h"
#include "unwind/architecture.h"

namespace tracelode::unwind {

class Registers {
 public:
  void Set(uint8_t number, uint64_t value) {
    values_[number] = value;
    known_ |= 1U << number;
  }
  std::optional<uint64_t> Get(uint8_t number) const {
    return (known_ >> number & 1) != 0 ? std::optional(values_[number]) : std::nullopt;
  }

 private:
  std::array<uint64_t, kRegisterCount> values_{};
  uint32_t known_ = 0;
};

// A thread at one moment.
struct ThreadSnapshot {
  Registers registers;
  Bytes stack;  // From the stack pointer outwards, as far as it was copied.
  // What following the frame pointers gave at that moment, the instruction pointer first. It goes
  // on where the copy ends. It may be empty.
  std::span<const uint64_t> chain;
};

struct WalkedFrame {
  uint64_t address = 0;
  bool is_return_address = false;

  // A call can be its function's last instruction, and return into the next function.
  uint64_t instruction() const { return address - (is_return_address ? 1 : 0); }
  bool operator==(const WalkedFrame&) const = default;
};

// The code of one process. A rule is valid until the next call.
class CodeSpace {
 public:
  virtual ~CodeSpace() = default;
  virtual bool HasCodeAt(uint64_t address) = 0;
  // Null if there is no code.
  virtual const FrameRule* RuleAt(const WalkedFrame& frame) = 0;
  // See RuleOutsideFrame(). Null if there is none.
  virtual const FrameRule* RuleOutsideFrameAt(uint64_t address) = 0;
};

// Appends the thread's frames, innermost first, and returns whether they reach its entry. A frame
// is left by its table's rule if it has one, and by the frame pointer otherwise.
//
// `frame_pointers` gets one for each frame within the copy: zero, unless the frame has no table and
// has set up a frame pointer of its own, as an engine's frames do.
bool WalkStack(const ThreadSnapshot& thread, CodeSpace& code, std::vector<WalkedFrame>& frames,
               std::vector<uint64_t>* frame_pointers = nullptr);

}  // namespace tracelode::unwind
