#include "support/etl/scenario_line.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

namespace tracelode::test {
namespace {

// Splits at spaces outside quotes. Either kind of quote can hold the other.
std::vector<std::string> Tokenise(std::string_view text) {
  std::vector<std::string> tokens(1);
  char quote = 0;
  for (const char character : text) {
    if (quote == 0 && character == '#') break;
    if (character == quote) {
      quote = 0;
    } else if (quote == 0 && (character == '\'' || character == '"')) {
      quote = character;
    } else if (quote == 0 && character == ' ') {
      tokens.emplace_back();
    } else {
      tokens.back().push_back(character);
    }
  }
  std::erase(tokens, "");
  return tokens;
}

}  // namespace

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

uint64_t ParseNumber(const std::string& text) {
  return std::stoull(text, nullptr, 0);
}

int64_t ParseTime(const std::string& text) {
  static const std::map<std::string, double> kUnits = {
      {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}};
  size_t digits = 0;
  const double number = std::stod(text, &digits);
  return std::llround(number * kUnits.at(text.substr(digits)));
}

ScenarioLine::ScenarioLine(std::string_view text) {
  for (const std::string& token : Tokenise(text)) {
    const size_t equals = token.find('=');
    if (equals == std::string::npos) {
      words_.push_back(token);
    } else {
      settings_.emplace_back(token.substr(0, equals), token.substr(equals + 1));
    }
  }
}

bool ScenarioLine::HasWord(const std::string& word) const {
  return std::find(words_.begin(), words_.end(), word) != words_.end();
}

bool ScenarioLine::Has(const std::string& key) const {
  used_.insert(key);
  return std::any_of(settings_.begin(), settings_.end(),
                     [&](const auto& setting) { return setting.first == key; });
}

std::string ScenarioLine::Text(const std::string& key, const std::string& otherwise) const {
  used_.insert(key);
  for (const auto& [name, value] : settings_) {
    if (name == key) return value;
  }
  return otherwise;
}

uint64_t ScenarioLine::Number(const std::string& key, uint64_t otherwise) const {
  return Has(key) ? ParseNumber(Text(key)) : otherwise;
}

std::vector<std::pair<std::string, std::string>> ScenarioLine::TypedFields() const {
  std::vector<std::pair<std::string, std::string>> fields;
  for (const auto& setting : settings_) {
    if (setting.first.find(':') == std::string::npos) continue;
    used_.insert(setting.first);
    fields.push_back(setting);
  }
  return fields;
}

void ScenarioLine::CheckAllUsed() const {
  for (const auto& [key, value] : settings_) {
    if (!used_.contains(key)) throw std::invalid_argument("unknown setting " + key);
  }
}

}  // namespace tracelode::test
