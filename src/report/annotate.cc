#include "report/annotate.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/stacks/call_tree.h"
#include "analysis/stacks/flat_profile.h"
#include "base/error.h"
#include "base/text/units.h"
#include "report/annotation_report.h"
#include "report/json_parts.h"

namespace tracelode {
namespace {

constexpr size_t kMostNamedMatches = 10;

FlatProfile RankMatches(const Trace& trace, const WeightedPaths& paths, const Functions& functions,
                        std::string_view pattern) {
  Table<FunctionIndex, bool> is_match(functions.size());
  for (const FunctionIndex function : FindFunctions(paths, functions, pattern))
    is_match[function] = true;
  return BuildFlatProfile(trace, paths, functions, FlatOrder::kBySelf, kMostNamedMatches + 1,
                          &is_match);
}

void PrintOtherMatches(const Profile& profile, const FlatProfile& matches, Page& page) {
  if (matches.rows.size() < 2) return;
  page.Line();
  page.Paragraph(
      fmt::format("{} as well. To see one, give its whole label:",
                  FormatCountOf(matches.function_count - 1, "function matches", "functions match")),
      Style::kFaint);
  for (const FlatRow& row : std::span(matches.rows).subspan(1)) {
    page.Line(fmt::format("{:>7}  {}", FormatPercent(row.total.value, profile.total.value),
                          row.function.label),
              Style::kFaint);
  }
}

}  // namespace

void WriteAnnotation(const Trace& trace, const Selection& selection, const CodeLocations& locations,
                     const AnnotateRequest& request, Output& out) {
  const Functions functions(trace);
  const Profile profile = BuildProfile(trace, request.metric, selection);
  StackPaths speller(trace, functions);
  const WeightedPaths paths = speller.Of(profile);
  if (paths.empty()) {
    throw Error(fmt::format("the selection has no {}{}", profile.metric.name,
                            profile.notes.empty() ? "" : ". " + profile.notes.front()));
  }
  const FlatProfile matches = RankMatches(trace, paths, functions, request.function);
  if (matches.rows.empty())
    throw Error(fmt::format("'{}' has no weight in the selection", request.function));
  const FlatRow& chosen = matches.rows.front();

  const auto write = [&](const auto& listing) {
    if (!request.as_json) {
      Page page = Page::For(out);
      PrintListing(profile, chosen.function, listing, page);
      return PrintOtherMatches(profile, matches, page);
    }
    JsonWriter json(out);
    BeginReport(request.as_assembly ? "assembly" : "source", trace, profile.metric, profile.total,
                profile.notes, json);
    const auto write_row = [&](const FlatRow& row) {
      WriteFunction(row.function, json);
      WriteWeight("self", profile.metric, row.self, json);
      WriteWeight("total", profile.metric, row.total, json);
    };
    json.Key("function").BeginObject();
    write_row(chosen);
    json.EndObject();
    json.Objects("other_matches", std::span(matches.rows).subspan(1), write_row);
    WriteListing(listing, json);
    EndReport(json);
  };
  const AnnotationRequest question = {trace,        functions, paths,
                                      chosen.index, locations, request.context};
  if (request.as_assembly) return write(ListAssembly(question, request.most_blocks));
  write(ListSource(question));
}

}  // namespace tracelode
