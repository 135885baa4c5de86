#include "formats/etl/importers/system_frames.h"

#include <algorithm>
#include <array>

#include "base/text/glob.h"
#include "base/text/text.h"

namespace tracelode::etl {
namespace {

bool IsSystemLibrary(std::string_view name) {
  constexpr auto kGlobs = std::to_array<std::string_view>(
      {"ntdll.dll", "wow64*.dll", "kernelbase.dll", "kernel32.dll", "ucrtbase*.dll", "msvcr*.dll"});
  const std::string lower = AsciiLower(name);
  return std::any_of(kGlobs.begin(), kGlobs.end(),
                     [&](std::string_view glob) { return MatchesGlob(lower, glob); });
}

}  // namespace

SystemFrames::SystemFrames(const Trace& trace, uint64_t kernel_start)
    : trace_(trace), kernel_start_(kernel_start), layers_(trace.modules.size()) {
  for (const ModuleIndex module : layers_.indexes()) {
    if (trace.modules[module].is_kernel) {
      layers_[module] = Layer::kKernel;
    } else {
      layers_[module] =
          IsSystemLibrary(trace.ModuleName(module)) ? Layer::kSystemLibrary : Layer::kProgram;
    }
  }
}

StackIndex SystemFrames::CallerOf(StackIndex stack) const {
  for (const Layer layer : {Layer::kProgram, Layer::kSystemLibrary}) {
    if (const StackIndex caller = InnermostFrom(layer, stack); caller.valid()) return caller;
  }
  return stack;
}

SystemFrames::Layer SystemFrames::LayerOf(const Frame& frame) const {
  if (frame.type() == Frame::Type::kNative) return layers_[frame.module()];
  const bool is_kernel = frame.type() == Frame::Type::kAddress && frame.position() >= kernel_start_;
  return is_kernel ? Layer::kKernel : Layer::kProgram;
}

StackIndex SystemFrames::InnermostFrom(Layer layer, StackIndex stack) const {
  for (; stack.valid(); stack = trace_.stacks.parent(stack)) {
    const Frame& frame = trace_.frames[trace_.stacks.last(stack)];
    if (frame.type() != Frame::Type::kTruncated && LayerOf(frame) >= layer) break;
  }
  return stack;
}

}  // namespace tracelode::etl
