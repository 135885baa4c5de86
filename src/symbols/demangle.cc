#include "symbols/demangle.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text/text.h"
#include "base/text/units.h"
#include "base/text/utf8.h"

namespace tracelode {
namespace {

// The libraries recurse once for each level of nesting, and a name can nest once a character.
constexpr size_t kLongestDemangled = 8192;

std::string_view WithoutCopySuffix(std::string_view symbol) {
  if (IsMangled(symbol) && !symbol.starts_with("_ZN")) return symbol.substr(0, symbol.find('.'));
  // Old Rust names and Go's hold dots of their own.
  constexpr auto kSuffixes = std::to_array<std::string_view>(
      {"cold", "part", "isra", "constprop", "llvm", "lto_priv", "localalias", "__uniq", "__part",
       "specialized", "cfi", "cfi_jt"});
  for (size_t dot = symbol.find('.', 1); dot != std::string_view::npos;
       dot = symbol.find('.', dot + 1)) {
    std::string_view rest = symbol.substr(dot + 1);
    const std::string_view word = TakeUntil(rest, '.');
    if (std::find(kSuffixes.begin(), kSuffixes.end(), word) != kSuffixes.end()) {
      return symbol.substr(0, dot);
    }
  }
  return symbol;
}

bool AppendRustEscape(std::string_view code, std::string& name) {
  constexpr auto kEscapes = std::to_array<std::pair<std::string_view, char>>({{"SP", '@'},
                                                                              {"BP", '*'},
                                                                              {"RF", '&'},
                                                                              {"LT", '<'},
                                                                              {"GT", '>'},
                                                                              {"LP", '('},
                                                                              {"RP", ')'},
                                                                              {"C", ','}});
  for (const auto& [escape, character] : kEscapes) {
    if (code != escape) continue;
    name += character;
    return true;
  }
  const std::optional<uint64_t> number =
      code.starts_with('u') ? ParseHex(code.substr(1)) : std::nullopt;
  if (!number || *number > 0x10FFFF) return false;
  AppendUtf8(static_cast<char32_t>(*number), name);
  return true;
}

bool AppendRustPart(std::string_view part, std::string& name) {
  if (part.starts_with("_$")) part.remove_prefix(1);
  while (!part.empty()) {
    if (part.starts_with("..")) {
      name += "::";
      part.remove_prefix(2);
      continue;
    }
    const char first = part.front();
    part.remove_prefix(1);
    if (first != '$') {
      name += first;
    } else if (!AppendRustEscape(TakeUntil(part, '$'), name)) {
      return false;
    }
  }
  return true;
}

// Rust's first scheme looks like a nested C++ name whose last part is a hash.
std::optional<std::string> DemangleOldRust(std::string_view symbol) {
  constexpr std::string_view kHashStart = "17h";
  constexpr size_t kEndingSize = kHashStart.size() + 16 + 1;
  if (!symbol.starts_with("_ZN") || symbol.size() <= 3 + kEndingSize) return std::nullopt;
  const std::string_view ending = symbol.substr(symbol.size() - kEndingSize);
  if (!ending.starts_with(kHashStart) || !ParseHex(ending.substr(3, 16)) || ending.back() != 'E') {
    return std::nullopt;
  }

  std::string name;
  for (std::string_view rest = symbol.substr(3, symbol.size() - 3 - kEndingSize); !rest.empty();) {
    const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    const std::optional<uint64_t> size = ParseDecimal(rest.substr(0, digits));
    if (!size || *size > rest.size() - digits) return std::nullopt;
    if (!name.empty()) name += "::";
    if (!AppendRustPart(rest.substr(digits, *size), name)) return std::nullopt;
    rest.remove_prefix(digits + *size);
  }
  return name;
}

std::string_view WithoutParameters(std::string_view name) {
  const size_t last = name.rfind(')');
  // What follows parameters is a qualifier. Anything else means that the name has none.
  if (last == std::string_view::npos || name.find_first_of(":>'", last) != std::string_view::npos ||
      name.ends_with("operator()")) {
    return name;
  }
  size_t depth = 0;
  for (size_t i = last; i > 0; --i) {
    if (name[i] == ')') ++depth;
    if (name[i] == '(' && --depth == 0) return name.substr(0, i);
  }
  return name;
}

// "_name", "_name@8" and "@name@8" tell x86's calling conventions apart, and "name@@8" is used
// on x64 too.
std::string_view WithoutCallingConvention(std::string_view symbol, bool is_x86) {
  const size_t at = symbol.rfind('@');
  const bool has_size =
      at != std::string_view::npos && at > 0 && ParseDecimal(symbol.substr(at + 1));
  if (has_size && symbol[at - 1] == '@') return symbol.substr(0, at - 1);
  if (!is_x86) return symbol;
  if (has_size) symbol = symbol.substr(0, at);
  if (symbol.starts_with('_') || symbol.starts_with('@')) symbol.remove_prefix(1);
  return symbol;
}

}  // namespace

bool IsMangled(std::string_view symbol) {
  // Rust's paths start with one of these tags. C names such as _RTC_Initialize do not.
  const bool is_rust = symbol.size() > 3 && symbol.starts_with("_R") &&
                       std::string_view("CMXYNI").find(symbol[2]) != std::string_view::npos;
  return is_rust || symbol.starts_with("_Z");
}

std::string Demangle(std::string_view symbol) {
  if (symbol.starts_with('?')) return Undecorate(symbol, /*is_x86=*/false);
  std::string bare(WithoutCopySuffix(symbol));
  if (!IsMangled(bare) || bare.size() > kLongestDemangled) return bare;
  if (std::optional<std::string> rust = DemangleOldRust(bare)) return *rust;
  return (bare[1] == 'R' ? demanglers::Rust(bare) : demanglers::Itanium(bare)).value_or(bare);
}

std::string Undecorate(std::string_view symbol, bool is_x86) {
  if (!symbol.starts_with('?')) {
    symbol = WithoutCallingConvention(symbol, is_x86);
    return IsMangled(symbol) ? std::string(WithoutParameters(Demangle(symbol)))
                             : std::string(symbol);
  }
  const std::optional<std::string> name =
      symbol.size() > kLongestDemangled ? std::nullopt : demanglers::Microsoft(std::string(symbol));
  return std::string(name ? WithoutParameters(*name) : symbol);
}

}  // namespace tracelode
