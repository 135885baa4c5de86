#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "labels/name_template.h"
#include "trace/model/code.h"

namespace tracelode {

// One [[labels]] or [[auto_labels]] entry. An empty list is no condition.
struct LabelRule {
  std::string name;
  std::vector<std::string> prefixes;
  std::optional<NameTemplate> name_template;
  std::vector<NameTemplate> prefix_templates;
  std::vector<CodeKind> kinds;
  std::vector<Tier> tiers;
  // With these, it is only for frames that no other rule fits, and whose caller has such a label.
  std::vector<std::string> under;
};

using LabelRules = std::vector<LabelRule>;

// A PDB spells the anonymous namespace in another way than a compiler on Linux.
std::string WithOneSpelling(std::string function);

// The label of the first rule that fits. `function` is its name, and then its file in parentheses.
std::optional<std::string> FindLabel(const LabelRules& rules, std::string_view function,
                                     CodeKind kind, Tier tier);
// The same among the rules with `under`. Empty if none fits.
std::string_view FindLabelUnder(const LabelRules& rules, std::string_view outer, CodeKind kind,
                                Tier tier);

}  // namespace tracelode
