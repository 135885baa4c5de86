#include "labels/labeller.h"

#include <fmt/core.h>

#include "analysis/stacks/stack_paths.h"
#include "base/containers/map_chain.h"
#include "labels/engine_labels.h"

namespace tracelode {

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
    StringIndex label = LabelOf(*level, frame.tier());
    if (!label.valid() && !is_script && scope.label.valid())
      label = LabelUnder(scope.label, functions_.KindOf(level->function), frame.tier());
    if (begun != nullptr && label.valid() && label != scope.label) begun->push_back(labels_[label]);
    if (label.valid() || is_script) {
      scope = {label,
               frame.type() == Frame::Type::kJit && trace_.KindOf(frame) != CodeKind::kLabel};
    } else if (!functions_.HasName(level->function)) {
      // Generated code is no part of what called it, even where that is known.
      const bool is_foreign_code =
          frame.type() == Frame::Type::kAddress && labels_[scope.label] != kScriptLabel;
      scope.is_doubtful |= scope.is_of_script || is_foreign_code;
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
  std::optional<std::string> label = FindLabel(rules_, WithOneSpelling(info.name), info.kind, tier);
  if (!label && info.kind == CodeKind::kLabel && IsEngineLabel(info.name)) label = info.name;
  return known.value() = labels_.Intern(label.value_or(""));
}

StringIndex Labeller::LabelUnder(StringIndex outer, CodeKind kind, Tier tier) {
  auto [known, is_new] = under_.try_emplace({outer, kind, tier});
  if (is_new) known.value() = labels_.Intern(FindLabelUnder(rules_, labels_[outer], kind, tier));
  return known->second;
}

}  // namespace tracelode
