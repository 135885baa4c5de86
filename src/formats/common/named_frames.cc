#include "formats/common/named_frames.h"

#include <algorithm>
#include <array>

#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "base/text/url.h"
#include "trace/code/jit_frames.h"

namespace tracelode {
namespace {

// Removes a final ":NUMBER", and returns the number or 0.
uint32_t TakeFinalNumber(std::string_view& text) {
  const size_t colon = text.rfind(':');
  const uint64_t number = colon == text.npos ? 0 : ParseDecimal(text.substr(colon + 1)).value_or(0);
  if (number == 0 || number > UINT32_MAX) return 0;
  text = text.substr(0, colon);
  return static_cast<uint32_t>(number);
}

// Takes apart "f URL:LINE:COLUMN", of which a full URL may lack the numbers.
std::optional<JitName> ParseScriptLabel(std::string_view label) {
  const size_t space = label.rfind(' ');
  if (space == label.npos || label.ends_with(')')) return std::nullopt;
  JitName name = {.function = label.substr(0, space), .url = label.substr(space + 1)};
  name.column = TakeFinalNumber(name.url);
  name.line = TakeFinalNumber(name.url);
  if (name.line == 0) std::swap(name.line, name.column);
  if (name.column == 0 && name.url.find("://") == name.url.npos && !name.url.starts_with("node:"))
    return std::nullopt;
  if (name.function.empty()) name.function = kAnonymousFunction;
  if (name.url.starts_with("wasm://") || name.url.ends_with(".wasm")) name.kind = CodeKind::kWasm;
  return name;
}

// The position of the mark in "module!function". C++ has operators with that character.
size_t EndOfModuleIn(std::string_view label) {
  const size_t mark = label.find('!');
  const std::string_view module = label.substr(0, mark);
  const bool is_module = !module.empty() && mark < label.size() - 1 &&
                         module.find_first_of(":(</") == label.npos &&
                         !module.ends_with("operator");
  return is_module ? mark : label.npos;
}

}  // namespace

PlaceIndex NamedFrames::Place(std::string_view function, std::string_view file, uint32_t line,
                              PlaceIndex inlined_at) {
  return trace_.symbols.places.Intern({.function = trace_.strings.InternNarrow(AsBytes(function)),
                                       .file = trace_.strings.InternNarrow(AsBytes(file)),
                                       .line = line,
                                       .inlined_at = inlined_at});
}

FrameIndex NamedFrames::Native(ModuleIndex module, std::optional<uint64_t> offset,
                               PlaceIndex place) {
  constexpr uint64_t kBeyondAnyFile = uint64_t{1} << 48;
  const auto frame_at = [&](uint64_t position) {
    return trace_.frames.Intern(Frame::Native(module, position, /*is_return_address=*/false));
  };
  FrameIndex frame = frame_at(offset.value_or(kBeyondAnyFile + place.value()));
  if (!place.valid() || !trace_.symbols.places[place].function.valid()) return frame;
  if (const PlaceIndex known = trace_.symbols.of_frame.GetOrDefault(frame);
      known.valid() && known != place)
    frame = frame_at(kBeyondAnyFile + place.value());
  trace_.symbols.of_frame.GrowTo(frame) = place;
  SymbolDetail& detail = trace_.symbols.of_module.GrowTo(module).detail;
  detail = std::max(detail, trace_.symbols.places[place].line == 0 ? SymbolDetail::kFunctions
                                                                   : SymbolDetail::kLines);
  return frame;
}

ModuleIndex NamedFrames::ModuleNamed(std::string_view path) {
  return trace_.modules.Intern(
      {.path = trace_.strings.InternNarrow(AsBytes(path)), .is_kernel = IsKernelPath(path)});
}

FrameIndex NamedFrames::OfLabel(std::string_view label) {
  const StringIndex text = labels_.InternNarrow(AsBytes(label.empty() ? "[unnamed]" : label));
  FrameIndex& frame = of_label_.GrowTo(text);
  if (!frame.valid()) frame = ParseLabel(labels_[text]);
  return frame;
}

FrameIndex NamedFrames::InFile(std::string_view function, std::string_view file, uint32_t line,
                               uint32_t column, uint32_t frame_line) {
  if (file.empty()) return OfLabel(function);
  const std::string_view extension = file.substr(std::min(file.rfind('.'), file.size()));
  constexpr auto kOfScripts =
      std::to_array<std::string_view>({".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx"});
  const bool is_script = file.starts_with("node:") || IsHttpUrl(file) ||
                         std::count(kOfScripts.begin(), kOfScripts.end(), extension) > 0;
  return InternJitFrame({.function = function.empty() ? kAnonymousFunction : function,
                         .url = file,
                         .line = line,
                         .column = column,
                         .kind = is_script ? CodeKind::kJavaScript : CodeKind::kUnknown},
                        trace_, frame_line);
}

StackIndex NamedFrames::Extend(StackIndex stack, FrameIndex frame) {
  if (!frame.valid()) return stack;
  // The model's truncated frame is always outermost. Further in it is a name, or the frames outside
  // it would be lost in a .tlode file.
  if (stack.valid() && trace_.frames[frame].type() == Frame::Type::kTruncated)
    frame = InternJitFrame({.function = "[truncated]", .kind = CodeKind::kUnknown}, trace_);
  return trace_.stacks.Extend(stack, frame);
}

FrameIndex NamedFrames::ParseLabel(std::string_view label) {
  if (label == "[no stack]") return {};
  if (label == "[truncated]") return trace_.frames.Intern(Frame::Truncated());
  if (const std::optional<uint64_t> address = AddressInName(label))
    return trace_.frames.Intern(Frame::Address(*address));
  if (const size_t mark = EndOfModuleIn(label); mark != label.npos) {
    const std::string_view function = label.substr(mark + 1);
    const std::optional<uint64_t> offset = AddressInName(function);
    return Native(ModuleNamed(label.substr(0, mark)), offset,
                  offset ? PlaceIndex() : Place(function));
  }
  if (const std::optional<JitName> script = ParseScriptLabel(label))
    return InternJitFrame(*script, trace_);

  JitName name = {.function = label, .kind = CodeKind::kUnknown};
  if (SliceOfLabel(label) || label == kUnsampledTime) name.kind = CodeKind::kLabel;
  // FlameGraph's scripts mark the kernel's functions so.
  if (label == kKernelTime || label.ends_with("_[k]")) name.kind = CodeKind::kKernel;
  return InternJitFrame(name, trace_);
}

bool IsKernelPath(std::string_view path) {
  const std::string name = AsciiLower(BaseName(path));
  return name == "kernel" || name.starts_with("[kernel") || name.starts_with("vmlinux") ||
         name == "ntoskrnl.exe" || name.ends_with(".sys") || name.ends_with(".ko");
}

std::optional<uint64_t> AddressInName(std::string_view name) {
  return TakePrefix(name, "0x") ? ParseHex(name) : std::nullopt;
}

}  // namespace tracelode
