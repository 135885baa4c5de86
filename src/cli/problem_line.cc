#include "cli/problem_line.h"

#include <fmt/format.h>

#include "base/text/units.h"

namespace tracelode::cli {

void MentionProblems(const ProblemList& problems, const Console& console, std::string_view owner) {
  if (problems.empty()) return;
  std::vector<std::string> counts;
  for (const Problem& problem : problems) {
    counts.push_back(fmt::format("{} {}", problem.kind, FormatCount(problem.count)));
  }
  console.out.Flush();
  console.Tell(fmt::format("{} has {} ({}); 'tracelode info' explains", owner,
                           FormatCountOf(counts.size(), "problem"), fmt::join(counts, "; ")));
}

}  // namespace tracelode::cli
