#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "base/io/byte_reader.h"
#include "unwind/frame_rule.h"

// All that unwinding knows about the processor. This is x86-64.
namespace tracelode::unwind {

constexpr uint16_t kElfMachine = 62;
constexpr std::string_view kMachineName = "x86_64";

// DWARF's numbers.
constexpr uint8_t kFramePointer = 6;
constexpr uint8_t kStackPointer = 7;
constexpr uint8_t kInstructionPointer = 16;
constexpr size_t kRegisterCount = 17;

// Followed from frame to frame. The dynamic linker's resolver finds its frame by rbx.
constexpr std::array<uint8_t, 2> kKeptRegisters = {kFramePointer, 3};

// The number that perf_event_open has for each register.
constexpr std::array<uint8_t, kRegisterCount> kPerfRegisters = {0,  3,  2,  1,  4,  5,  6,  7, 16,
                                                                17, 18, 19, 20, 21, 22, 23, 8};

// The frame pointer points to the caller's, and the return address follows.
constexpr FrameRule kFramePointerRule = {
    .kind = FrameRule::Kind::kDescribed,
    .base = kFramePointer,
    .offset = 16,
    .return_address = {SavedValue::Kind::kNearFrameAddress, 0, -8},
    .kept = {{{SavedValue::Kind::kNearFrameAddress, 0, -16}, {SavedValue::Kind::kUnknown}}}};

// SpiderMonkey enters Wasm through a stub that saves six registers, realigns the stack, and makes a
// frame with a copy of the return address. The old stack pointer is the first word in that frame.
constexpr FrameRule kRealigningStubRule = {
    .kind = FrameRule::Kind::kDescribed,
    .is_loaded = true,
    .base = kFramePointer,
    .offset = -8,
    .addend = 56,
    .return_address = {SavedValue::Kind::kNearFrameAddress, 0, -8},
    .kept = {{{SavedValue::Kind::kNearFrameAddress, 0, -48},
              {SavedValue::Kind::kNearFrameAddress, 0, -56}}}};

// Fills as much of the buffer as it can with the code at an address, and returns that part.
using CodeReader = std::function<Bytes(uint64_t address, std::span<uint8_t> buffer)>;

// For code that no table describes: the rule at `address`, if the instructions ahead show that the
// frame pointer is still, or again, the caller's. Following it would then skip the caller.
std::optional<FrameRule> RuleOutsideFrame(uint64_t address, const CodeReader& read);

}  // namespace tracelode::unwind
