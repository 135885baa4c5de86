#include "analysis/engines/v8_interpreter.h"

#include <algorithm>

namespace tracelode {
namespace {

constexpr ProblemKind kHiddenInterpreter = {
    "interpreted_frames_hidden",
    "Samples in which interpreted functions show only as InterpreterEntryTrampoline",
    "Start Node with --interpreted-frames-native-stack, or let 'tracelode record' start it. "
    "Chromium and Electron take that flag inside --js-flags."};

// It has a name from V8's reports, or from the symbols of the program that it is built into.
bool IsTrampoline(const Trace& trace, FrameIndex index) {
  const Frame& frame = trace.frames[index];
  const PlaceIndex place = trace.symbols.of_frame.GetOrDefault(index);
  StringIndex name = place.valid() ? trace.symbols.places[place].function : StringIndex();
  if (frame.type() == Frame::Type::kJit) name = trace.jit_functions[frame.jit_function()].name;
  return trace.strings[name].ends_with("InterpreterEntryTrampoline");
}

}  // namespace

void NoteHiddenInterpreter(Trace& trace) {
  Table<FrameIndex, bool> is_trampoline(trace.frames.size());
  bool has_trampoline = false;
  for (const FrameIndex index : is_trampoline.indexes()) {
    const Frame& frame = trace.frames[index];
    if (frame.type() == Frame::Type::kJit && frame.tier() == Tier::kInterpreter) return;
    is_trampoline[index] = IsTrampoline(trace, index);
    has_trampoline |= is_trampoline[index];
  }
  if (!has_trampoline || trace.problems.Has(kHiddenInterpreter)) return;

  Table<StackIndex, bool> passes_it(trace.stacks.index_limit());
  const auto passes = [&](StackIndex stack) -> bool { return passes_it.GetOrDefault(stack); };
  for (const StackIndex node : passes_it.indexes()) {
    if (!trace.stacks.IsNode(node)) continue;
    passes_it[node] = is_trampoline[trace.stacks.last(node)] || passes(trace.stacks.parent(node));
  }
  trace.problems.Add(kHiddenInterpreter,
                     std::count_if(trace.samples.stack.begin(), trace.samples.stack.end(), passes));
}

}  // namespace tracelode
