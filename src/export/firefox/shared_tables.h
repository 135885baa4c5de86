#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/stacks/functions.h"
#include "base/containers/hash.h"
#include "base/json/json_writer.h"
#include "trace/model/trace.h"

namespace tracelode::firefox {

using StackRow = Index<struct StackRowTag>;

// The stacks, frames, functions and texts of all threads. They hold only what was asked for.
class SharedTables {
 public:
  SharedTables(const Trace& trace, const Functions& functions);

  // Where there is no stack, it is that of "[no stack]": the profiler drops an event without one.
  StackRow RowOf(StackIndex stack);
  uint32_t RowOf(std::string_view text);

  // The keys "libs" and "shared".
  void Write(JsonWriter& json) const;

 private:
  using FrameRow = Index<struct FrameRowTag>;
  using FunctionRow = Index<struct FunctionRowTag>;
  using SymbolRow = Index<struct SymbolRowTag>;
  using LibraryRow = Index<struct LibraryRowTag>;
  using ResourceRow = Index<struct ResourceRowTag>;
  using SourceRow = Index<struct SourceRowTag>;

  struct StackNode {
    FrameRow frame;
    StackRow prefix;
  };
  struct FrameEntry {
    FunctionRow function;
    int32_t address = -1;
    uint32_t inline_depth = 0;
    uint32_t line = 0;
    SymbolRow symbol;
    CodeKind kind = CodeKind::kUnknown;
    Tier tier = Tier::kUnknown;
    SliceCategory slice = SliceCategory::kNone;  // Of the label that it counts under.
  };
  struct FunctionEntry {
    uint32_t name = 0;
    CodeKind kind = CodeKind::kUnknown;
    ResourceRow resource;
    SourceRow source;
    uint32_t line = 0;
    uint32_t column = 0;
    SymbolRow symbol;
  };
  struct Symbol {
    LibraryRow library;
    int32_t address = 0;  // The lowest that was seen, since a trace does not keep the start.
    uint32_t name = 0;
  };
  struct Resource {
    uint32_t name = 0;
    LibraryRow library;  // None for a script.

    auto Key() const { return std::tie(name, library); }
    bool operator==(const Resource&) const = default;
  };

  // The first of a frame's rows, outermost first, and their count. Under each label it has others,
  // since the profiler colours a sample by its innermost frame.
  std::pair<FrameRow, uint32_t> RowsOf(FrameIndex index, SliceCategory outer);
  FunctionRow RowOf(const FrameLevel& level, LibraryRow library);
  SymbolRow SymbolOf(FunctionRow function, LibraryRow library, int32_t address);
  void WriteLibraries(JsonWriter& json) const;
  void WriteFrames(JsonWriter& json) const;
  void WriteFunctions(JsonWriter& json) const;
  void WriteOrigins(JsonWriter& json) const;

  const Trace& trace_;
  const Functions& trace_functions_;
  Table<ModuleIndex, ModuleIndex> first_of_build_;

  Table<StackRow, StackNode> stacks_;
  Table<FrameRow, FrameEntry> frames_;
  Table<FunctionRow, FunctionEntry> functions_;
  Table<SymbolRow, Symbol> symbols_;
  InternTable<LibraryRow, ModuleIndex> libraries_;
  InternTable<ResourceRow, Resource> resources_;
  InternTable<SourceRow, uint32_t> sources_;
  StringPool texts_;

  Table<StackIndex, StackRow> of_stack_;
  StackRow of_no_stack_;
  HashMap<std::pair<FrameIndex, SliceCategory>, std::pair<FrameRow, uint32_t>> of_frame_;
  Table<FunctionIndex, FunctionRow> of_function_;
  Table<FunctionRow, StringIndex> file_of_function_;
};

}  // namespace tracelode::firefox
