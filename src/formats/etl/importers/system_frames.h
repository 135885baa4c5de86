#pragma once

#include <cstdint>

#include "trace/model/trace.h"

namespace tracelode::etl {

// Knows the frames that every call of HeapAlloc or VirtualAlloc has inside Windows. It goes by
// module, and so needs no symbols.
class SystemFrames {
 public:
  // All modules must be in the trace by now.
  SystemFrames(const Trace& trace, uint64_t kernel_start);

  // The stack up to the program's own call. One that never leaves Windows keeps its user frames.
  StackIndex CallerOf(StackIndex stack) const;

 private:
  enum class Layer : uint8_t { kKernel, kSystemLibrary, kProgram };

  Layer LayerOf(const Frame& frame) const;
  // Nothing if no frame is that far out.
  StackIndex InnermostFrom(Layer layer, StackIndex stack) const;

  const Trace& trace_;
  uint64_t kernel_start_;
  Table<ModuleIndex, Layer> layers_;
};

}  // namespace tracelode::etl
