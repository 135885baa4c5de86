#include "compare/edits.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/containers/search.h"
#include "base/text/paths.h"
#include "trace/code/jit_name.h"

namespace tracelode {
namespace {

using Position = std::pair<int64_t, int64_t>;
using Namesakes = std::array<std::vector<SeenIndex>, 2>;

Position PositionOf(const SeenCode& code) {
  return {code.line, code.column};
}

std::string_view FileOfOrigin(std::string_view origin) {
  return BaseName(origin.substr(0, origin.find_first_of("?#")));
}

// For each side, the origins that the other lacks, with the names in them.
std::array<std::map<StringIndex, HashSet<StringIndex>>, 2> LoneOrigins(const SeenCodes& codes,
                                                                       const StringPool& texts) {
  std::array<std::map<StringIndex, HashSet<StringIndex>>, 2> origins;
  for (const SeenCode& code : codes) {
    if (!code.origin.valid()) continue;
    HashSet<StringIndex>& names = origins[code.side][code.origin];
    if (!code.build.valid() && texts[code.name] != kAnonymousFunction) names.insert(code.name);
  }
  std::erase_if(origins[kBefore],
                [&](const auto& entry) { return origins[kAfter].erase(entry.first) > 0; });
  return origins;
}

// Lines that are added above functions move them all by the same amount.
bool HaveShiftedTogether(const Namesakes& namesakes, const SeenCodes& codes, bool is_anonymous) {
  const std::vector<SeenIndex>& before = namesakes[kBefore];
  const std::vector<SeenIndex>& after = namesakes[kAfter];
  if (before.empty() || before.size() != after.size()) return false;
  const auto shift_of = [&](size_t i) {
    const auto [line, column] = PositionOf(codes[before[i]]);
    return Position(codes[after[i]].line - line, codes[after[i]].column - column);
  };
  for (size_t i = 1; i < before.size(); ++i) {
    if (shift_of(i) != shift_of(0)) return false;
  }
  return shift_of(0) != Position() &&
         !(is_anonymous && before.size() == 1 && shift_of(0).second != 0);
}

}  // namespace

HashMap<StringIndex, StringIndex> FindRenamedOrigins(const SeenCodes& codes,
                                                     const StringPool& texts) {
  constexpr size_t kMostOriginsWithName = 16;
  const auto lone = LoneOrigins(codes, texts);
  HashMap<StringIndex, std::vector<StringIndex>> with_name;
  std::map<std::string_view, std::vector<StringIndex>> with_file;
  for (const auto& [origin, names] : lone[kAfter]) {
    with_file[FileOfOrigin(texts[origin])].push_back(origin);
    for (const StringIndex name : names) with_name[name].push_back(origin);
  }

  struct Candidate {
    double likeness = 0;
    StringIndex before;
    StringIndex after;
  };
  std::vector<Candidate> candidates;
  for (const auto& [origin, names] : lone[kBefore]) {
    std::map<StringIndex, double> likeness;
    for (const StringIndex after : with_file[FileOfOrigin(texts[origin])]) likeness[after] = 1;
    for (const StringIndex name : names) {
      if (with_name[name].size() > kMostOriginsWithName) continue;
      for (const StringIndex after : with_name[name]) {
        likeness[after] += 2 / static_cast<double>(names.size() + lone[kAfter].at(after).size());
      }
    }
    for (const auto& [after, share] : likeness) {
      if (share >= 1.0 / 3) candidates.push_back({share, origin, after});
    }
  }
  SortBy(candidates, [](const Candidate& candidate) { return -candidate.likeness; });
  HashMap<StringIndex, StringIndex> renamed;
  HashSet<StringIndex> taken;
  for (const auto& [likeness, before, after] : candidates) {
    if (!renamed.contains(before) && taken.insert(after).second) renamed[before] = after;
  }
  return renamed;
}

ScriptEdit FindEdit(std::span<const SeenIndex> functions, const SeenCodes& codes,
                    const StringPool& texts) {
  std::vector<SeenIndex> in_order(functions.begin(), functions.end());
  SortBy(in_order, [&](SeenIndex index) { return PositionOf(codes[index]); });
  std::map<StringIndex, Namesakes> by_name;
  for (const SeenIndex index : in_order)
    by_name[codes[index].name][codes[index].side].push_back(index);

  // Up to the last function that has surely stayed, a function on one side only was just not
  // sampled.
  std::optional<Position> unmoved;
  for (const auto& [name, namesakes] : by_name) {
    const auto& [before, after] = namesakes;
    if (before.size() != 1 || after.size() != 1 || texts[name] == kAnonymousFunction) continue;
    const Position position = PositionOf(codes[before.front()]);
    if (position == PositionOf(codes[after.front()]))
      unmoved = std::max(unmoved.value_or(position), position);
  }

  ScriptEdit edit;
  for (auto& [name, namesakes] : by_name) {
    for (std::vector<SeenIndex>& side : namesakes) {
      std::erase_if(side, [&](SeenIndex index) { return PositionOf(codes[index]) <= unmoved; });
    }
    if (HaveShiftedTogether(namesakes, codes, texts[name] == kAnonymousFunction)) {
      for (size_t i = 0; i < namesakes[kBefore].size(); ++i) {
        edit.shifted.emplace_back(namesakes[kBefore][i], namesakes[kAfter][i]);
      }
    } else {
      for (const std::vector<SeenIndex>& side : namesakes) {
        edit.doubtful.insert(edit.doubtful.end(), side.begin(), side.end());
      }
    }
  }
  // In a minified bundle, one such pair is more likely two namesakes that were each sampled once.
  const bool is_lone_and_sideways =
      edit.shifted.size() == 1 &&
      codes[edit.shifted.front().first].column != codes[edit.shifted.front().second].column;
  if (unmoved && (edit.shifted.empty() || is_lone_and_sideways)) return {};
  return edit;
}

}  // namespace tracelode
