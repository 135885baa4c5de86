#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tracelode {

// Whether all of `text` matches `pattern`, in which `*` is any run of characters, `?` any one,
// and a backslash makes the next `*`, `?` or backslash literal.
bool MatchesGlob(std::string_view text, std::string_view pattern);

// A JavaScript regular expression, for the flags "su", that matches what any of the globs does.
std::string RegExpOfGlobs(std::span<const std::string> globs);

}  // namespace tracelode
