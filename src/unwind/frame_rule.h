#pragma once

#include <array>
#include <cstdint>
#include <tuple>

namespace tracelode::unwind {

// Where the value that a register had in the caller is now. Registers have DWARF's numbers.
struct SavedValue {
  enum class Kind : uint8_t {
    kUnchanged,
    kUnknown,
    kNearFrameAddress,  // In memory, at the frame address + offset.
    kNearRegister,      // In memory, at base + offset.
    kInRegister,        // In base.
  };

  Kind kind = Kind::kUnchanged;
  uint8_t base = 0;
  int32_t offset = 0;

  auto Key() const { return std::tie(kind, base, offset); }
  bool operator==(const SavedValue&) const = default;
};

// How to get from one instruction's frame to its caller's.
struct FrameRule {
  enum class Kind : uint8_t {
    kUndescribed,  // No table covers the code.
    kDescribed,
    kOutermost,  // The thread began here.
    kUnsupported,
  };

  Kind kind = Kind::kUndescribed;
  // The caller was interrupted, so its address is no return address.
  bool is_signal_frame = false;

  // The frame address, which is the caller's stack pointer, is base + offset. If it is loaded, it
  // is the word there + addend.
  bool is_loaded = false;
  uint8_t base = 0;
  int32_t offset = 0;
  int32_t addend = 0;

  SavedValue return_address;
  std::array<SavedValue, 2> kept;  // Those of kKeptRegisters.

  auto Key() const { return std::tie(kind, base, offset, kept[0], kept[1]); }
  bool operator==(const FrameRule&) const = default;
};

}  // namespace tracelode::unwind
