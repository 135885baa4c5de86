#include "base/text/glob.h"

#include <optional>

#include "base/text/utf8.h"

namespace tracelode {
namespace {

bool TakeGlobEscape(std::string_view& pattern) {
  const bool is_escape =
      pattern.starts_with("\\*") || pattern.starts_with("\\?") || pattern.starts_with("\\\\");
  if (is_escape) pattern.remove_prefix(1);
  return is_escape;
}

// Consumes one character of each if the pattern's next element, which is not `*`, matches.
bool TakeGlobMatch(std::string_view& text, std::string_view& pattern) {
  if (pattern.empty()) return false;
  const bool escaped = TakeGlobEscape(pattern);
  const char32_t wanted = TakeUtf8(pattern);
  const char32_t found = TakeUtf8(text);
  return wanted == found || (wanted == '?' && !escaped);
}

}  // namespace

bool MatchesGlob(std::string_view text, std::string_view pattern) {
  // Only the latest `*` ever needs to take more text, so there is no exponential case.
  bool after_star = false;
  std::string_view retry_text;
  std::string_view retry_pattern;
  while (!text.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      after_star = true;
      retry_text = text;
      retry_pattern = pattern;
    } else if (!TakeGlobMatch(text, pattern)) {
      if (!after_star) return false;
      TakeUtf8(retry_text);
      text = retry_text;
      pattern = retry_pattern;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

std::string RegExpOfGlobs(std::span<const std::string> globs) {
  constexpr std::string_view kSyntax = "\\^$.*+?()[]{}|/";
  std::string expression;
  for (std::string_view glob : globs) {
    expression += expression.empty() ? "^" : "|^";
    for (; !glob.empty(); glob.remove_prefix(1)) {
      if (!TakeGlobEscape(glob) && (glob.front() == '*' || glob.front() == '?')) {
        expression += glob.front() == '*' ? ".*" : ".";
        continue;
      }
      if (kSyntax.find(glob.front()) != std::string_view::npos) expression += '\\';
      expression += glob.front();
    }
    expression += '$';
  }
  return expression;
}

}  // namespace tracelode
