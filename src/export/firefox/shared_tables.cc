#include "export/firefox/shared_tables.h"

#include "analysis/stacks/stack_paths.h"
#include "base/containers/map_chain.h"
#include "base/text/paths.h"
#include "export/firefox/categories.h"
#include "export/firefox/columns.h"

namespace tracelode::firefox {
namespace {

std::optional<uint32_t> UnlessZero(uint32_t number) {
  return number == 0 ? std::nullopt : std::optional(number);
}

bool IsJs(CodeKind kind) {
  return kind == CodeKind::kJavaScript || kind == CodeKind::kWasm;
}

}  // namespace

SharedTables::SharedTables(const Trace& trace, const Functions& functions)
    : trace_(trace),
      trace_functions_(functions),
      first_of_build_(trace.FirstOfEachBuild()),
      of_stack_(trace.stacks.index_limit()),
      of_function_(functions.size()) {}

uint32_t SharedTables::RowOf(std::string_view text) {
  return text.empty() ? 0 : texts_.Intern(text).value() + 1;
}

StackRow SharedTables::RowOf(StackIndex stack) {
  if (!stack.valid()) {
    if (of_no_stack_.valid()) return of_no_stack_;
    const FunctionRow function = RowOf(FrameLevel{trace_functions_.Innermost(stack)}, {});
    return of_no_stack_ = stacks_.Add({frames_.Add({function})});
  }

  return MapChain(
      stack, of_stack_, [&](StackIndex node) { return trace_.stacks.parent(node); },
      [&](StackIndex node, StackRow row) {
        const auto [first, count] =
            RowsOf(trace_.stacks.last(node),
                   row.valid() ? frames_[stacks_[row].frame].slice : SliceCategory::kNone);
        for (uint32_t level = 0; level < count; ++level) {
          row = stacks_.Add({FrameRow(first.value() + level), row});
        }
        return row;
      });
}

std::pair<SharedTables::FrameRow, uint32_t> SharedTables::RowsOf(FrameIndex index,
                                                                 SliceCategory outer) {
  auto [known, is_new] = of_frame_.try_emplace({index, outer});
  if (!is_new) return known->second;
  const Frame& frame = trace_.frames[index];
  const bool is_native = frame.type() == Frame::Type::kNative;
  const LibraryRow library =
      is_native ? libraries_.Intern(first_of_build_[frame.module()]) : LibraryRow();
  FrameEntry entry = {.kind = trace_.KindOf(index), .tier = frame.tier()};
  if (!IsScript(entry.kind) && frame.type() != Frame::Type::kAddress) entry.slice = outer;
  if (entry.kind == CodeKind::kLabel) {
    const StringIndex name = trace_.jit_functions[frame.jit_function()].name;
    entry.slice = SliceOfLabel(trace_.strings[name]).value_or(outer);
  }
  if (is_native && frame.lookup_offset() <= INT32_MAX) {
    entry.address = static_cast<int32_t>(frame.lookup_offset());
  }

  const FrameRow first(frames_.size());
  const std::vector<FrameLevel> levels = trace_functions_.LevelsAt(index);
  for (auto level = levels.rbegin(); level != levels.rend(); ++level, ++entry.inline_depth) {
    entry.function = RowOf(*level, library);
    // The profiler has one file for a function, and would show another's line in that.
    entry.line = level->file == file_of_function_[entry.function] ? level->line : 0;
    if (entry.address >= 0 && entry.inline_depth == 0) {
      entry.symbol = SymbolOf(entry.function, library, entry.address);
    }
    frames_.Add(entry);
  }
  return known.value() = {first, entry.inline_depth};
}

SharedTables::FunctionRow SharedTables::RowOf(const FrameLevel& level, LibraryRow library) {
  FunctionRow& row = of_function_[level.function];
  if (row.valid()) return row;
  const FunctionInfo info = trace_functions_.Describe(level.function);
  FunctionEntry entry = {
      .name = RowOf(info.name), .kind = info.kind, .line = info.line, .column = info.column};
  const std::string_view origin = library.valid() ? info.module : info.url;
  if (!origin.empty()) entry.resource = resources_.Intern({RowOf(origin), library});
  if (level.file.valid()) entry.source = sources_.Intern(RowOf(trace_.strings[level.file]));
  file_of_function_.Add(level.file);
  return row = functions_.Add(entry);
}

SharedTables::SymbolRow SharedTables::SymbolOf(FunctionRow function, LibraryRow library,
                                               int32_t address) {
  FunctionEntry& entry = functions_[function];
  if (!entry.symbol.valid()) entry.symbol = symbols_.Add({library, address, entry.name});
  symbols_[entry.symbol].address = std::min(symbols_[entry.symbol].address, address);
  return entry.symbol;
}

void SharedTables::Write(JsonWriter& json) const {
  WriteLibraries(json);
  json.Key("shared").BeginObject();
  BeginTable("stackTable", stacks_.size(), json);
  json.List("frame", stacks_, &StackNode::frame);
  json.List("prefix", stacks_, &StackNode::prefix);
  json.EndObject();
  WriteFrames(json);
  WriteFunctions(json);
  WriteOrigins(json);
  json.Key("stringArray").BeginArray();
  json.Value("");
  for (const StringIndex text : IndexRange<StringIndex>(texts_.size())) json.Value(texts_[text]);
  json.EndArray();
  json.EndObject();
}

void SharedTables::WriteLibraries(JsonWriter& json) const {
  json.Objects("libs", libraries_, [&](ModuleIndex index) {
    const Module& module = trace_.modules[index];
    const std::string_view debug_path =
        trace_.strings[module.debug_file.valid() ? module.debug_file : module.path];
    json.Field("name", trace_.ModuleName(index));
    json.Field("path", trace_.strings[module.path]);
    json.Field("debugName", BaseName(debug_path));
    json.Field("debugPath", debug_path);
    json.Field("breakpadId", trace_.strings[module.debug_id]);
    json.Field("codeId", module.build_id.valid() ? std::optional(trace_.strings[module.build_id])
                                                 : std::nullopt);
    json.Field("arch", std::nullopt);
  });
}

void SharedTables::WriteFrames(JsonWriter& json) const {
  BeginTable("frameTable", frames_.size(), json);
  json.List("func", frames_, &FrameEntry::function);
  json.List("address", frames_, &FrameEntry::address);
  json.List("inlineDepth", frames_, &FrameEntry::inline_depth);
  json.List("category", frames_, [](const FrameEntry& frame) {
    return frame.slice == SliceCategory::kNone ? CategoryOf(ActivityOf(frame.kind, frame.tier))
                                               : CategoryOf(frame.slice);
  });
  json.List("subcategory", frames_,
            [](const FrameEntry& frame) { return static_cast<int>(frame.tier); });
  json.List("nativeSymbol", frames_, &FrameEntry::symbol);
  json.List("line", frames_, [](const FrameEntry& frame) { return UnlessZero(frame.line); });
  WriteSameValues("column", frames_.size(), std::nullopt, json);
  WriteSameValues("innerWindowID", frames_.size(), 0, json);
  json.EndObject();
}

void SharedTables::WriteFunctions(JsonWriter& json) const {
  BeginTable("funcTable", functions_.size(), json);
  json.List("name", functions_, &FunctionEntry::name);
  json.List("isJS", functions_, [](const FunctionEntry& entry) { return IsJs(entry.kind); });
  json.List("relevantForJS", functions_, [](const FunctionEntry& entry) {
    return entry.kind == CodeKind::kLabel || entry.kind == CodeKind::kRegExp;
  });
  json.List("resource", functions_, [](const FunctionEntry& entry) {
    return entry.resource.valid() ? int64_t{entry.resource.value()} : -1;
  });
  json.List("source", functions_, &FunctionEntry::source);
  json.List("lineNumber", functions_,
            [](const FunctionEntry& entry) { return UnlessZero(entry.line); });
  json.List("columnNumber", functions_,
            [](const FunctionEntry& entry) { return UnlessZero(entry.column); });
  json.EndObject();

  BeginTable("nativeSymbols", symbols_.size(), json);
  json.List("libIndex", symbols_, &Symbol::library);
  json.List("address", symbols_, &Symbol::address);
  json.List("name", symbols_, &Symbol::name);
  WriteSameValues("functionSize", symbols_.size(), std::nullopt, json);
  json.EndObject();
}

void SharedTables::WriteOrigins(JsonWriter& json) const {
  constexpr int kLibraryType = 1;
  constexpr int kUrlType = 5;
  BeginTable("resourceTable", resources_.size(), json);
  json.List("lib", resources_, &Resource::library);
  json.List("name", resources_, &Resource::name);
  WriteSameValues("host", resources_.size(), std::nullopt, json);
  json.List("type", resources_, [](const Resource& resource) {
    return resource.library.valid() ? kLibraryType : kUrlType;
  });
  json.EndObject();

  BeginTable("sources", sources_.size(), json);
  json.List("filename", sources_);
  WriteSameValues("id", sources_.size(), std::nullopt, json);
  WriteSameValues("startLine", sources_.size(), 1, json);
  WriteSameValues("startColumn", sources_.size(), 1, json);
  WriteSameValues("sourceMapURL", sources_.size(), std::nullopt, json);
  json.EndObject();
}

}  // namespace tracelode::firefox
