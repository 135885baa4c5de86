#include "report/diff_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/json/json_writer.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "report/json_parts.h"
#include "report/page.h"
#include "report/text_table.h"

namespace tracelode {
namespace {

size_t CountFindings(const Comparison& comparison) {
  return std::count_if(comparison.rows.begin(), comparison.rows.end(),
                       [](const ComparedRow& row) { return row.is_finding; });
}

std::span<const ComparedRow> ListedRows(const Comparison& comparison, const DiffListing& listing) {
  const size_t count = listing.has_noise ? comparison.rows.size() : CountFindings(comparison);
  return std::span(comparison.rows).first(std::min(count, listing.limit));
}

void PrintRows(const Comparison& comparison, std::span<const ComparedRow> rows, Page& page) {
  const std::string_view basis = NameOf(comparison.basis);
  const bool has_totals = comparison.basis == Basis::kFunction;
  const bool is_by_self = comparison.order == FlatOrder::kBySelf;
  std::vector<TextColumn> columns = {
      {has_totals ? (is_by_self ? "Self change" : "Total change") : "Change"},
      {"%"},
      {"Before"},
      {"After"}};
  if (has_totals) columns.push_back({is_by_self ? "Total change" : "Self change", {}, true});
  columns.push_back({Capitalised(basis), TextColumn::Type::kText});

  TextTable table(std::move(columns));
  for (const ComparedRow& row : rows) {
    const Change& change = comparison.RankedChangeOf(row);
    std::vector<std::string> cells = {comparison.FormatChange(change), FormatShareOf(change),
                                      comparison.FormatWeight(change.before.value),
                                      comparison.FormatWeight(change.after.value)};
    if (has_totals) cells.push_back(comparison.FormatChange(is_by_self ? row.total : row.self));
    const bool is_noise = !row.is_finding && change.amount() != 0;
    cells.push_back(is_noise ? row.label + " (noise)" : row.label);
    table.AddRow(std::move(cells), row.is_finding ? Style::kPlain : Style::kFaint);
  }
  table.Print(page);
}

void WriteChange(std::string_view key, const Change& change, JsonWriter& json) {
  json.Key(key).BeginObject();
  json.Field("before", change.before.value);
  json.Field("after", change.after.value);
  json.Field("change", change.amount());
  const std::optional<double> share = change.Share();
  json.Field("percent", share ? std::optional(100 * *share) : std::nullopt);
  json.Field("margin", change.margin);
  json.Field("p_value", change.p_value);
  json.EndObject();
}

}  // namespace

void WriteDiffText(const Comparison& comparison, const DiffListing& listing, Output& out) {
  Page page = Page::For(out);
  for (const Side side : {kBefore, kAfter}) {
    const ComparedSide& runs = comparison.sides[side];
    page.Line(fmt::format("{} {} ({})", side == kBefore ? "Before:" : "After: ", runs.name,
                          FormatCountOf(runs.totals.size(), "run")));
  }
  page.Line(fmt::format("{}: {}{}", comparison.metric.name, comparison.Describe(comparison.total),
                        comparison.total.MayBeNoise() ? ", within the noise" : ""),
            Style::kStrong);
  page.Line();

  const std::span<const ComparedRow> rows = ListedRows(comparison, listing);
  const bool knows_noise = comparison.total.margin.has_value();
  if (rows.empty()) {
    page.Line(fmt::format("No {} changed{}.", NameOf(comparison.basis),
                          knows_noise ? " by more than the noise" : ""));
  } else {
    PrintRows(comparison, rows, page);
  }
  page.Line();

  const size_t findings = CountFindings(comparison);
  const size_t wanted = listing.has_noise ? comparison.rows.size() : findings;
  if (rows.size() < wanted) {
    page.Line(fmt::format("{} more; --limit 0 shows all.", wanted - rows.size()), Style::kFaint);
  }
  if (knows_noise && wanted < comparison.rows.size()) {
    page.Paragraph(
        fmt::format("{} within the noise; --all lists them.",
                    FormatCountOf(comparison.rows.size() - findings, "row is", "rows are")),
        Style::kFaint);
  }
  for (const std::string& note : comparison.Notes()) {
    page.Paragraph(note, note.starts_with("Beware") ? Style::kWarning : Style::kFaint);
  }
}

void WriteDiffJson(const Comparison& comparison, const DiffListing& listing, Output& out) {
  JsonWriter json(out);
  json.BeginObject();
  json.Field("metric", comparison.metric.name);
  json.Field("unit", NameOf(comparison.unit));
  json.Field("by", NameOf(comparison.basis));
  for (const Side side : {kBefore, kAfter}) {
    json.Key(side == kBefore ? "before" : "after").BeginObject();
    json.Field("path", comparison.sides[side].name);
    json.List("runs", comparison.sides[side].totals);
    WriteProblems(comparison.sides[side].problems, json);
    json.EndObject();
  }
  WriteChange("total", comparison.total, json);
  json.Field("gate_tripped",
             listing.gate ? std::optional(comparison.Exceeds(*listing.gate)) : std::nullopt);
  json.Objects("rows", ListedRows(comparison, listing), [&](const ComparedRow& row) {
    json.Field("name", row.name);
    json.Field("label", row.label);
    json.Field("label_before", TextOrNull(row.label_before));
    json.Field("kind", NameOf(row.kind));
    json.Field("is_finding", row.is_finding);
    WriteChange("self", row.self, json);
    WriteChange("total", row.total, json);
  });
  json.List("notes", comparison.Notes());
  json.EndObject();
  json.Finish();
}

}  // namespace tracelode
