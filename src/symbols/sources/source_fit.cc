#include "symbols/sources/source_fit.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/text/text.h"
#include "symbols/sources/source_file.h"

namespace tracelode {
namespace {

bool IsInIdentifier(char character) {
  return IsAsciiAlphanumeric(character) || character == '_' || character == '$' ||
         static_cast<uint8_t>(character) >= 0x80;
}

struct FitCounts {
  size_t sought = 0;
  size_t found = 0;

  void Add(bool is_found) {
    ++sought;
    found += is_found ? 1 : 0;
  }
};

// An engine gives a function's line, and its name stands on that line.
FitCounts CountScriptFits(const Trace& trace, StringIndex url,
                          const std::vector<std::string_view>& lines) {
  FitCounts counts;
  for (const JitFunctionIndex index : trace.jit_functions.indexes()) {
    const JitFunction& function = trace.SourceOf(index);
    const std::string_view word = IdentifierOf(trace.strings[function.name]);
    if (function.url != url || function.line == 0 || word.empty()) continue;
    const std::string_view line = function.line <= lines.size() ? lines[function.line - 1] : "";
    counts.Add(FindIdentifier(line, word) != std::string_view::npos ||
               FindIdentifier(line, "constructor") != std::string_view::npos);
  }
  return counts;
}

// Symbols give lines inside a function, and its name stands somewhere above them.
FitCounts CountNativeFits(const Trace& trace, StringIndex file,
                          const std::vector<std::string_view>& lines) {
  std::map<std::string_view, uint32_t> first_lines;
  for (const SourcePlace& place : trace.symbols.places) {
    if (place.file != file || place.line == 0) continue;
    if (place.line > lines.size()) return {.sought = 1};
    const std::string_view word = IdentifierOf(trace.strings[place.function]);
    if (word.empty()) continue;
    uint32_t& first = first_lines.try_emplace(word, place.line).first->second;
    first = std::min(first, place.line);
  }
  FitCounts counts;
  for (const auto& entry : first_lines) {
    counts.Add(std::any_of(lines.begin(), lines.begin() + entry.second, [&](std::string_view line) {
      return FindIdentifier(line, entry.first) != std::string_view::npos;
    }));
  }
  return counts;
}

}  // namespace

SourceFit JudgeSourceFit(const Trace& trace, SourceKey source, std::string_view text) {
  const std::vector<std::string_view> lines = SplitSourceLines(text);
  const FitCounts counts = source.first.valid() ? CountNativeFits(trace, source.second, lines)
                                                : CountScriptFits(trace, source.second, lines);
  if (counts.sought == 0) return SourceFit::kUnknown;
  // Macros and engines make up some names.
  return counts.found * 3 >= counts.sought * 2 ? SourceFit::kConfirmed : SourceFit::kContradicted;
}

std::string_view IdentifierOf(std::string_view function_name) {
  if (function_name.find("operator") != std::string_view::npos) return "";
  // The last word outside all brackets. Only qualifiers follow the parameters.
  std::string_view last;
  int depth = 0;
  bool follows_parameters = false;
  for (std::string_view rest = function_name; !rest.empty();) {
    const std::string_view word = {rest.begin(),
                                   std::find_if_not(rest.begin(), rest.end(), IsInIdentifier)};
    if (!word.empty()) {
      if (depth == 0 && !follows_parameters) last = word;
    } else if (std::string_view("(<[{").find(rest.front()) != std::string_view::npos) {
      follows_parameters |= depth++ == 0 && rest.front() == '(';
    } else if (std::string_view(")>]}").find(rest.front()) != std::string_view::npos) {
      --depth;
    } else if (depth == 0 && rest.starts_with("::")) {
      last = {};
      follows_parameters = false;
    }
    rest.remove_prefix(std::max<size_t>(word.size(), 1));
  }
  return last;
}

size_t FindIdentifier(std::string_view text, std::string_view word) {
  size_t position = word.empty() ? std::string_view::npos : text.find(word);
  for (; position != std::string_view::npos; position = text.find(word, position + 1)) {
    const size_t end = position + word.size();
    if ((position == 0 || !IsInIdentifier(text[position - 1])) &&
        (end == text.size() || !IsInIdentifier(text[end])))
      break;
  }
  return position;
}

}  // namespace tracelode
