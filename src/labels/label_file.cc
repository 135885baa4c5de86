// The only file that includes toml++, which is slow to compile.
#include "labels/label_file.h"

#include <fmt/format.h>

// toml++ 3.3 asserts things that a file with a mistake breaks, and under NDEBUG lets the compiler
// assume them. Without either, it goes on to report the mistake.
#pragma push_macro("NDEBUG")
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")

#include <algorithm>

#include "base/byte_source.h"
#include "base/error.h"
#include "base/text.h"
#include "base/text_encoding.h"
#include "base/units.h"

namespace tracelode {
namespace {

constexpr std::string_view kDefaultLabelText =
#include "default_labels.toml.inc"
    ;

class LabelFileReader {
 public:
  LabelFileReader(std::string path, LabelRules& rules) : path_(std::move(path)), rules_(rules) {}

  void Read(std::string_view text) {
    CheckDepthOfKeys(text);
    toml::table file;
    try {
      file = toml::parse(text);
    } catch (const toml::parse_error& error) {
      Refuse(error.source(), error.description());
    }
    CheckKeys(file, {"labels", "auto_labels"});
    if (file.empty()) throw Error(fmt::format("{} has no [[labels]] or [[auto_labels]]", path_));
    // As in profiler-edit, the templates go first wherever they stand.
    for (const toml::table* entry : EntriesOf(file, "auto_labels")) AddAutoLabel(*entry);
    for (const toml::table* entry : EntriesOf(file, "labels")) AddLabel(*entry);
  }

 private:
  using Text = toml::value<std::string>;

  // toml++ limits the nesting of values, but recurses once for each dot in a key.
  void CheckDepthOfKeys(std::string_view text) const {
    constexpr size_t kMostDots = 1000;
    size_t dots = 0;
    for (toml::source_index number = 1; !text.empty(); ++number) {
      char quote = 0;
      for (const char character : TakeUntil(text, '\n')) {
        if (quote == 0 && character == '#') break;
        dots += quote == 0 && character == '.' ? 1 : 0;
        if (character == quote) {
          quote = 0;
        } else if (quote == 0 && (character == '"' || character == '\'')) {
          quote = character;
        }
      }
      if (dots > kMostDots) Refuse({{number, 1}}, "keys are nested more than 1,000 deep");
    }
  }

  void AddLabel(const toml::table& entry) {
    CheckKeys(entry, {"name", "funcPrefixes", "kinds", "tiers"});
    LabelRule rule = RuleWithConditions(entry);
    rule.name = *RequiredText(entry, "name");
    for (const Text* prefix : TextsOf(entry, "funcPrefixes")) {
      rule.prefixes.push_back(WithOneSpelling(**prefix));
    }
    const bool has_prefixes = entry.contains("funcPrefixes");
    if (!has_prefixes && rule.kinds.empty() && rule.tiers.empty()) {
      Refuse(entry.source(), "this label needs funcPrefixes, kinds or tiers");
    }
    // An empty list matches nothing.
    if (!has_prefixes || !rule.prefixes.empty()) rules_.push_back(std::move(rule));
  }

  void AddAutoLabel(const toml::table& entry) {
    CheckKeys(entry, {"nameTemplate", "funcPrefixTemplates", "kinds", "tiers"});
    LabelRule rule = RuleWithConditions(entry);
    const Text& name = RequiredText(entry, "nameTemplate");
    const NameTemplate& name_template = rule.name_template.emplace(TemplateOf(name));
    if (name_template.has_modifiers()) {
      Refuse(name.source(), "modifiers go in funcPrefixTemplates, not in nameTemplate");
    }
    if (!entry.contains("funcPrefixTemplates")) {
      Refuse(entry.source(), "this label needs funcPrefixTemplates");
    }
    for (const Text* text : TextsOf(entry, "funcPrefixTemplates")) {
      const NameTemplate& prefix = rule.prefix_templates.emplace_back(TemplateOf(*text));
      for (const std::string& variable : name_template.variables()) {
        if (prefix.variables().contains(variable)) continue;
        Refuse(text->source(), fmt::format("this lacks {{{}}}, which the name uses", variable));
      }
    }
    rules_.push_back(std::move(rule));
  }

  LabelRule RuleWithConditions(const toml::table& entry) const {
    return {.kinds = ChoicesOf<CodeKind>(entry, "kinds", static_cast<size_t>(kLastCodeKind) + 1),
            .tiers = ChoicesOf<Tier>(entry, "tiers", kTierCount)};
  }

  template <typename Enum>
  std::vector<Enum> ChoicesOf(const toml::table& entry, std::string_view key, size_t count) const {
    std::vector<std::string_view> names(count);
    for (size_t value = 0; value < count; ++value) names[value] = NameOf(static_cast<Enum>(value));
    std::vector<Enum> choices;
    for (const Text* text : TextsOf(entry, key)) {
      const auto name = std::find(names.begin(), names.end(), **text);
      if (name == names.end()) {
        Refuse(text->source(),
               fmt::format("'{}' is none of the {}: {}", **text, key, fmt::join(names, ", ")));
      }
      choices.push_back(static_cast<Enum>(name - names.begin()));
    }
    return choices;
  }

  NameTemplate TemplateOf(const Text& text) const {
    try {
      return NameTemplate(WithOneSpelling(*text));
    } catch (const Error& error) {
      Refuse(text.source(), error.what());
    }
  }

  // A mistyped key would otherwise be a rule that silently does nothing.
  void CheckKeys(const toml::table& table, const std::vector<std::string_view>& known) const {
    for (const auto& [key, value] : table) {
      if (std::find(known.begin(), known.end(), key.str()) != known.end()) continue;
      Refuse(key.source(), fmt::format("there is no key '{}' here; choose from {}", key.str(),
                                       fmt::join(known, ", ")));
    }
  }

  std::vector<const toml::table*> EntriesOf(const toml::table& file, std::string_view key) const {
    return ListOf<toml::table>(file, key, fmt::format("write each entry under [[{}]]", key));
  }

  std::vector<const Text*> TextsOf(const toml::table& entry, std::string_view key) const {
    return ListOf<Text>(entry, key, fmt::format("{} must be a list of strings", key));
  }

  template <typename Element>
  std::vector<const Element*> ListOf(const toml::table& table, std::string_view key,
                                     std::string_view complaint) const {
    const toml::node* list = table.get(key);
    if (list == nullptr) return {};
    if (!list->is_array()) Refuse(list->source(), complaint);
    std::vector<const Element*> elements;
    for (const toml::node& element : *list->as_array()) {
      elements.push_back(element.as<Element>());
      if (elements.back() == nullptr) Refuse(element.source(), complaint);
    }
    return elements;
  }

  const Text& RequiredText(const toml::table& entry, std::string_view key) const {
    const toml::node* node = entry.get(key);
    if (node == nullptr) Refuse(entry.source(), fmt::format("this label needs a {}", key));
    const Text* text = node->as_string();
    if (text == nullptr || text->get().empty()) {
      Refuse(node->source(), fmt::format("{} must be a string that is not empty", key));
    }
    return *text;
  }

  [[noreturn]] void Refuse(const toml::source_region& place, std::string_view mistake) const {
    throw Error(fmt::format("{}, line {}: {}", path_, place.begin.line, mistake));
  }

  std::string path_;
  LabelRules& rules_;
};

std::string ReadLabelText(const std::string& path) {
  constexpr uint64_t kLargestFile = uint64_t{16} << 20;
  const SharedSource source = OpenSource(path);
  if (source->size() > kLargestFile) {
    throw Error(
        fmt::format("{} is over {}, too large for labels", path, FormatBytes(kLargestFile)));
  }
  return std::string(AsText(AsUtf8(source)->Read(0, UINT64_MAX)));
}

}  // namespace

LabelRules ReadLabelFiles(const std::vector<std::string>& paths) {
  LabelRules rules;
  for (const std::string& path : paths) {
    const std::string text =
        path == kDefaultLabels ? std::string(kDefaultLabelText) : ReadLabelText(path);
    LabelFileReader(path, rules).Read(text);
  }
  return rules;
}

}  // namespace tracelode
