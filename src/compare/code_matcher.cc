#include "compare/code_matcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/url.h"
#include "trace/jit_name.h"

namespace tracelode {
namespace {

constexpr std::string_view kUnnamed = "[unnamed]";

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

std::string_view FileOfUrl(std::string_view url) {
  return BaseName(url.substr(0, url.find_first_of("?#")));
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

  Code code = {info.kind,
               texts_.Intern(info.kind == CodeKind::kLabel ? WithoutPort(info.name) : info.name),
               texts_.Intern(IsInModule(info.kind) ? info.module : WithoutPort(info.url)),
               info.line, info.column};
  if (IsInModule(info.kind) && !functions.HasName(function)) {
    const Module& module = trace.modules[functions.ModuleOf(function)];
    code.build = texts_.Intern(fmt::format("{} {} {} {}", trace.strings[module.debug_id],
                                           trace.strings[module.build_id], module.link_time,
                                           module.build_id.valid() ? 0 : module.size));
  }
  return Add(side, code);
}

SeenIndex CodeMatcher::AddName(Side side, std::string_view name) {
  return Add(side, {.name = texts_.Intern(WithoutPort(name))});
}

SeenIndex CodeMatcher::Add(Side side, const Code& code) {
  const SeenIndex index = codes_.Intern(code);
  sides_.GrowTo(index)[side] = true;
  sides_of_origin_[code.origin][side] = true;
  return index;
}

CodeMatches CodeMatcher::Match() {
  matches_ = {Table<SeenIndex, MatchIndex>(codes_.size())};
  PoolOffsets();
  for (const SeenIndex index : codes_.indexes()) {
    const bool is_on_both_sides = sides_[index][kBefore] && sides_[index][kAfter];
    if (is_on_both_sides && !matches_.of_code[index].valid()) {
      matches_.of_code[index] = AddMatch(codes_[index]);
    }
  }
  MatchMovedCode();
  for (const SeenIndex index : codes_.indexes()) {
    if (!matches_.of_code[index].valid()) matches_.of_code[index] = AddMatch(codes_[index]);
  }
  return std::move(matches_);
}

// An offset is the same code only in the same build. Otherwise a module's offsets are one row.
void CodeMatcher::PoolOffsets() {
  HashMap<StringIndex, HashSet<StringIndex>> builds;
  for (const Code& code : codes_) {
    if (code.build.valid()) builds[code.origin].insert(code.build);
  }
  HashMap<StringIndex, MatchIndex> pools;
  for (const SeenIndex index : codes_.indexes()) {
    const Code& code = codes_[index];
    if (!code.build.valid()) continue;
    if (builds[code.origin].size() == 1 && !IsRenamed(code.origin)) {
      matches_.of_code[index] = AddMatch(code);
      continue;
    }
    MatchIndex& pool = pools[code.origin];
    if (!pool.valid()) pool = AddMatch({code.kind, texts_.Intern(kUnnamed), code.origin});
    matches_.of_code[index] = pool;
  }
}

// Each round gives up more of a function's identity.
void CodeMatcher::MatchMovedCode() {
  const auto part = [&](StringIndex text, std::string_view (*take)(std::string_view)) {
    return texts_.Intern(take(texts_[text]));
  };
  const auto bare_name = [&](const Code& code) {
    return IsInModule(code.kind) ? part(code.name, WithoutParameters) : code.name;
  };
  const auto if_renamed = [&](const Code& code, const Code& loose) {
    return IsRenamed(code.origin) ? std::optional(loose) : std::nullopt;
  };

  MatchLeftovers(
      [](Code code) {
        code.name = {};
        return code.line == 0 ? std::nullopt : std::optional(code);
      },
      [&](const Candidates& candidates) { return AreOneFunctionInTwoEngines(candidates); });
  MatchLeftovers([&](Code code) { return Code{code.kind, bare_name(code), code.origin}; });
  MatchLeftovers([&](Code code) {
    return if_renamed(code,
                      {code.kind, code.name, part(code.origin, FileOfUrl), code.line, code.column});
  });
  MatchLeftovers([&](Code code) {
    return if_renamed(code, {code.kind, code.name, part(code.origin, FileOfUrl)});
  });
  MatchLeftovers([&](Code code) {
    return if_renamed(code, {code.kind, code.name, {}, code.line, code.column});
  });
  MatchLeftovers([&](Code code) {
    const bool is_wasm = code.kind == CodeKind::kWasm;
    const Code loose = {code.kind, is_wasm ? part(code.name, LastIdentifier) : bare_name(code)};
    if (texts_[code.name] == kAnonymousFunction) return std::optional<Code>();
    return is_wasm ? loose : if_renamed(code, loose);
  });
}

void CodeMatcher::MatchLeftovers(const Loosen& loosen, const Accept& accept) {
  InternTable<SeenIndex, Code> loose_codes;
  Table<SeenIndex, Candidates> groups;
  for (const SeenIndex index : codes_.indexes()) {
    if (matches_.of_code[index].valid()) continue;
    if (const std::optional<Code> loose = loosen(codes_[index])) {
      groups.GrowTo(loose_codes.Intern(*loose))[sides_[index][kAfter] ? kAfter : kBefore].push_back(
          index);
    }
  }
  for (const SeenIndex group : groups.indexes()) {
    const auto& [before, after] = groups[group];
    if (before.empty() || after.empty() || (accept && !accept(groups[group]))) continue;
    // Where it is open which is which, they become one row that names only what they share.
    const bool is_pair = before.size() == 1 && after.size() == 1;
    const MatchIndex match = AddMatch(is_pair ? codes_[after.front()] : loose_codes[group]);
    if (is_pair) matches_.names[match].label_before = LabelOf(codes_[before.front()]);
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

bool CodeMatcher::IsRenamed(StringIndex origin) const {
  const Sides& sides = sides_of_origin_.at(origin);
  return sides[kBefore] != sides[kAfter];
}

MatchIndex CodeMatcher::AddMatch(const Code& code) {
  const std::string_view name = texts_[code.name];
  const std::string label = LabelOf(code);
  matches_.is_unnamed.Add(name == kUnnamed);
  const bool needs_module = name == kUnnamed || code.build.valid();
  return matches_.names.Add({needs_module ? label : std::string(name), label, "", code.kind});
}

std::string CodeMatcher::LabelOf(const Code& code) const {
  std::string label(texts_[code.name]);
  if (!code.origin.valid()) return label;
  if (IsInModule(code.kind)) return fmt::format("{}!{}", texts_[code.origin], label);
  label += fmt::format(" {}", texts_[code.origin]);
  for (const uint32_t number : {code.line, code.column}) {
    if (number != 0) label += fmt::format(":{}", number);
  }
  return label;
}

}  // namespace tracelode
