#include "labels/label_rules.h"

#include <algorithm>

namespace tracelode {
namespace {

template <typename Value>
bool Allows(const std::vector<Value>& allowed, Value value) {
  return allowed.empty() || std::find(allowed.begin(), allowed.end(), value) != allowed.end();
}

}  // namespace

std::string WithOneSpelling(std::string function) {
  constexpr std::string_view kInPdb = "`anonymous namespace'";
  for (size_t at = function.find(kInPdb); at != std::string::npos; at = function.find(kInPdb, at)) {
    function.replace(at, kInPdb.size(), "(anonymous namespace)");
  }
  return function;
}

std::optional<std::string> FindLabel(const LabelRules& rules, std::string_view function,
                                     CodeKind kind, Tier tier) {
  const auto starts_name = [&](const std::string& prefix) { return function.starts_with(prefix); };
  for (const LabelRule& rule : rules) {
    if (!rule.under.empty() || !Allows(rule.kinds, kind) || !Allows(rule.tiers, tier)) continue;
    if (rule.name_template) {
      for (const NameTemplate& prefix : rule.prefix_templates) {
        const std::optional<NameTemplate::Values> values = prefix.MatchStartOf(function);
        if (values) return rule.name_template->Expand(*values);
      }
    } else if (rule.prefixes.empty() ||
               std::any_of(rule.prefixes.begin(), rule.prefixes.end(), starts_name)) {
      return rule.name;
    }
  }
  return std::nullopt;
}

std::string_view FindLabelUnder(const LabelRules& rules, std::string_view outer, CodeKind kind,
                                Tier tier) {
  for (const LabelRule& rule : rules) {
    if (std::find(rule.under.begin(), rule.under.end(), outer) != rule.under.end() &&
        Allows(rule.kinds, kind) && Allows(rule.tiers, tier))
      return rule.name;
  }
  return {};
}

}  // namespace tracelode
