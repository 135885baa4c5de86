#include "labels/label_frames.h"

#include "analysis/stacks/stack_paths.h"
#include "base/containers/map_chain.h"
#include "labels/labeller.h"
#include "trace/code/jit_frames.h"
#include "trace/model/table_passes.h"

namespace tracelode {
namespace {

// profiler-edit's name for it, so that profiles from both look alike.
constexpr std::string_view kRootLabel = "Root (unaccounted / catch-all)";

class LabelInserter {
 public:
  LabelInserter(const LabelRules& rules, Trace& trace)
      : trace_(trace), functions_(trace), labeller_(trace, functions_, rules) {}

  void Run() {
    schema::ForEachTable([&]<typename Description>(Description /*table*/) {
      if constexpr (std::is_same_v<Description, schema::VmEvents>) {
        // The stacks of the others are made of labels already.
        for (VmEvent& event : trace_.vm.events) {
          if (event.owner.origin == VmOrigin::kCall) Relabel(event.owner.stack);
        }
      } else {
        schema::ChangeCells<Description, StackIndex>(trace_,
                                                     [&](StackIndex& stack) { Relabel(stack); });
      }
    });
  }

 private:
  void Relabel(StackIndex& stack) {
    stack = MapChain(
        stack, labelled_, [&](StackIndex node) { return trace_.stacks.parent(node); },
        [&](StackIndex node, StackIndex parent) { return Extend(parent, node); });
  }

  StackIndex Extend(StackIndex parent, StackIndex node) {
    const FrameIndex frame = trace_.stacks.last(node);
    std::vector<std::string_view> labels = labeller_.LabelsBeginningAt(node);
    if (!parent.valid() && labels.empty() && NeedsRootLabel(trace_.frames[frame])) {
      labels.push_back(kRootLabel);
    }
    for (const std::string_view label : labels) {
      // Gecko's own frame may have the name, or the trace may have been labelled before.
      if (IsLabel(frame, label) || (parent.valid() && IsLabel(trace_.stacks.last(parent), label))) {
        continue;
      }
      parent = trace_.stacks.Extend(parent, InternLabelFrame(label, trace_));
    }
    return trace_.stacks.Extend(parent, frame);
  }

  bool NeedsRootLabel(const Frame& frame) const {
    const CodeKind kind = trace_.KindOf(frame);
    return frame.type() != Frame::Type::kTruncated && kind != CodeKind::kLabel && !IsScript(kind);
  }

  bool IsLabel(FrameIndex index, std::string_view label) const {
    const Frame& frame = trace_.frames[index];
    return trace_.KindOf(frame) == CodeKind::kLabel &&
           trace_.strings[trace_.jit_functions[frame.jit_function()].name] == label;
  }

  Trace& trace_;
  // These two see only the frames and nodes that were there before.
  const Functions functions_;
  Labeller labeller_;
  Table<StackIndex, StackIndex> labelled_;
};

}  // namespace

FrameIndex InternLabelFrame(std::string_view label, Trace& trace) {
  return InternJitFrame({.function = label, .kind = CodeKind::kLabel}, trace);
}

void InsertLabelFrames(const LabelRules& rules, Trace& trace) {
  LabelInserter(rules, trace).Run();
}

}  // namespace tracelode
