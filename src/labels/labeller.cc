#include "labels/labeller.h"

#include <fmt/core.h>

#include "analysis/stack_paths.h"
#include "base/map_chain.h"

namespace tracelode {
namespace {

// profiler-edit's name for it, so that profiles from both look alike.
constexpr std::string_view kRootLabel = "Root (unaccounted / catch-all)";

class LabelInserter {
 public:
  LabelInserter(const LabelRules& rules, Trace& trace)
      : trace_(trace), functions_(trace), labeller_(trace, functions_, rules) {}

  void Run() {
    for (StackIndex& stack : trace_.samples.stack) Relabel(stack);
    for (StackIndex& stack : trace_.waits.stack) Relabel(stack);
    for (StackIndex& stack : trace_.waits.waker_stack) Relabel(stack);
    for (Marker& marker : trace_.markers.rows) Relabel(marker.stack);
    for (VmEvent& event : trace_.vm.events) {
      if (event.owner.origin == VmOrigin::kCall) Relabel(event.owner.stack);
    }
    RelabelSites();
  }

 private:
  void RelabelSites() {
    HeapTables& heap = trace_.heap;
    InternTable<SiteIndex, AllocationSite> sites;
    Table<SiteIndex, SiteIndex> new_index;
    for (AllocationSite site : heap.sites) {
      Relabel(site.stack);
      new_index.Add(sites.Intern(site));
    }
    heap.sites = std::move(sites);
    for (SiteIndex& site : heap.blocks.site) site = new_index[site];
    for (OlderFree& older : heap.older_frees) older.site = new_index[older.site];
  }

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
      parent = trace_.stacks.Extend(parent, FrameOf(label));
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

  FrameIndex FrameOf(std::string_view label) {
    const JitFunction function = {.name = trace_.strings.Intern(label), .kind = CodeKind::kLabel};
    return trace_.frames.Intern(Frame::Jit(trace_.jit_functions.Intern(function), Tier::kUnknown));
  }

  Trace& trace_;
  // These two see only the frames and nodes that were there before.
  const Functions functions_;
  Labeller labeller_;
  Table<StackIndex, StackIndex> labelled_;
};

}  // namespace

std::string_view Labeller::LabelOf(StackIndex stack) {
  const Scope scope = ScopeOf(stack);
  return scope.is_doubtful ? std::string_view() : labels_[scope.label];
}

std::vector<std::string_view> Labeller::LabelsBeginningAt(StackIndex node) {
  std::vector<std::string_view> begun;
  const Scope scope = Enter(ScopeOf(trace_.stacks.parent(node)), trace_.stacks.last(node), &begun);
  scopes_.GrowTo(node) = scope;
  return begun;
}

Labeller::Scope Labeller::ScopeOf(StackIndex stack) {
  return MapChain(
      stack, scopes_, [&](StackIndex node) { return trace_.stacks.parent(node); },
      [&](StackIndex node, Scope outer) {
        return Enter(outer, trace_.stacks.last(node), nullptr);
      });
}

Labeller::Scope Labeller::Enter(Scope scope, FrameIndex index,
                                std::vector<std::string_view>* begun) {
  const Frame& frame = trace_.frames[index];
  const bool is_script = IsScript(trace_.KindOf(frame));
  const std::vector<FrameLevel> levels = functions_.LevelsAt(index);
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    const StringIndex label = LabelOf(*level, frame.tier());
    if (begun != nullptr && label.valid() && label != scope.label) begun->push_back(labels_[label]);
    if (label.valid() || is_script) {
      scope = {label,
               frame.type() == Frame::Type::kJit && trace_.KindOf(frame) != CodeKind::kLabel};
    } else if (!functions_.HasName(level->function)) {
      // Generated code is no part of what called it, even where that is known.
      scope.is_doubtful |= scope.is_of_script || frame.type() == Frame::Type::kAddress;
    }
  }
  scope.is_known = true;
  return scope;
}

StringIndex Labeller::LabelOf(const FrameLevel& level, Tier tier) {
  auto [known, is_new] = of_function_.try_emplace({level.function, tier});
  if (!is_new || !functions_.HasName(level.function)) return known->second;

  FunctionInfo info = functions_.Describe(level.function);
  // Rules end a name with "(", but a PDB's names have no parameters.
  if (!info.module.empty() && !info.name.ends_with(')') && !info.name.ends_with(" const")) {
    info.name += "()";
  }
  if (level.file.valid()) info.name += fmt::format(" ({})", trace_.strings[level.file]);
  const std::optional<std::string> label =
      FindLabel(rules_, WithOneSpelling(info.name), info.kind, tier);
  return known.value() = labels_.Intern(label.value_or(""));
}

void InsertLabelFrames(const LabelRules& rules, Trace& trace) {
  LabelInserter(rules, trace).Run();
}

}  // namespace tracelode
