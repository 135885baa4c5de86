#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/functions.h"
#include "base/intern_table.h"
#include "compare/comparison.h"
#include "trace/string_pool.h"

namespace tracelode {

using SeenIndex = Index<struct SeenCodeTag>;
using MatchIndex = Index<struct MatchTag>;

struct CodeMatches {
  Table<SeenIndex, MatchIndex> of_code;
  Table<MatchIndex, ComparedName> names;
  Table<MatchIndex, bool> is_unnamed;  // It stands for many functions.
};

// Collects the functions of many traces, and finds which of one side are which of the other.
class CodeMatcher {
 public:
  SeenIndex AddFunction(Side side, const Trace& trace, const Functions& functions,
                        FunctionIndex function);
  // For a label, module or marker, which matches by its name alone.
  SeenIndex AddName(Side side, std::string_view name);

  CodeMatches Match();

 private:
  struct Code {
    CodeKind kind = CodeKind::kUnknown;
    StringIndex name;
    StringIndex origin;  // A module, or a URL without its port.
    uint32_t line = 0;
    uint32_t column = 0;
    StringIndex build;  // Only if the name is an offset.

    auto Key() const { return std::tie(name, origin, line, column); }
    bool operator==(const Code&) const = default;
  };
  using Sides = std::array<bool, 2>;
  using Candidates = std::array<std::vector<SeenIndex>, 2>;
  // Gives the part of a function that a round of matching looks at, or nothing to pass it over.
  using Loosen = std::function<std::optional<Code>(Code)>;
  using Accept = std::function<bool(const Candidates&)>;

  SeenIndex Add(Side side, const Code& code);
  void PoolOffsets();
  void MatchMovedCode();
  void MatchLeftovers(const Loosen& loosen, const Accept& accept = {});
  bool AreOneFunctionInTwoEngines(const Candidates& candidates) const;
  bool IsRenamed(StringIndex origin) const;
  MatchIndex AddMatch(const Code& code);
  std::string LabelOf(const Code& code) const;

  StringPool texts_;
  InternTable<SeenIndex, Code> codes_;
  Table<SeenIndex, Sides> sides_;
  HashMap<StringIndex, Sides> sides_of_origin_;
  CodeMatches matches_;
};

}  // namespace tracelode
