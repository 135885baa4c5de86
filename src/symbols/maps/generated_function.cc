#include "symbols/maps/generated_function.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/containers/search.h"
#include "base/text/text.h"

namespace tracelode {
namespace {

using Segment = SourceMap::Segment;

// Engines add to the name in the text: "get size", "Shape.area".
std::string_view WrittenName(std::string_view name) {
  return name.substr(name.find_last_of(". ") + 1);
}

bool IsInName(char character) {
  return IsAsciiAlphanumeric(character) || character == '_' || character == '$';
}

bool StartsFunction(std::string_view line, const GeneratedFunction& function) {
  constexpr auto kKeywords =
      std::to_array<std::string_view>({"async", "function", "class", "static", "get", "set"});
  if (static_cast<size_t>(function.column) >= line.size()) return false;
  const std::string_view rest = line.substr(function.column);
  const std::string_view word = {rest.begin(),
                                 std::find_if_not(rest.begin(), rest.end(), IsInName)};
  if (word.empty()) return rest.starts_with('(');
  if (function.column > 0 && IsInName(line[function.column - 1])) return false;
  return Trim(rest.substr(word.size())).starts_with("=>") || word == WrittenName(function.name) ||
         std::find(kKeywords.begin(), kKeywords.end(), word) != kKeywords.end();
}

// Whether parameters and then a body come next, perhaps after a name and keywords.
bool StartsDefinition(std::string_view source) {
  constexpr size_t kLongestHead = 2000;
  source = source.substr(0, kLongestHead);
  size_t position = source.find_first_of("(;,){}[]+");
  if (source.find("=>") < position) return true;
  // Minifiers drop the parentheses around an arrow's only parameter, which may have a type.
  const std::string_view after_word =
      Trim({std::find_if_not(source.begin(), source.end(), IsInName), source.end()});
  if (after_word.starts_with(':') || after_word.starts_with("?:")) return true;
  const bool is_in_parentheses = after_word.starts_with(')') || after_word.starts_with(",)");
  if (position == std::string_view::npos || (source[position] != '(' && !is_in_parentheses))
    return false;
  for (int depth = is_in_parentheses ? 1 : 0; position < source.size(); ++position) {
    if (source[position] == '(') ++depth;
    if (source[position] == ')' && --depth == 0) {
      const std::string_view rest = Trim(source.substr(position + 1));
      return rest.starts_with('{') || rest.starts_with("=>") || rest.starts_with(':');
    }
  }
  return false;
}

// A few may not: engines make up names and positions for the code that they add to classes.
template <typename Fits>
bool MostFit(std::span<const GeneratedFunction> functions, const Fits& fits) {
  size_t counted = 0;
  size_t fitting = 0;
  for (const GeneratedFunction& function : functions) {
    if (function.line == 0 && function.column == 0 && !fits(function))
      continue;  // The script itself.
    ++counted;
    fitting += fits(function) ? 1 : 0;
  }
  return fitting * 3 >= counted * 2;
}

}  // namespace

const Segment* SegmentAt(const SourceMap& map, const GeneratedFunction& function) {
  const std::span<const Segment> segments = map.SegmentsOn(function.line);
  const Segment* segment = LastAtOrBefore(segments, function.column, &Segment::column);
  return segment != nullptr && segment->source != nullptr ? segment : nullptr;
}

const Segment* SegmentOfLine(const SourceMap& map, int64_t line) {
  const std::span<const Segment> segments = map.SegmentsOn(line);
  const bool is_one_line =
      std::all_of(segments.begin(), segments.end(), [&](const Segment& segment) {
        return segment.source == segments.front().source &&
               segment.source_line == segments.front().source_line;
      });
  return is_one_line && !segments.empty() ? &segments.front() : nullptr;
}

const Segment* NameSegmentOf(const SourceMap& map, const GeneratedFunction& function) {
  // What can stand between the name and the parameters in minified code. A colon is as long as "=".
  constexpr auto kBetween = std::to_array<std::string_view>(
      {"", "=", "=function", "=function*", "=async function", "=async function*"});
  if (function.name.empty() || function.name.starts_with('(')) return nullptr;
  const auto name_size = static_cast<int64_t>(AsColumns(WrittenName(function.name)).size());
  const std::span<const Segment> segments = map.SegmentsOn(function.line);

  const Segment* at_position = nullptr;
  const Segment* last = LastAtOrBefore(segments, function.column, &Segment::column);
  for (size_t count = last == nullptr ? 0 : last - segments.data() + 1; count > 0; --count) {
    const Segment& segment = segments[count - 1];
    const int64_t gap = function.column - segment.column - name_size;
    if (segment.column == function.column) {
      at_position = &segment;
    } else if (std::any_of(kBetween.begin(), kBetween.end(),
                           [&](std::string_view text) { return std::ssize(text) == gap; })) {
      // A keyword can be as far from the parameters as the name would be.
      if (segment.name != nullptr || name_size + gap != std::ssize(kBetween[2]) - 1)
        return &segment;
    } else if (gap > std::ssize(kBetween.back())) {
      break;
    } else if (segment.name != nullptr) {
      return nullptr;  // The function's name is not the last before its parameters.
    }
    if (&segment != at_position) at_position = nullptr;
  }
  // Some tools put the name on the parameters' parenthesis, and map nothing just before it.
  return at_position;
}

bool FitScript(std::span<const GeneratedFunction> functions, std::string_view script) {
  std::map<int64_t, std::string> lines;
  for (const GeneratedFunction& function : functions) lines[function.line];
  for (int64_t number = 0; !script.empty(); ++number) {
    const std::string_view line = TakeUntil(script, '\n');
    if (const auto wanted = lines.find(number); wanted != lines.end())
      wanted->second = AsColumns(line);
  }
  return MostFit(functions, [&](const GeneratedFunction& function) {
    return StartsFunction(lines[function.line], function);
  });
}

bool FitMap(std::span<const GeneratedFunction> functions, const SourceMap& map, bool has_script) {
  // A bundler's wrappers and helpers have no source.
  std::vector<GeneratedFunction> mapped(functions.begin(), functions.end());
  std::erase_if(mapped, [&](const GeneratedFunction& function) {
    return SegmentAt(map, function) == nullptr;
  });
  return MostFit(
      has_script || !mapped.empty() ? std::span<const GeneratedFunction>(mapped) : functions,
      [&](const GeneratedFunction& function) {
        const Segment* segment = SegmentAt(map, function);
        if (segment == nullptr) return false;
        const std::optional<std::string_view> source = map.SourceFrom(*segment);
        if (source && !StartsDefinition(*source)) return false;
        const int64_t distance = function.column - segment->column;
        return distance == 0 || distance == std::ssize(std::string_view("function")) ||
               distance == std::ssize(std::string_view("constructor")) ||
               NameSegmentOf(map, function) != nullptr;
      });
}

}  // namespace tracelode
