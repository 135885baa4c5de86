#include "report/text_parts.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/units.h"

namespace tracelode {

void PrintOmitted(size_t count, std::string_view noun, Page& page) {
  if (count == 0) return;
  page.Paragraph(fmt::format("… and {}; --limit shows more.", FormatCountOf(count, noun)),
                 Style::kFaint);
}

std::string DescribeInnermostCode(const Functions& functions, StackIndex stack) {
  constexpr size_t kMostFrames = 4;
  std::vector<FunctionIndex> all;
  functions.ForEachIn(stack, [&](FunctionIndex function) { all.push_back(function); });
  auto first = std::find_if(all.begin(), all.end(), [&](FunctionIndex function) {
    return functions.KindOf(function) != CodeKind::kKernel;
  });
  if (first == all.end()) first = all.begin();

  std::vector<std::string> labels;
  for (; first != all.end() && labels.size() < kMostFrames; ++first) {
    labels.push_back(functions.Describe(*first).label);
  }
  return fmt::format("{}", fmt::join(labels, " ← "));
}

}  // namespace tracelode
