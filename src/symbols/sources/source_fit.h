#pragma once

#include <string_view>

#include "trace/model/trace.h"

// Without a checksum, only the functions' names tell whether a text is the source that ran.
namespace tracelode {

enum class SourceFit {
  kContradicted,
  kUnknown,  // No function has a name that could be looked for.
  kConfirmed,
};

// Whether the trace's functions of that source stand in `text` where the trace says.
SourceFit JudgeSourceFit(const Trace& trace, SourceKey source, std::string_view text);

// The word that a function's name is in its source: "area" of "geo::Shape<int>::area() const" and
// of "get Shape.area". Empty for a lambda, an operator and the like.
std::string_view IdentifierOf(std::string_view function_name);

// The position of `word` in `text`, where it is no part of a longer one, or npos.
size_t FindIdentifier(std::string_view text, std::string_view word);

}  // namespace tracelode
