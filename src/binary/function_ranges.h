#pragma once

#include <cstdint>
#include <vector>

namespace tracelode {

// The code that one entry of an unwind table covers, as offsets in its module.
struct FunctionRange {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t function = 0;  // Not `begin` if this is a part that was moved out of its function.
};

// Where a binary's functions lie. Functions that need no unwinding may be missing.
class FunctionRanges {
 public:
  FunctionRanges() = default;
  explicit FunctionRanges(std::vector<FunctionRange> ranges);

  bool empty() const { return ranges_.empty(); }
  size_t size() const { return ranges_.size(); }
  const FunctionRange* Containing(uint64_t offset) const;

  // A symbol without a size names `offset` only if it lies in this window, ends included.
  // Otherwise it is that of an earlier function, and the right one is missing.
  struct Window {
    uint64_t lowest = 0;
    uint64_t highest = 0;
  };
  Window SymbolWindow(uint64_t offset) const;

 private:
  std::vector<FunctionRange> ranges_;
};

}  // namespace tracelode
