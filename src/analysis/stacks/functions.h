#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/containers/intern_table.h"
#include "trace/model/trace.h"

namespace tracelode {

using FunctionIndex = Index<struct FunctionTag>;

struct FunctionInfo {
  // As in folded output: "module!name", "module!0x1a2b", "name URL:LINE:COLUMN", "0x7ff6a0c0" or
  // "[truncated]".
  std::string label;
  std::string name;  // The label without its module or location.
  std::string_view module;
  std::string_view url;
  std::string_view file;
  uint32_t line = 0;
  uint32_t column = 0;
  CodeKind kind = CodeKind::kUnknown;
  std::string_view definition;  // These two as in SourcePlace.
  bool is_folded = false;
};

// " (FILE:LINE)", with the file's folders only if `others` of the same name need them.
std::string DefinitionSuffix(std::string_view definition, std::span<const std::string_view> others);

constexpr std::string_view kFoldedSuffix = " [folded]";

// One function of a frame, which has several where calls were inlined, and the line that it was at.
struct FrameLevel {
  FunctionIndex function;
  StringIndex file;
  uint32_t line = 0;  // 0 is unknown.
};

enum class Grouping {
  kByFunction,
  kByLine,  // Each source line of a function is a function of its own.
};

// Groups a trace's frames into the functions that reports count by. The tiers of a JIT function
// are one, and so are the inlined copies of a native one. Without symbols, each native offset is a
// function of its own.
class Functions {
 public:
  explicit Functions(const Trace& trace, Grouping grouping = Grouping::kByFunction);

  size_t size() const { return identities_.size() + 2; }

  // Calls `visit` for each function of the stack, innermost first. Where there is no stack, the
  // only function is "[no stack]".
  template <typename Visit>
  void ForEachIn(StackIndex stack, const Visit& visit) const {
    if (!stack.valid()) visit(NoStack());
    for (; stack.valid(); stack = trace_.stacks.parent(stack))
      ForEachAt(trace_.stacks.last(stack), visit);
  }

  // The same for one frame, which has several if code was inlined there.
  template <typename Visit>
  void ForEachAt(FrameIndex frame, const Visit& visit) const {
    visit(of_frame_[frame]);
    for (HostIndex host = hosts_of_frame_.GetOrDefault(frame); host.valid();
         host = hosts_[host].outer)
      visit(hosts_[host].function);
  }

  FunctionIndex Innermost(StackIndex stack) const {
    return stack.valid() ? of_frame_[trace_.stacks.last(stack)] : NoStack();
  }

  // The function that the others at this frame were inlined into.
  FunctionIndex OutermostAt(FrameIndex frame) const;
  // Innermost first.
  std::vector<FrameLevel> LevelsAt(FrameIndex index) const;
  // One that stands for all code without a name in the same module, or in none. Any other function
  // stands for itself.
  FunctionIndex MergedIfUnnamed(FunctionIndex function) const;
  // It stands for a stack of which only scripts are shown, if that has none.
  FunctionIndex NoScript() const { return FunctionIndex(identities_.size() + 1); }

  // Names are made on demand: most functions of a large trace are never shown.
  FunctionInfo Describe(FunctionIndex function) const;
  CodeKind KindOf(FunctionIndex function) const;
  // Whether it is more than an offset, an address or a stand-in.
  bool HasName(FunctionIndex function) const;
  // Of a native function.
  ModuleIndex ModuleOf(FunctionIndex function) const {
    return identities_[function].frame.module();
  }

 private:
  // Without what only tells one use of a function from another.
  struct Identity {
    Frame frame;
    StringIndex name;  // The rest is from symbols.
    StringIndex definition;
    StringIndex file;
    uint32_t line = 0;
    bool is_folded = false;

    auto Key() const { return std::tie(frame, name, line); }
    bool operator==(const Identity&) const = default;
  };

  // A function that another was inlined into.
  using HostIndex = Index<struct HostTag>;
  struct Host {
    FunctionIndex function;
    HostIndex outer;
  };

  FunctionIndex NoStack() const { return FunctionIndex(identities_.size()); }
  FunctionIndex FunctionAt(ModuleIndex module, PlaceIndex index);
  void AddHosts(const Table<ModuleIndex, ModuleIndex>& first_of_build);
  void FindNamesakes();
  void DescribeNative(const Identity& identity, FunctionInfo& info) const;

  const Trace& trace_;
  Grouping grouping_;
  InternTable<FunctionIndex, Identity> identities_;
  HashMap<std::pair<CodeKind, std::string_view>, JitFunctionIndex> builtins_;
  // The definitions of the names that a module has several times.
  HashMap<std::pair<ModuleIndex, StringIndex>, std::vector<std::string_view>> namesakes_;
  Table<FrameIndex, FunctionIndex> of_frame_;
  HashMap<ModuleIndex, FunctionIndex> unnamed_code_;
  Table<FrameIndex, HostIndex> hosts_of_frame_;  // Empty if nothing is inlined.
  Table<HostIndex, Host> hosts_;
};

}  // namespace tracelode
