#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/stacks/functions.h"
#include "base/containers/hash.h"
#include "compare/comparison.h"
#include "compare/seen_code.h"
#include "trace/model/string_pool.h"

namespace tracelode {

using MatchIndex = Index<struct MatchTag>;

struct CodeMatches {
  Table<SeenIndex, MatchIndex> of_code;
  Table<MatchIndex, ComparedName> names;
  Table<MatchIndex, bool> is_unnamed_pool;  // It stands for many functions without names.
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
  using Candidates = std::array<std::vector<SeenIndex>, 2>;
  // Gives the part of a function that a round of matching looks at, or nothing to pass it over.
  using Loosen = std::function<std::optional<SeenCode>(SeenIndex, SeenCode)>;
  using Accept = std::function<bool(const Candidates&)>;

  // As the second side would have it.
  SeenCode Renamed(SeenIndex index) const;
  void PoolOffsets();
  void MatchNamesakes();
  // Returns the functions whose position says nothing.
  Table<SeenIndex, bool> MatchShiftedScripts();
  void MatchLeftovers(const Loosen& loosen, const Accept& accept = {});
  bool AreOneFunctionInTwoEngines(const Candidates& candidates) const;
  void AddPair(SeenIndex before, SeenIndex after);
  MatchIndex AddMatch(const SeenCode& code);
  std::string LabelOf(const SeenCode& code) const;

  StringPool texts_;
  SeenCodes codes_;
  HashMap<StringIndex, StringIndex> renamed_origins_;
  // The definitions of the names that a module has several times, by name and module.
  HashMap<std::pair<StringIndex, StringIndex>, std::vector<std::string_view>> namesakes_;
  CodeMatches matches_;
};

}  // namespace tracelode
