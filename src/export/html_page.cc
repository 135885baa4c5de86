#include "export/html_page.h"

#include <fmt/format.h>

#include "analysis/metrics/weight_text.h"
#include "analysis/stacks/flat_profile.h"
#include "base/text/markup.h"
#include "base/text/units.h"
#include "compare/breakdown.h"
#include "export/flame_graph.h"
#include "labels/label_file.h"

namespace tracelode {
namespace {

constexpr std::string_view kPageStyle =
#include "html_page.css.inc"
    ;

std::string ShareAndAmount(const Profile& profile, Weight weight) {
  return fmt::format("<td>{}<td>{}", FormatPercent(weight.value, profile.total.value),
                     FormatAmount(weight.value, profile.metric.unit));
}

void WriteLabelTable(const ExportInput& input, Output& out) {
  Labeller labeller(input.trace, input.functions,
                    input.rules == nullptr ? DefaultLabelRules() : *input.rules);
  const Breakdown rows = BreakDownByLabel(input.profile.stacks, labeller);
  if (rows.empty() || rows.front().name == kUnlabelled) return;
  out.Write("<h2>By label</h2>\n<table id=\"labels\"><tr><th>Share<th>Total<th>Label\n");
  for (const NamedWeight& row : rows) {
    out.Write(fmt::format("<tr>{}<td>{}\n", ShareAndAmount(input.profile, row.weight),
                          MarkupText(row.name)));
  }
  out.Write("</table>\n");
}

void WriteFunctionTable(const ExportInput& input, const FlatProfile& flat, std::string_view heading,
                        std::string_view id, Output& out) {
  out.Write(fmt::format(
      "<h2>{}</h2>\n<table id=\"{}\"><tr><th>Self%<th>Self<th>Total%<th>Total<th>Function\n",
      heading, id));
  for (const FlatRow& row : flat.rows) {
    out.Write(fmt::format("<tr>{}{}<td>{}\n", ShareAndAmount(input.profile, row.self),
                          ShareAndAmount(input.profile, row.total),
                          MarkupText(row.function.label)));
  }
  out.Write("</table>\n");
  if (flat.function_count > flat.rows.size()) {
    out.Write(
        fmt::format("<p>… and {}.</p>\n",
                    FormatCountOf(flat.function_count - flat.rows.size(), "lighter function")));
  }
}

// A script that forces layouts has no weight of its own among all functions.
void WriteScriptTable(const ExportInput& input, Output& out) {
  constexpr size_t kMostRows = 30;
  Table<FunctionIndex, bool> is_script;
  for (const FunctionIndex function : IndexRange<FunctionIndex>(input.functions.size()))
    is_script.Add(IsScript(input.functions.KindOf(function)));
  StackPaths speller(input.trace, input.functions, ShownFrames::kScripts);
  const FlatProfile scripts =
      BuildFlatProfile(input.trace, speller.Of(input.profile), input.functions, FlatOrder::kBySelf,
                       kMostRows, &is_script);
  if (!scripts.rows.empty())
    WriteFunctionTable(input, scripts, "Scripts, each with the native code that it calls",
                       "scripts", out);
}

}  // namespace

void WriteHtmlPage(const ExportInput& input, Output& out) {
  StackPaths speller(input.trace, input.functions, ShownFrames::kMerged);
  const WeightedPaths paths = speller.Of(input.profile);
  FlamePicture picture = DrawFlameGraph(input, paths);
  const std::vector<std::string> notes = std::exchange(picture.footnotes, {});
  out.Write(fmt::format(
      R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style>
<h1>{0}</h1>
<div class="flame">)",
      MarkupText(std::exchange(picture.title, "Flame graph")), kPageStyle));
  WriteFlameElement(picture, out);
  out.Write("</div>\n");
  WriteLabelTable(input, out);
  WriteScriptTable(input, out);
  constexpr size_t kMostFunctions = 200;
  WriteFunctionTable(input,
                     BuildFlatProfile(input.trace, paths, input.functions, FlatOrder::kBySelf,
                                      kMostFunctions, nullptr),
                     "Functions", "functions", out);
  out.Write("<h2>Notes and problems</h2>\n<ul id=\"problems\">\n");
  for (const std::string& note : notes) out.Write(fmt::format("<li>{}\n", MarkupText(note)));
  if (input.trace.problems.empty()) out.Write("<li>The trace has no known problems.\n");
  out.Write("</ul>\n</html>\n");
}

}  // namespace tracelode
