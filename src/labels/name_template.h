#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tracelode {

// Text with variables, as in "dom::{Class}_Binding::{method}(" or "v8_{Class:blink_snake}::".
class NameTemplate {
 public:
  using Values = std::map<std::string, std::string>;

  // Throws an Error for an unknown modifier.
  explicit NameTemplate(std::string_view text);

  std::set<std::string> variables() const;
  bool has_modifiers() const;

  // The variables' values, if `name` starts with the template. Each takes as much as it can.
  std::optional<Values> MatchStartOf(std::string_view name) const;
  // `values` must have every variable.
  std::string Expand(const Values& values) const;

 private:
  enum class Modifier { kNone, kPascal, kBlinkSnake };

  struct Variable {
    std::string name;
    Modifier modifier = Modifier::kNone;
    std::string following_text;

    // The lengths that it could have at the start of `text`, longest first.
    std::vector<size_t> LengthsIn(std::string_view text) const;
    std::string ValueOf(std::string_view matched) const;
  };

  // Pairs of a variable and the length of the rest of the name, from which no match was found.
  using DeadEnds = std::set<std::pair<size_t, size_t>>;

  bool MatchFrom(size_t position, std::string_view rest, DeadEnds& dead_ends, Values& values) const;

  std::string leading_text_;
  std::vector<Variable> variables_;
};

}  // namespace tracelode
