#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/intern_table.h"
#include "trace/trace.h"

namespace tracelode {

using FunctionIndex = Index<struct FunctionTag>;

struct FunctionInfo {
  // As in folded output: "module!0x1a2b", "name URL:LINE:COLUMN", "0x7ff6a0c0" or "[truncated]".
  std::string label;
  std::string name;  // The label without its module or location.
  std::string_view module;
  std::string_view url;
  uint32_t line = 0;
  uint32_t column = 0;
  CodeKind kind = CodeKind::kUnknown;
};

// Groups a trace's frames into the functions that reports count by. The tiers of a JIT function
// are one. Without symbols, each native offset is a function of its own.
class Functions {
 public:
  explicit Functions(const Trace& trace);

  size_t size() const { return representatives_.size() + 1; }

  // Calls `visit` for each function of the stack, innermost first. Where there is no stack, the
  // only function is "[no stack]".
  template <typename Visit>
  void ForEachIn(StackIndex stack, const Visit& visit) const {
    if (!stack.valid()) visit(NoStack());
    for (; stack.valid(); stack = trace_.stacks.parent(stack)) {
      visit(of_frame_[trace_.stacks.last(stack)]);
    }
  }

  FunctionIndex Innermost(StackIndex stack) const {
    return stack.valid() ? of_frame_[trace_.stacks.last(stack)] : NoStack();
  }

  // Names are made on demand: most functions of a large trace are never shown.
  FunctionInfo Describe(FunctionIndex function) const;
  CodeKind KindOf(FunctionIndex function) const;

 private:
  FunctionIndex NoStack() const { return FunctionIndex(representatives_.size()); }

  const Trace& trace_;
  InternTable<FunctionIndex, Frame> representatives_;
  Table<FrameIndex, FunctionIndex> of_frame_;
};

}  // namespace tracelode
