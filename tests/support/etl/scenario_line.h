#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tracelode::test {

std::vector<std::string> Split(std::string_view text, char separator);
// Decimal, hexadecimal with 0x, or negative.
uint64_t ParseNumber(const std::string& text);
// Nanoseconds from "1.5s", "20ms", "3us" or "7ns".
int64_t ParseTime(const std::string& text);

// One line of a scenario: leading words, then settings written key=value or key='a value'.
class ScenarioLine {
 public:
  explicit ScenarioLine(std::string_view text);

  const std::vector<std::string>& words() const { return words_; }

  bool HasWord(const std::string& word) const;
  bool Has(const std::string& key) const;
  std::string Text(const std::string& key, const std::string& otherwise = "") const;
  uint64_t Number(const std::string& key, uint64_t otherwise = 0) const;
  uint32_t Id(const std::string& key, uint32_t otherwise = 0) const {
    return static_cast<uint32_t>(Number(key, otherwise));
  }
  // The settings whose key has a colon, in order.
  std::vector<std::pair<std::string, std::string>> TypedFields() const;

  // Throws if a setting was never asked for, so that a misspelt one cannot make a test pass.
  void CheckAllUsed() const;

 private:
  std::vector<std::string> words_;
  std::vector<std::pair<std::string, std::string>> settings_;
  mutable std::set<std::string> used_;
};

}  // namespace tracelode::test
