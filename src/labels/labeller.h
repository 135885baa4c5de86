#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/stacks/functions.h"
#include "base/containers/hash.h"
#include "labels/label_rules.h"
#include "trace/model/trace.h"

namespace tracelode {

// Applies label rules to one trace's stacks, each node once.
class Labeller {
 public:
  Labeller(const Trace& trace, const Functions& functions, const LabelRules& rules)
      : trace_(trace), functions_(functions), rules_(rules) {}

  // The label that the stack's innermost frame counts under, or nothing. Code without a name that a
  // script called has none unless a rule says so, since it could be anything.
  std::string_view LabelOf(StackIndex stack);
  // The same, but for that doubt.
  std::string_view LabelInEffect(StackIndex stack) { return labels_[ScopeOf(stack).label]; }

  // The labels that begin at this node, outermost first. Inlining can give it several.
  std::vector<std::string_view> LabelsBeginningAt(StackIndex node);

 private:
  struct Scope {
    StringIndex label;
    bool is_of_script = false;
    bool is_doubtful = false;
    bool is_known = false;

    bool operator==(const Scope&) const = default;
  };

  Scope ScopeOf(StackIndex stack);
  Scope Enter(Scope scope, FrameIndex index, std::vector<std::string_view>* begun);
  StringIndex LabelOf(const FrameLevel& level, Tier tier);
  StringIndex LabelUnder(StringIndex outer, CodeKind kind, Tier tier);

  const Trace& trace_;
  const Functions& functions_;
  const LabelRules& rules_;
  StringPool labels_;
  HashMap<std::pair<FunctionIndex, Tier>, StringIndex> of_function_;
  HashMap<std::tuple<StringIndex, CodeKind, Tier>, StringIndex> under_;
  Table<StackIndex, Scope> scopes_;
};

}  // namespace tracelode
