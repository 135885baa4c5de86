#include "analysis/stacks/functions.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text/paths.h"
#include "trace/code/jit_name.h"

namespace tracelode {
namespace {

constexpr uint64_t kAnyPosition = UINT64_MAX;

uint32_t SourceLineAt(const Trace& trace, FrameIndex index) {
  const Frame& frame = trace.frames[index];
  if (!trace.symbols.originals.contains(frame.jit_function())) return frame.jit_line();
  const auto line = trace.symbols.original_lines.find(index);
  return line == trace.symbols.original_lines.end() ? 0 : line->second;
}

void DescribeJitFunction(const Trace& trace, const Frame& frame, FunctionInfo& info) {
  const JitFunction& function = trace.SourceOf(frame.jit_function());
  info.name = trace.strings[function.name];
  info.url = trace.strings[function.url];
  info.line = function.line;
  info.column = function.column;
  if (frame.jit_line() != 0) {
    info.line = frame.jit_line();
    info.column = 0;
  }

  info.label = info.name;
  if (info.url.empty()) return;
  info.label += fmt::format(" {}", info.url);
  if (info.line != 0) info.label += fmt::format(":{}", info.line);
  if (info.line != 0 && info.column != 0) info.label += fmt::format(":{}", info.column);
}

}  // namespace

std::string DefinitionSuffix(std::string_view definition,
                             std::span<const std::string_view> others) {
  if (definition.empty()) return "";
  const bool needs_folders = std::any_of(others.begin(), others.end(), [&](std::string_view other) {
    return other != definition && BaseName(other) == BaseName(definition);
  });
  return fmt::format(" ({})", needs_folders ? definition : BaseName(definition));
}

Functions::Functions(const Trace& trace, Grouping grouping) : trace_(trace), grouping_(grouping) {
  for (const JitFunctionIndex index : trace.jit_functions.indexes()) {
    const JitFunction& function = trace.jit_functions[index];
    if (function.kind == CodeKind::kBuiltin || function.kind == CodeKind::kBytecodeHandler)
      builtins_.try_emplace({function.kind, trace.strings[function.name]}, index);
  }
  const Table<ModuleIndex, ModuleIndex> first_of_build = trace.FirstOfEachBuild();
  of_frame_.Reserve(trace.frames.size());
  for (const FrameIndex index : trace.frames.indexes()) {
    Frame frame = trace.frames[index];
    if (frame.type() == Frame::Type::kJit) {
      const uint32_t line = grouping == Grouping::kByLine ? SourceLineAt(trace, index) : 0;
      frame = Frame::Jit(frame.jit_function(), Tier::kUnknown, line);
    }
    if (frame.type() == Frame::Type::kNative) {
      frame = Frame::Native(first_of_build[frame.module()], frame.position(),
                            /*is_return_address=*/false);
    }
    const PlaceIndex place = trace.symbols.of_frame.GetOrDefault(index);
    of_frame_.Add(place.valid() ? FunctionAt(frame.module(), place) : identities_.Intern({frame}));
  }
  AddHosts(first_of_build);
  for (const ModuleIndex module : first_of_build)
    unnamed_code_[module] = identities_.Intern({Frame::Native(module, kAnyPosition, false)});
  unnamed_code_[{}] = identities_.Intern({Frame::Address(kAnyPosition)});
  if (grouping == Grouping::kByFunction) FindNamesakes();
}

FunctionIndex Functions::FunctionAt(ModuleIndex module, PlaceIndex index) {
  const SourcePlace& place = trace_.symbols.places[index];
  Identity identity = {Frame::Native(module, place.start, /*is_return_address=*/false),
                       place.function};
  // V8 runs its builtins at two addresses, and reports only one of them.
  if (const BuiltinName builtin = BuiltinOfSymbol(trace_.strings[place.function]);
      !builtin.function.empty()) {
    const auto reported = builtins_.find({builtin.kind, builtin.function});
    if (reported != builtins_.end()) identity = {Frame::Jit(reported->second, Tier::kUnknown)};
    return identities_.Intern(identity);
  }
  identity.definition = place.definition;
  identity.is_folded = place.is_folded;
  if (grouping_ == Grouping::kByLine) {
    identity.file = place.file;
    identity.line = place.line;
  }
  return identities_.Intern(identity);
}

void Functions::AddHosts(const Table<ModuleIndex, ModuleIndex>& first_of_build) {
  const Symbols& symbols = trace_.symbols;
  HashMap<std::pair<ModuleIndex, PlaceIndex>, HostIndex> known;
  for (const FrameIndex frame : symbols.of_frame.indexes()) {
    if (!symbols.of_frame[frame].valid()) continue;
    const ModuleIndex module = first_of_build[trace_.frames[frame].module()];
    HostIndex inner;
    for (PlaceIndex place = symbols.places[symbols.of_frame[frame]].inlined_at; place.valid();
         place = symbols.places[place].inlined_at) {
      auto [host, is_new] = known.try_emplace({module, place});
      if (is_new) host.value() = hosts_.Add({FunctionAt(module, place)});
      (inner.valid() ? hosts_[inner].outer : hosts_of_frame_.GrowTo(frame)) = host->second;
      if (!is_new) break;
      inner = host->second;
    }
  }
}

void Functions::FindNamesakes() {
  HashMap<std::pair<ModuleIndex, StringIndex>, StringIndex> first_definitions;
  for (const Identity& identity : identities_) {
    if (!identity.name.valid()) continue;
    const std::pair key(identity.frame.module(), identity.name);
    const StringIndex first = first_definitions.try_emplace(key, identity.definition).first->second;
    if (first == identity.definition) continue;
    std::vector<std::string_view>& definitions = namesakes_[key];
    if (definitions.empty()) definitions.push_back(trace_.strings[first]);
    definitions.push_back(trace_.strings[identity.definition]);
  }
}

void Functions::DescribeNative(const Identity& identity, FunctionInfo& info) const {
  const Frame& frame = identity.frame;
  if (info.kind == CodeKind::kBuiltin || info.kind == CodeKind::kBytecodeHandler) {
    info.label = info.name = BuiltinOfSymbol(trace_.strings[identity.name]).function;
    return;
  }
  info.module = trace_.ModuleName(frame.module());
  info.name = identity.name.valid() ? trace_.strings[identity.name]
                                    : fmt::format("{:#x}", frame.position());
  if (!identity.name.valid() && frame.position() == kAnyPosition) info.name = "[unnamed]";
  info.file = trace_.strings[identity.file];
  info.line = identity.line;
  info.definition = trace_.strings[identity.definition];
  info.is_folded = identity.is_folded;
  info.label = fmt::format("{}!{}", info.module, info.name);
  if (const auto others = namesakes_.find({frame.module(), identity.name});
      others != namesakes_.end())
    info.label += DefinitionSuffix(info.definition, others->second);
  if (info.is_folded) info.label += kFoldedSuffix;
  if (!info.file.empty()) info.label += fmt::format(" {}:{}", info.file, info.line);
}

FunctionInfo Functions::Describe(FunctionIndex function) const {
  if (function == NoStack()) return {.label = "[no stack]", .name = "[no stack]"};
  if (function == NoScript()) return {.label = "[no script]", .name = "[no script]"};
  const Identity& identity = identities_[function];
  const Frame& frame = identity.frame;
  FunctionInfo info = {.kind = KindOf(function)};
  switch (frame.type()) {
    case Frame::Type::kNative:
      DescribeNative(identity, info);
      break;
    case Frame::Type::kJit:
      DescribeJitFunction(trace_, frame, info);
      break;
    case Frame::Type::kAddress:
      info.label = info.name = frame.position() == kAnyPosition
                                   ? "[generated code]"
                                   : fmt::format("{:#x}", frame.position());
      break;
    case Frame::Type::kTruncated:
      info.label = info.name = "[truncated]";
      break;
  }
  return info;
}

CodeKind Functions::KindOf(FunctionIndex function) const {
  if (function.value() >= identities_.size()) return CodeKind::kUnknown;
  const Identity& identity = identities_[function];
  const BuiltinName builtin = BuiltinOfSymbol(trace_.strings[identity.name]);
  return builtin.function.empty() ? trace_.KindOf(identity.frame) : builtin.kind;
}

bool Functions::HasName(FunctionIndex function) const {
  if (function.value() >= identities_.size()) return false;
  const Identity& identity = identities_[function];
  return identity.name.valid() || identity.frame.type() == Frame::Type::kJit;
}

FunctionIndex Functions::MergedIfUnnamed(FunctionIndex function) const {
  if (function.value() >= identities_.size() || HasName(function)) return function;
  const Frame& frame = identities_[function].frame;
  if (frame.type() == Frame::Type::kTruncated) return function;
  return unnamed_code_.at(frame.type() == Frame::Type::kNative ? frame.module() : ModuleIndex());
}

FunctionIndex Functions::OutermostAt(FrameIndex frame) const {
  FunctionIndex function = of_frame_[frame];
  for (HostIndex host = hosts_of_frame_.GetOrDefault(frame); host.valid();
       host = hosts_[host].outer) {
    function = hosts_[host].function;
  }
  return function;
}

std::vector<FrameLevel> Functions::LevelsAt(FrameIndex index) const {
  const Frame& frame = trace_.frames[index];
  if (frame.type() == Frame::Type::kJit) {
    return {
        {of_frame_[index], trace_.SourceOf(frame.jit_function()).url, SourceLineAt(trace_, index)}};
  }
  PlaceIndex place = trace_.symbols.of_frame.GetOrDefault(index);
  if (!place.valid()) return {{of_frame_[index]}};

  std::vector<FrameLevel> levels;
  const auto add_level = [&](FunctionIndex function) {
    const SourcePlace& source = trace_.symbols.places[place];
    levels.push_back({function, source.file, source.line});
    place = source.inlined_at;
  };
  add_level(of_frame_[index]);
  for (HostIndex host = hosts_of_frame_.GetOrDefault(index); host.valid();
       host = hosts_[host].outer) {
    add_level(hosts_[host].function);
  }
  return levels;
}

}  // namespace tracelode
