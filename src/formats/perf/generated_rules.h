#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/io/byte_reader.h"
#include "trace/model/code.h"
#include "unwind/frame_rule.h"

namespace tracelode::perf {

// The unwinding rules that a jitdump gives for its code, which Python's trampolines need.
class GeneratedRules {
 public:
  // `eh_frame` has one CIE and then the code's FDE.
  void Add(AddressRange code, Bytes eh_frame);
  // Null if none is known. It is valid until the next call.
  const unwind::FrameRule* Find(uint64_t address);

 private:
  struct Piece {
    uint64_t end = 0;
    std::vector<uint8_t> eh_frame;  // Empty if several pieces of code have been there.
  };

  std::map<uint64_t, Piece> pieces_;
  unwind::FrameRule found_;
};

}  // namespace tracelode::perf
