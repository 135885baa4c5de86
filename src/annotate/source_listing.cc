#include "annotate/source_listing.h"

#include <algorithm>
#include <map>

#include "analysis/stacks/function_lines.h"
#include "annotate/excerpt.h"
#include "base/containers/search.h"
#include "base/text/text.h"
#include "symbols/sources/source_file.h"
#include "symbols/sources/source_fit.h"

namespace tracelode {
namespace {

using LineWeights = std::map<uint32_t, RowWeight>;

// How far a function's first and last lines are looked for, and the most that are shown whole.
constexpr size_t kLongestWholeFunction = 80;
constexpr size_t kUsualLineContext = 3;

// What is known about where a function begins.
struct FunctionHead {
  std::string identifier;
  uint32_t line = 0;  // Only a script's function has these two.
  uint32_t column = 0;
};

size_t IndentationOf(std::string_view line) {
  return line.find_first_not_of(" \t");
}

// The nearest line that has the name, and is indented less than the function's body.
size_t FindFirstLine(const std::vector<std::string_view>& lines, size_t inside,
                     std::string_view identifier) {
  for (size_t row = inside + 1; row-- > inside - std::min(inside, kLongestWholeFunction);) {
    if (FindIdentifier(lines[row], identifier) != std::string_view::npos &&
        (row == inside || IndentationOf(lines[row]) < IndentationOf(lines[inside])))
      return row;
  }
  return inside;
}

// The body is what is indented more than the first line, between its braces.
size_t FindLastLine(const std::vector<std::string_view>& lines, size_t first, size_t inside) {
  size_t last = inside;
  for (size_t row = inside + 1; row < std::min(lines.size(), inside + kLongestWholeFunction);
       ++row) {
    const std::string_view text = Trim(lines[row]);
    if (text.empty()) continue;
    const bool is_inside = IndentationOf(lines[row]) > IndentationOf(lines[first]) ||
                           text.starts_with('#') || text.starts_with('{') || text.starts_with(')');
    if (!is_inside) return text.starts_with('}') ? row : last;
    last = row;
  }
  return last;
}

// One for each of `lines`, of which the first has the number `first_line`.
std::vector<bool> ChooseLines(const std::vector<std::string_view>& lines, uint32_t first_line,
                              const LineWeights& weights, const FunctionHead& head,
                              std::optional<size_t> context) {
  std::vector<bool> marked(lines.size());
  const auto mark = [&](uint32_t line) {
    if (line >= first_line && line - first_line < marked.size()) marked[line - first_line] = true;
  };
  for (const auto& [line, weight] : weights) mark(line);
  mark(head.line);
  const size_t top = std::find(marked.begin(), marked.end(), true) - marked.begin();
  if (top == marked.size()) return marked;
  if (context) return RowsNear(marked, *context);

  const size_t bottom = marked.rend() - std::find(marked.rbegin(), marked.rend(), true) - 1;
  const size_t first = head.line != 0 ? top : FindFirstLine(lines, top, head.identifier);
  const bool is_whole_script = head.line == first_line && head.column <= 1;
  const size_t last = is_whole_script ? lines.size() - 1 : FindLastLine(lines, first, bottom);
  const bool shows_all = last - first < kLongestWholeFunction || weights.empty();
  marked[first] = true;
  std::vector<bool> shown = RowsNear(marked, shows_all ? 0 : kUsualLineContext);
  for (size_t row = first; shows_all && row <= std::min(last, first + kLongestWholeFunction); ++row)
    shown[row] = true;
  return shown;
}

std::vector<SourceRow> RowsOf(const SourceText& source, const LineWeights& weights,
                              const FunctionHead& head, std::optional<size_t> context) {
  std::map<uint32_t, SourceRow> rows;
  for (const auto& [line, weight] : weights) rows[line] = {line, weight};
  const std::vector<std::string_view> lines = SplitSourceLines(source.text);
  const std::vector<bool> shown = ChooseLines(lines, source.first_line, weights, head, context);
  for (size_t index = 0; index < lines.size(); ++index) {
    if (!shown[index]) continue;
    const auto line = static_cast<uint32_t>(source.first_line + index);
    rows[line].line = line;
    rows[line].text = ShortenSourceLine(lines[index], line == head.line ? head.column : 1);
  }
  std::vector<SourceRow> in_order;
  in_order.reserve(rows.size());
  for (auto& [line, row] : rows) in_order.push_back(std::move(row));
  return in_order;
}

// A builtin has frames of both types, and only its native ones have lines.
FrameIndex FindTypicalFrame(const AnnotationRequest& request) {
  FrameIndex typical;
  bool has_line = false;
  ForEachPathThrough(request.trace, request.functions, request.paths, request.function,
                     [&](const WeightedPath& /*path*/, std::span<const FunctionCall> calls) {
                       if (has_line || calls.empty()) return;
                       typical = calls.front().frame;
                       has_line = calls.front().line != 0;
                     });
  return typical;
}

std::string ExplainMissingLines(CodeKind kind, bool has_some) {
  if (kind == CodeKind::kJavaScript) {
    return has_some ? "An engine gives no lines for some tiers, and none for an inlined call."
                    : "The trace has no lines inside this function. Node gives them for optimised "
                      "code, Firefox with --gecko for all but baseline code, and Chromium only in "
                      "its own profiles, where a minified line cannot be mapped.";
  }
  if (has_some) return "The symbols give some of its code no line.";
  if (kind == CodeKind::kNative || kind == CodeKind::kKernel) {
    return "Its symbols have no lines. Build it with debug information, or name that with "
           "--symbols.";
  }
  return "The trace names no source for it.";
}

}  // namespace

SourceText FindTextOf(const AnnotationRequest& request, FrameIndex frame, StringIndex file) {
  const Frame& place = request.trace.frames[frame];
  const bool is_script = place.type() == Frame::Type::kJit;
  return FindSourceText(request.trace, {is_script ? ModuleIndex() : place.module(), file},
                        is_script ? place.jit_function() : JitFunctionIndex(),
                        request.locations.sources, request.locations.symbols.named);
}

SourceListing ListSource(const AnnotationRequest& request) {
  const Trace& trace = request.trace;
  const FunctionLines weights =
      WeighLines(trace, request.functions, request.paths, request.function);
  SourceListing listing = {.self = weights.self, .total = weights.total};
  if (weights.lines.empty()) listing.unplaced = {weights.self.value, weights.total.value};
  std::map<StringIndex, LineWeights> by_file;
  for (const LineWeight& line : weights.lines) {
    (line.line == 0 ? listing.unplaced : by_file[line.file][line.line]) = {line.self, line.total};
  }
  const FunctionInfo info = request.functions.Describe(request.function);
  if (listing.unplaced.total > 0)
    listing.notes.push_back(ExplainMissingLines(info.kind, !by_file.empty()));

  const FrameIndex frame = FindTypicalFrame(request);
  if (!frame.valid()) return listing;
  FunctionHead head = {std::string(IdentifierOf(info.name))};
  if (trace.frames[frame].type() == Frame::Type::kJit) {
    const JitFunction& function = trace.SourceOf(trace.frames[frame].jit_function());
    head.line = function.line;
    head.column = function.column;
    if (function.line != 0) by_file.try_emplace(function.url);
  }
  for (const auto& [file, lines] : by_file) {
    const SourceText source = FindTextOf(request, frame, file);
    listing.files.push_back({.file = trace.strings[file],
                             .proof = source.proof,
                             .origin = source.origin,
                             .note = source.note,
                             .rows = RowsOf(source, lines, head, request.context)});
  }
  SortBy(listing.files, [](const SourceExcerpt& excerpt) {
    int64_t heaviest = 0;
    for (const SourceRow& row : excerpt.rows) heaviest = std::max(heaviest, row.weight.total);
    return -heaviest;
  });
  return listing;
}

}  // namespace tracelode
