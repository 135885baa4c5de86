#include "formats/gecko/processed_stacks.h"

#include <algorithm>
#include <array>

#include "base/text/glob.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "formats/gecko/frame_names.h"
#include "formats/gecko/gecko_meta.h"
#include "trace/code/jit_frames.h"

namespace tracelode::gecko {
namespace {

using json::Member;
using json::TextOf;

// Firefox's categories that mean the same as one of our labels.
SliceCategory LabelOfCategory(std::string_view category, std::string_view subcategory) {
  if (category == "GC / CC") return SliceCategory::kGc;
  if (category == "Graphics") return SliceCategory::kPaint;
  if (category == "Layout") {
    if (subcategory == "CSS parsing") return SliceCategory::kCssParsing;
    const bool is_style = subcategory == "Style computation" || subcategory == "Frame construction";
    return is_style ? SliceCategory::kStyle : SliceCategory::kLayout;
  }
  if (category != "JavaScript") return SliceCategory::kNone;
  if (subcategory == "Parsing") return SliceCategory::kJsParsing;
  return subcategory.starts_with("JIT Compile") ? SliceCategory::kJitCompiling
                                                : SliceCategory::kNone;
}

// Our export has a tier's name as the subcategory, and old versions as the implementation.
Tier TierNamed(std::string_view name) {
  if (name == "blinterp") return Tier::kBaselineInterpreter;
  for (size_t tier = 0; tier < kTierCount; ++tier) {
    if (NameOf(static_cast<Tier>(tier)) == name) return static_cast<Tier>(tier);
  }
  return Tier::kUnknown;
}

// samply lists each process's generated code as a library.
bool IsGeneratedCode(std::string_view module) {
  const std::string name = AsciiLower(module);
  return name.starts_with("jit-") || name.ends_with(" jit") || MatchesGlob(name, "perf-*.map");
}

uint32_t LineOf(std::optional<uint64_t> number) {
  return number.value_or(0) <= UINT32_MAX ? static_cast<uint32_t>(number.value_or(0)) : 0;
}

}  // namespace

ProcessedStacks::ProcessedStacks(const ProcessedJson& profile, const CodeTables& own, Trace& trace)
    : profile_(profile),
      trace_(trace),
      named_(trace),
      strings_(own.strings.size() > 0 ? own.strings : profile.shared.strings),
      tables_(own.stacks.columns.empty() ? profile.shared : own) {
  const json::Value libraries =
      json::Parse(own.libraries.empty() ? profile.shared.libraries : own.libraries);
  for (const json::Value& library : json::Elements(libraries)) {
    Module module = ModuleOf(library, trace.strings);
    module.is_kernel = IsKernelPath(trace.strings[module.path]);
    modules_.push_back(trace.modules.Intern(module));
  }
  ReadFrames(tables_.frames);
  ReadNodes(tables_.stacks);
}

StackIndex ProcessedStacks::StackAt(std::optional<uint64_t> row) {
  if (!row) return {};
  if (*row < nodes_.size()) return WholeStackOf(nodes_[*row]);
  trace_.problems.Add(kUnknownStacks, 1);
  return trace_.TruncatedStack();
}

void ProcessedStacks::ReadFrames(const ColumnTable& table) {
  for (size_t row = 0; row < table["func"].size(); ++row)
    frames_.push_back(DescribeFrame(table, row));
}

ProcessedStacks::KnownFrame ProcessedStacks::DescribeFrame(const ColumnTable& frames,
                                                           uint64_t row) {
  const ColumnTable& functions = tables_.functions;
  const std::optional<uint64_t> function = frames["func"][row];
  const std::optional<uint64_t> source =
      profile_.shared.sources["filename"][functions["source"][function]];
  KnownFrame frame = {.offset = frames["address"][row],
                      .function = StringAt(functions["name"][function]),
                      .file = StringAt(source ? source : functions["fileName"][function]),
                      .line = LineOf(frames["line"][row]),
                      .is_inlined = frames["inlineDepth"][row].value_or(0) > 0};

  const json::Value& category =
      ElementAt(Member(profile_.meta, "categories"), frames["category"][row]);
  const std::string_view category_name = TextOf(Member(category, "name"));
  std::string_view subcategory =
      TextOf(ElementAt(Member(category, "subcategories"), frames["subcategory"][row]));
  if (category.is_object()) frame.is_idle = category_name == "Idle";
  if (!profile_.is_ours()) frame.label = LabelOfCategory(category_name, subcategory);
  if (const std::string_view tier = StringAt(frames["implementation"][row]); !tier.empty())
    subcategory = tier;

  std::optional<uint64_t> library = frames["lib"][row];
  if (!library) library = tables_.resources["lib"][functions["resource"][function]];
  if (library && *library < modules_.size()) frame.module = modules_[*library];
  if (!frame.module.valid() || IsGeneratedCode(trace_.ModuleName(frame.module))) {
    frame.generated = GeneratedFrame(frame, function, category_name, subcategory);
    frame.announces_code = !frame.module.valid() && frame.file.empty() && !profile_.is_ours() &&
                           functions["isJS"][function] == 1;
    frame.module = {};
  }
  if (const std::optional<uint64_t> offset = AddressInName(frame.function)) {
    // We name code without symbols by its function's start, and others by the frame's address.
    if (profile_.is_ours() || !frame.offset) frame.offset = offset;
    frame.function = {};
  }
  return frame;
}

FrameIndex ProcessedStacks::GeneratedFrame(const KnownFrame& frame,
                                           std::optional<uint64_t> function,
                                           std::string_view category,
                                           std::string_view subcategory) {
  if (frame.function.empty() || frame.function == "(root)") return {};
  if (AddressInName(frame.function) || (profile_.is_ours() && frame.function.starts_with('[')))
    return named_.OfLabel(frame.function);
  if (frame.module.valid()) return InternJitFrame(ParseJitName(frame.function), trace_, frame.line);

  const ColumnTable& functions = tables_.functions;
  JitName name = NameOfGeckoFrame(frame.function, subcategory);
  if (functions["isJS"][function].value_or(0) == 0) {
    if (!profile_.is_ours()) return InternJitFrame(name, trace_);
    name = {.function = frame.function, .kind = CodeKind::kLabel};
    if (category == "Managed") name.kind = CodeKind::kManaged;
    if (category == "JS engine" || category == "JavaScript") name.kind = CodeKind::kBuiltin;
  } else if (frame.file.empty() && !profile_.is_ours()) {
    // samply has the location in the name, as either engine writes it.
    if (name.url.empty()) return named_.OfLabel(frame.function);
  } else {
    if (name.kind != CodeKind::kWasm)
      name.kind = category == "Wasm" ? CodeKind::kWasm : CodeKind::kJavaScript;
    // The profiler calls a script's top level so.
    const bool is_anonymous =
        frame.function.starts_with("(root scope)") || frame.function == frame.file;
    name.function = is_anonymous ? kAnonymousFunction : frame.function;
  }
  if (!frame.file.empty()) {
    name.url = frame.file;
    name.line = LineOf(functions["lineNumber"][function]);
    name.column = LineOf(functions["columnNumber"][function]);
  }
  if (name.tier == Tier::kUnknown) name.tier = TierNamed(subcategory);
  return InternJitFrame(name, trace_, profile_.is_ours() || HasCurrentLine(name) ? frame.line : 0);
}

void ProcessedStacks::ReadNodes(const ColumnTable& table) {
  static const KnownFrame kMissingFrame;
  const NumberColumn& frame_rows = table["frame"];
  const NumberColumn& prefixes = table["prefix"];
  const NumberColumn& prefix_offsets = table["prefixOffset"];
  nodes_.reserve(frame_rows.size());
  for (size_t row = 0; row < frame_rows.size(); ++row) {
    std::optional<uint64_t> prefix = prefixes[row];
    if (const uint64_t offset = prefix_offsets[row].value_or(0); offset != 0) prefix = row - offset;
    const uint64_t frame_row = frame_rows[row].value_or(UINT64_MAX);
    const KnownFrame& frame = frame_row < frames_.size() ? frames_[frame_row] : kMissingFrame;
    Node root = {.whole = prefix && *prefix >= row ? trace_.TruncatedStack() : StackIndex(),
                 .frame = &kMissingFrame};
    Node& outer = prefix && *prefix < row ? nodes_[*prefix] : root;

    Node node = {.frame = &frame,
                 .label = frame.is_idle ? frame.label : outer.label,
                 .is_idle = frame.is_idle.value_or(outer.is_idle)};
    const bool is_inlined =
        frame.is_inlined && frame.module.valid() && frame.module == outer.frame->module;
    const bool repeats_outer =
        outer.frame->announces_code && frame.generated.valid() && frame.offset;
    node.callers = is_inlined || repeats_outer ? outer.callers : WholeStackOf(outer);
    if (node.label != outer.label && node.label != SliceCategory::kNone && !is_inlined)
      node.callers = named_.Extend(node.callers, named_.OfLabel(NameOf(node.label)));
    if (frame.module.valid() && !frame.function.empty())
      node.place = named_.Place(frame.function, frame.file, frame.line,
                                is_inlined ? outer.place : PlaceIndex());
    nodes_.push_back(node);
  }
}

StackIndex ProcessedStacks::WholeStackOf(Node& node) {
  if (node.whole) return *node.whole;
  const KnownFrame& frame = *node.frame;
  const FrameIndex own = frame.module.valid()
                             ? named_.Native(frame.module, frame.offset, node.place)
                             : frame.generated;
  return node.whole.emplace(named_.Extend(node.callers, own));
}

}  // namespace tracelode::gecko
