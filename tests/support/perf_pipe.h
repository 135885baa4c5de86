#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "support/byte_writer.h"

namespace tracelode::test {

// A perf.data file in the form that goes through a pipe. Its events are a clock (1), the entry and
// the exit of system calls (2 and 3), and all have the same fields.
// Its records come 1 µs apart, from 1 ms on the monotonic clock.
class PerfPipe {
 public:
  // With `has_calls`, its samples have LBR call stacks. With `defers`, their user chains may
  // follow.
  explicit PerfPipe(bool has_calls = false, bool defers = false) {
    file_.Raw("PERFILE2").U64(16);
    ByteWriter names;
    names.U64(12).U32(3).U32(0);
    uint64_t id = 0;
    for (const std::string name :
         {"cpu-clock", "raw_syscalls:sys_enter", "raw_syscalls:sys_exit"}) {
      constexpr uint64_t kFields = 0x135A7;      // Identifier, ip, task, time, chain, CPU, period,
                                                 // raw, registers and stack.
      constexpr uint64_t kFlags = 0x2040400;     // By frequency, ids everywhere, a chosen clock.
      constexpr uint64_t kRegisters = 0xFF01FF;  // All the general ones.
      ByteWriter event;
      event.U32(id == 0 ? 1 : 2)
          .U32(112)
          .U64(0)
          .U64(1000)
          .U64(kFields | (has_calls ? 0x800 : 0))
          .U64(0)
          .U64(kFlags | (defers ? uint64_t{3} << 38 : 0));
      event.Zeros(24).U64(has_calls ? 0x800 : 0).U64(kRegisters).U32(0).U32(1).Zeros(16).U64(++id);
      Add(64, 0, event);
      names.U32(0).U32(name.size()).Raw(name);
    }
    Add(80, 0, names);
  }

  // Of thread 101 in process 100.
  void Note(uint32_t type, uint16_t flags, ByteWriter body) {
    Add(type, flags, body.PadTo(8).U32(100).U32(101).U64(time_ += 1000).U64(0).U64(1));
  }

  void Map(uint64_t start, const std::string& path, const std::string& build_id = "") {
    ByteWriter body;
    body.U32(100).U32(101).U64(start).U64(0x10000).U64(0).U32(build_id.size() / 2);
    body.Hex(build_id).Zeros(28 - build_id.size() / 2).Narrow(path);
    Note(10, build_id.empty() ? 2 : 0x4002, body);
  }

  void Sample(uint64_t event, uint64_t address, const ByteWriter& raw = ByteWriter().U32(0)) {
    constexpr uint64_t kStack = 0x7FFF0000;
    ByteWriter body;
    body.U64(event).U64(address).U32(100).U32(101).U64(time_ += 1000).U64(0).U64(1000);
    body.U64(4).U64(-uint64_t{512}).U64(address).U64(0x401030).U64(0x900010);
    body.U32(raw.bytes().size()).Raw(raw.bytes()).U64(2);
    for (int number = 0; number < 17; ++number) body.U64(number == 8 ? address : kStack);
    Add(9, 2, body.U64(32).U64(kStack + 16).U64(0x401030).U64(0).U64(0x900010).U64(32));
  }

  // A sample without a copy of the stack. `calls` are the addresses of its open calls, if it has
  // those.
  void ChainSample(const std::vector<uint64_t>& chain,
                   const std::optional<std::vector<uint64_t>>& calls = std::nullopt) {
    const bool is_in_kernel = chain.front() == -uint64_t{128};
    ByteWriter body;
    body.U64(1)
        .U64(chain[1])
        .U32(100)
        .U32(101)
        .U64(time_ += 1000)
        .U64(0)
        .U64(1000)
        .U64(chain.size());
    for (const uint64_t entry : chain) body.U64(entry);
    body.U32(4).U32(0);
    if (calls) body.U64(calls->size());
    for (const uint64_t from : calls.value_or(std::vector<uint64_t>()))
      body.U64(from).U64(0x401000).U64(0);
    Add(9, is_in_kernel ? 1 : 2, body.U64(0).U64(0));
  }

  void Call(uint64_t number, const std::array<uint64_t, 4>& arguments, uint64_t result) {
    ByteWriter entry;
    entry.U64(0).U64(number);
    for (const uint64_t argument : arguments) entry.U64(argument);
    Sample(2, 0x401010, entry.U32(0));
    Sample(3, 0x401010, ByteWriter().U64(0).U64(number).U64(result).U32(0));
  }

  const std::string& bytes() const { return file_.bytes(); }

 private:
  void Add(uint32_t type, uint16_t flags, ByteWriter body) {
    file_.U32(type).U16(flags).U16(8 + body.PadTo(8).bytes().size()).Raw(body.bytes());
  }

  ByteWriter file_;
  uint64_t time_ = 1'000'000;
};

}  // namespace tracelode::test
