#include "analysis/functions.h"

#include <fmt/core.h>

namespace tracelode {
namespace {

// The frame without what only tells one use of a function from another.
Frame Representative(const Frame& frame) {
  switch (frame.type()) {
    case Frame::Type::kNative:
      return Frame::Native(frame.module(), frame.position(), /*is_return_address=*/false);
    case Frame::Type::kJit:
      return Frame::Jit(frame.jit_function(), Tier::kUnknown);
    case Frame::Type::kAddress:
    case Frame::Type::kTruncated:
      break;
  }
  return frame;
}

void DescribeJitFunction(const Trace& trace, const JitFunction& function, FunctionInfo& info) {
  info.name = trace.strings[function.name];
  info.url = trace.strings[function.url];
  info.line = function.line;
  info.column = function.column;

  info.label = info.name;
  if (info.url.empty()) return;
  info.label += fmt::format(" {}", info.url);
  if (info.line != 0) info.label += fmt::format(":{}", info.line);
  if (info.line != 0 && info.column != 0) info.label += fmt::format(":{}", info.column);
}

}  // namespace

Functions::Functions(const Trace& trace) : trace_(trace) {
  of_frame_.Reserve(trace.frames.size());
  for (const Frame& frame : trace.frames) {
    of_frame_.Add(representatives_.Intern(Representative(frame)));
  }
}

FunctionInfo Functions::Describe(FunctionIndex function) const {
  if (function == NoStack()) return {.label = "[no stack]", .name = "[no stack]"};
  const Frame& frame = representatives_[function];
  FunctionInfo info = {.kind = KindOf(function)};
  switch (frame.type()) {
    case Frame::Type::kNative:
      info.module = trace_.ModuleName(frame.module());
      info.name = fmt::format("{:#x}", frame.position());
      info.label = fmt::format("{}!{}", info.module, info.name);
      break;
    case Frame::Type::kJit:
      DescribeJitFunction(trace_, trace_.jit_functions[frame.jit_function()], info);
      break;
    case Frame::Type::kAddress:
      info.label = info.name = fmt::format("{:#x}", frame.position());
      break;
    case Frame::Type::kTruncated:
      info.label = info.name = "[truncated]";
      break;
  }
  return info;
}

CodeKind Functions::KindOf(FunctionIndex function) const {
  if (function == NoStack()) return CodeKind::kUnknown;
  const Frame& frame = representatives_[function];
  if (frame.type() == Frame::Type::kJit) return trace_.jit_functions[frame.jit_function()].kind;
  if (frame.type() != Frame::Type::kNative) return CodeKind::kUnknown;
  return trace_.modules[frame.module()].is_kernel ? CodeKind::kKernel : CodeKind::kNative;
}

}  // namespace tracelode
