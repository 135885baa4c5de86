#include "compare/code_matcher.h"

#include <fmt/core.h>

#include <map>

#include "base/containers/search.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "base/text/url.h"
#include "compare/edits.h"

namespace tracelode {
namespace {

bool IsInModule(CodeKind kind) {
  return kind == CodeKind::kNative || kind == CodeKind::kKernel;
}

// A URL can also stand inside a name, as in Gecko's "Reflow http://localhost:8000/".
std::string WithoutPort(std::string_view text) {
  const size_t scheme_end = text.find("://");
  if (scheme_end == std::string_view::npos || scheme_end == 0) return std::string(text);
  const std::optional<UrlParts> parts = SplitUrl(text.substr(scheme_end - 1));
  if (!parts) return std::string(text);
  return fmt::format("{}://{}{}{}", text.substr(0, scheme_end), parts->host(), parts->path,
                     parts->suffix);
}

// "f(int) const" is "f", as it is in a PDB.
std::string_view WithoutParameters(std::string_view name) {
  const size_t close = name.rfind(')');
  if (close == std::string_view::npos || name.find("::", close) != std::string_view::npos) {
    return name;
  }
  int depth = 0;
  for (size_t at = close; at > 0; --at) {
    depth += int{name[at] == ')'} - int{name[at] == '('};
    if (depth == 0) return name.ends_with("operator()") ? name : name.substr(0, at);
  }
  return name;
}

// Engines qualify a name in their own ways: "Outer/Widget.prototype.draw", or "Widget.draw".
std::string_view LastIdentifier(std::string_view name) {
  return name.substr(name.find_last_of("./ ") + 1);
}

// The name of a definition's file, and its line and column.
std::tuple<std::string_view, uint64_t, uint64_t> PartsOfDefinition(std::string_view definition) {
  std::string_view rest = BaseName(definition);
  const std::string_view file = TakeUntil(rest, ':');
  const uint64_t line = ParseDecimal(TakeUntil(rest, ':')).value_or(0);
  return {file, line, ParseDecimal(rest).value_or(0)};
}

bool IsGuessedBySpiderMonkey(std::string_view name) {
  return name.find_first_of("/<") != std::string_view::npos;
}

}  // namespace

SeenIndex CodeMatcher::AddFunction(Side side, const Trace& trace, const Functions& functions,
                                   FunctionIndex function) {
  const FunctionInfo info = functions.Describe(function);
  // An address means nothing in another process.
  if (info.kind == CodeKind::kUnknown && info.name.starts_with("0x"))
    return AddName(side, kUnnamed);
  if (!IsInModule(info.kind)) {
    return codes_.Intern({side, info.kind, texts_.Intern(WithoutPort(info.name)),
                          texts_.Intern(WithoutPort(info.url)), info.line, info.column});
  }
  SeenCode code = {side, info.kind, texts_.Intern(info.name), texts_.Intern(info.module)};
  code.definition = texts_.Intern(info.definition);
  code.is_folded = info.is_folded;
  if (!functions.HasName(function)) {
    const Module& module = trace.modules[functions.ModuleOf(function)];
    code.build = texts_.Intern(fmt::format("{} {} {} {}", trace.strings[module.debug_id],
                                           trace.strings[module.build_id], module.link_time,
                                           module.build_id.valid() ? 0 : module.size));
  }
  return codes_.Intern(code);
}

SeenIndex CodeMatcher::AddName(Side side, std::string_view name) {
  return codes_.Intern({.side = side, .name = texts_.Intern(WithoutPort(name))});
}

// Each round gives up more of a function's identity.
CodeMatches CodeMatcher::Match() {
  matches_ = {Table<SeenIndex, MatchIndex>(codes_.size())};
  renamed_origins_ = FindRenamedOrigins(codes_, texts_);
  PoolOffsets();
  MatchNamesakes();
  const Table<SeenIndex, bool> is_doubtful = MatchShiftedScripts();
  MatchLeftovers([](SeenIndex /*index*/, SeenCode code) { return code; });
  MatchLeftovers(
      [](SeenIndex /*index*/, SeenCode code) {
        code.name = {};
        return code.line == 0 ? std::nullopt : std::optional(code);
      },
      [&](const Candidates& candidates) { return AreOneFunctionInTwoEngines(candidates); });
  MatchLeftovers([&](SeenIndex index, SeenCode code) -> std::optional<SeenCode> {
    const std::string_view name = texts_[code.name];
    // V8 gives a Wasm function neither its module nor a URL.
    if (code.kind == CodeKind::kWasm)
      return SeenCode{.kind = code.kind, .name = texts_.Intern(LastIdentifier(name))};
    if (IsInModule(code.kind)) code.name = texts_.Intern(WithoutParameters(name));
    if (code.line != 0 && !is_doubtful[index]) return std::nullopt;
    return SeenCode{.kind = code.kind, .name = code.name, .origin = code.origin};
  });
  for (const SeenIndex index : codes_.indexes()) {
    if (!matches_.of_code[index].valid()) matches_.of_code[index] = AddMatch(codes_[index]);
  }
  return std::move(matches_);
}

SeenCode CodeMatcher::Renamed(SeenIndex index) const {
  SeenCode code = codes_[index];
  const auto renamed = renamed_origins_.find(code.origin);
  if (renamed != renamed_origins_.end()) code.origin = renamed->second;
  code.side = kAfter;
  return code;
}

// An offset is the same code only in the same build. Otherwise a module's offsets are one row.
void CodeMatcher::PoolOffsets() {
  HashMap<StringIndex, std::array<HashSet<StringIndex>, 2>> builds;
  for (const SeenIndex index : codes_.indexes()) {
    const SeenCode& code = codes_[index];
    if (code.build.valid()) builds[Renamed(index).origin][code.side].insert(code.build);
  }
  HashMap<StringIndex, MatchIndex> pools;
  for (const SeenIndex index : codes_.indexes()) {
    const SeenCode code = Renamed(index);
    if (!code.build.valid()) continue;
    const auto& [before, after] = builds[code.origin];
    if (before.size() == 1 && before == after) continue;
    MatchIndex& pool = pools[code.origin];
    if (!pool.valid()) pool = AddMatch({kAfter, code.kind, texts_.Intern(kUnnamed), code.origin});
    matches_.of_code[index] = pool;
  }
}

// Edits move the lines of functions with one name, but seldom change their order in their file.
void CodeMatcher::MatchNamesakes() {
  std::map<std::pair<StringIndex, StringIndex>, Candidates> by_name;
  for (const SeenIndex index : codes_.indexes()) {
    const SeenCode code = Renamed(index);
    if (IsInModule(code.kind) && !code.build.valid() && !code.is_folded)
      by_name[{code.name, code.origin}][codes_[index].side].push_back(index);
  }
  const auto definition_of = [&](SeenIndex index) { return texts_[codes_[index].definition]; };
  for (const auto& [key, candidates] : by_name) {
    if (candidates[kBefore].size() < 2 && candidates[kAfter].size() < 2) continue;
    std::map<std::string_view, Candidates> by_file;
    for (const Side side : {kBefore, kAfter}) {
      std::vector<std::string_view>& definitions = namesakes_[{key.first, key.second}];
      for (const SeenIndex index : candidates[side]) {
        definitions.push_back(definition_of(index));
        by_file[std::get<0>(PartsOfDefinition(definition_of(index)))][side].push_back(index);
      }
    }
    for (auto& [file, sides] : by_file) {
      if (sides[kBefore].size() != sides[kAfter].size()) continue;
      for (std::vector<SeenIndex>& side : sides) {
        SortBy(side, [&](SeenIndex index) {
          const std::string_view text = definition_of(index);
          return std::pair(text.substr(0, text.size() - BaseName(text).size()),
                           PartsOfDefinition(text));
        });
      }
      for (size_t i = 0; i < sides[kBefore].size(); ++i)
        AddPair(sides[kBefore][i], sides[kAfter][i]);
    }
  }
}

Table<SeenIndex, bool> CodeMatcher::MatchShiftedScripts() {
  std::map<StringIndex, std::vector<SeenIndex>> scripts;
  for (const SeenIndex index : codes_.indexes()) {
    if (codes_[index].line != 0) scripts[Renamed(index).origin].push_back(index);
  }
  Table<SeenIndex, bool> is_doubtful(codes_.size());
  for (const auto& [url, functions] : scripts) {
    const ScriptEdit edit = FindEdit(functions, codes_, texts_);
    for (const auto& [before, after] : edit.shifted) AddPair(before, after);
    for (const SeenIndex index : edit.doubtful) is_doubtful[index] = true;
  }
  return is_doubtful;
}

void CodeMatcher::MatchLeftovers(const Loosen& loosen, const Accept& accept) {
  SeenCodes loose_codes;
  Table<SeenIndex, Candidates> groups;
  for (const SeenIndex index : codes_.indexes()) {
    if (matches_.of_code[index].valid()) continue;
    if (const std::optional<SeenCode> loose = loosen(index, Renamed(index))) {
      groups.GrowTo(loose_codes.Intern(*loose))[codes_[index].side].push_back(index);
    }
  }
  for (const SeenIndex group : groups.indexes()) {
    const auto& [before, after] = groups[group];
    if (before.empty() || after.empty() || (accept && !accept(groups[group]))) continue;
    if (before.size() == 1 && after.size() == 1) {
      AddPair(before.front(), after.front());
      continue;
    }
    // It is open which is which, so they become one row that names only what they share.
    const MatchIndex match = AddMatch(loose_codes[group]);
    matches_.names[match].label += " [several]";
    for (const std::vector<SeenIndex>& side : groups[group]) {
      for (const SeenIndex index : side) matches_.of_code[index] = match;
    }
  }
}

// After an edit, another function can stand at the same position.
bool CodeMatcher::AreOneFunctionInTwoEngines(const Candidates& candidates) const {
  if (candidates[kBefore].size() != 1 || candidates[kAfter].size() != 1) return false;
  const std::string_view before = texts_[codes_[candidates[kBefore].front()].name];
  const std::string_view after = texts_[codes_[candidates[kAfter].front()].name];
  return LastIdentifier(before) == LastIdentifier(after) ||
         IsGuessedBySpiderMonkey(before) != IsGuessedBySpiderMonkey(after);
}

void CodeMatcher::AddPair(SeenIndex before, SeenIndex after) {
  const MatchIndex match = AddMatch(codes_[after]);
  matches_.of_code[before] = matches_.of_code[after] = match;
  std::string label = LabelOf(codes_[before]);
  if (label != matches_.names[match].label) matches_.names[match].label_before = std::move(label);
}

MatchIndex CodeMatcher::AddMatch(const SeenCode& code) {
  const std::string_view name = texts_[code.name];
  const std::string label = LabelOf(code);
  const bool is_unknown = name == kUnnamed || name == kUnlabelled || code.build.valid();
  matches_.is_unnamed_pool.Add(name == kUnnamed);
  return matches_.names.Add(
      {is_unknown ? label : std::string(name), label, "", code.kind, is_unknown});
}

std::string CodeMatcher::LabelOf(const SeenCode& code) const {
  std::string label(texts_[code.name]);
  if (!code.origin.valid()) return label;
  if (IsInModule(code.kind)) {
    if (const auto others = namesakes_.find({code.name, code.origin}); others != namesakes_.end())
      label += DefinitionSuffix(texts_[code.definition], others->second);
    return fmt::format("{}!{}{}", texts_[code.origin], label, code.is_folded ? kFoldedSuffix : "");
  }
  label += fmt::format(" {}", texts_[code.origin]);
  for (const uint32_t number : {code.line, code.column}) {
    if (number != 0) label += fmt::format(":{}", number);
  }
  return label;
}

}  // namespace tracelode
