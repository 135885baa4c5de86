#include "labels/name_template.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text/text.h"

namespace tracelode {
namespace {

constexpr size_t kMostVariables = 16;

// Blink's file names are in lower case, so these spellings cannot be derived from them.
constexpr auto kBlinkWords = std::to_array<std::string_view>(
    {"2D",     "API",       "ASCII",     "AX",     "Base64", "CSS",   "CSSOM", "CType",
     "DList",  "DNS",       "DOM",       "ETC1",   "EXT",    "FE",    "HTML",  "IFrame",
     "JS",     "MathML",    "MPath",     "OList",  "PlugIn", "RTC",   "S3TC",  "SPv2",
     "SQLite", "sRGB",      "SVG",       "TSpan",  "UList",  "URLs",  "UTF16", "UTF8",
     "WebGL",  "WebCodecs", "WebSocket", "WebGL2", "WebGPU", "XPath", "XR",    "XSS"});

bool IsUpper(char character) {
  return character >= 'A' && character <= 'Z';
}

bool IsLower(char character) {
  return character >= 'a' && character <= 'z';
}

bool IsIdentifier(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char character) {
    return IsAsciiAlphanumeric(character) || character == '_';
  });
}

std::string ClassNameOf(std::string_view snake_case) {
  std::string name;
  while (!snake_case.empty()) {
    const std::string_view word = TakeUntil(snake_case, '_');
    const auto* known =
        std::find_if(kBlinkWords.begin(), kBlinkWords.end(),
                     [&](std::string_view spelling) { return AsciiLower(spelling) == word; });
    name += known != kBlinkWords.end() ? std::string(*known) : Capitalised(word);
  }
  return name;
}

}  // namespace

NameTemplate::NameTemplate(std::string_view text) {
  while (!text.empty()) {
    const size_t close = text.starts_with('{') ? text.find('}') : std::string_view::npos;
    std::string_view modifier = close == std::string_view::npos ? "" : text.substr(1, close - 1);
    const std::string_view name = TakeUntil(modifier, ':');
    if (!IsIdentifier(name) || !(modifier.empty() || IsIdentifier(modifier))) {
      (variables_.empty() ? leading_text_ : variables_.back().following_text) += text.front();
      text.remove_prefix(1);
      continue;
    }
    Variable variable = {std::string(name)};
    if (modifier == "pascal") {
      variable.modifier = Modifier::kPascal;
    } else if (modifier == "blink_snake") {
      variable.modifier = Modifier::kBlinkSnake;
    } else if (!modifier.empty()) {
      throw Error(fmt::format("there is no modifier '{}'; use pascal or blink_snake", modifier));
    }
    variables_.push_back(std::move(variable));
    text.remove_prefix(close + 1);
  }
  if (variables_.size() > kMostVariables) {
    throw Error(fmt::format("a template can have at most {} variables", kMostVariables));
  }
}

std::set<std::string> NameTemplate::variables() const {
  std::set<std::string> names;
  for (const Variable& variable : variables_) names.insert(variable.name);
  return names;
}

bool NameTemplate::has_modifiers() const {
  return std::any_of(variables_.begin(), variables_.end(),
                     [](const Variable& variable) { return variable.modifier != Modifier::kNone; });
}

std::optional<NameTemplate::Values> NameTemplate::MatchStartOf(std::string_view name) const {
  DeadEnds dead_ends;
  Values values;
  if (!TakePrefix(name, leading_text_) || !MatchFrom(0, name, dead_ends, values)) {
    return std::nullopt;
  }
  return values;
}

bool NameTemplate::MatchFrom(size_t position, std::string_view rest, DeadEnds& dead_ends,
                             Values& values) const {
  if (position == variables_.size()) return true;
  if (!dead_ends.emplace(position, rest.size()).second) return false;
  const Variable& variable = variables_[position];
  for (const size_t length : variable.LengthsIn(rest)) {
    std::string_view after = rest.substr(length);
    if (TakePrefix(after, variable.following_text) &&
        MatchFrom(position + 1, after, dead_ends, values)) {
      values.emplace(variable.name, variable.ValueOf(rest.substr(0, length)));
      return true;
    }
  }
  return false;
}

std::string NameTemplate::Expand(const Values& values) const {
  std::string text = leading_text_;
  for (const Variable& variable : variables_) {
    text.append(values.at(variable.name)).append(variable.following_text);
  }
  return text;
}

std::vector<size_t> NameTemplate::Variable::LengthsIn(std::string_view text) const {
  constexpr size_t kLongest = 200;
  const bool is_snake = modifier == Modifier::kBlinkSnake;
  const bool starts_upper = !is_snake && (modifier == Modifier::kPascal || IsUpper(name.front()));
  std::vector<size_t> lengths;
  if (text.empty() || !(starts_upper ? IsUpper(text.front()) : IsLower(text.front()))) return {};
  for (size_t i = 0; i < std::min(text.size(), kLongest); ++i) {
    if (is_snake && text[i] == '_' && text[i - 1] != '_') continue;
    if (!IsAsciiAlphanumeric(text[i]) || (is_snake && IsUpper(text[i]))) break;
    lengths.push_back(i + 1);
  }
  std::reverse(lengths.begin(), lengths.end());
  return lengths;
}

std::string NameTemplate::Variable::ValueOf(std::string_view matched) const {
  if (modifier == Modifier::kBlinkSnake) return ClassNameOf(matched);
  if (modifier == Modifier::kNone) return std::string(matched);
  return AsciiLower(matched.substr(0, 1)).append(matched.substr(1));
}

}  // namespace tracelode
