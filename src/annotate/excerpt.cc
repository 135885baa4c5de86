#include "annotate/excerpt.h"

#include <algorithm>

#include "base/text/utf8.h"

namespace tracelode {
namespace {

std::string_view TakeCharacters(std::string_view& text, size_t count) {
  const std::string_view whole = text;
  for (; count > 0 && !text.empty(); --count) TakeUtf8(text);
  return whole.substr(0, whole.size() - text.size());
}

}  // namespace

std::vector<bool> RowsNear(const std::vector<bool>& marked, size_t context) {
  const size_t count = marked.size();
  context = std::min(context, count);
  std::vector<bool> shown(count);
  size_t end = 0;  // Of the rows that are shown so far.
  for (size_t row = 0; row < count; ++row) {
    if (!marked[row]) continue;
    size_t begin = row - std::min(row, context);
    if (end > 0 && begin <= end + 1) begin = end;
    end = std::min(row + context + 1, count);
    for (; begin < end; ++begin) shown[begin] = true;
  }
  return shown;
}

std::string ShortenSourceLine(std::string_view line, size_t column) {
  constexpr size_t kLongest = 300;
  constexpr size_t kLead = 30;
  std::string shown;
  if (line.size() > kLongest && column > kLead + 1) {
    TakeCharacters(line, column - 1 - kLead);
    shown = "…";
  }
  shown += TakeCharacters(line, kLongest);
  return line.empty() ? shown : shown + "…";
}

}  // namespace tracelode
