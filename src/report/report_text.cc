#include "report/report_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "analysis/metrics/weight_text.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "report/text_parts.h"
#include "report/text_table.h"

namespace tracelode {
namespace {

using Type = TextColumn::Type;

constexpr std::string_view kNothingSelected = "Nothing to show in this selection.";

void PrintNotes(const std::vector<std::string>& notes, Page& page) {
  for (const std::string& note : notes) page.Paragraph(note, Style::kFaint);
}

// Returns whether there is anything to list.
bool PrintHeading(const Profile& profile, Page& page) {
  if (profile.stacks.empty()) {
    page.Paragraph(kNothingSelected);
  } else {
    page.Paragraph(
        fmt::format("{}: {}", profile.metric.name, DescribeTotal(profile.metric, profile.total)),
        Style::kStrong);
  }
  PrintNotes(profile.notes, page);
  return !profile.stacks.empty();
}

bool CountsBytesWithDetail(const Metric& metric) {
  return metric.unit == Unit::kBytes && !metric.detail_name.empty();
}

// What follows the total: its error and count, or its two parts.
void AddDetailColumns(const Profile& profile, std::vector<TextColumn>& columns) {
  const Metric& metric = profile.metric;
  if (profile.total.variance > 0) columns.push_back({"±"});
  if (CountsBytesWithDetail(metric)) columns.push_back({Capitalised(NameOf(metric.detail_unit))});
  if (metric.remainder_name.empty()) return;
  columns.push_back({Capitalised(metric.remainder_name)});
  columns.push_back({Capitalised(metric.detail_name)});
}

void AddDetailCells(const Profile& profile, Weight weight, std::vector<std::string>& cells) {
  const Metric& metric = profile.metric;
  if (profile.total.variance > 0) cells.push_back(FormatAmount(weight.Error(), metric.unit));
  if (CountsBytesWithDetail(metric)) cells.push_back(FormatCount(weight.detail));
  if (metric.remainder_name.empty()) return;
  cells.push_back(FormatAmount(weight.value - weight.detail, metric.unit));
  cells.push_back(FormatAmount(weight.detail, metric.unit));
}

// "turbofan", or "turbofan 80%" if other tiers have the rest.
std::string DescribeMainTier(const FlatRow& row) {
  const auto* const main = std::max_element(row.self_by_tier.begin(), row.self_by_tier.end());
  const auto tier = static_cast<Tier>(main - row.self_by_tier.begin());
  if (tier == Tier::kUnknown) return "";
  if (*main == row.self.value) return std::string(NameOf(tier));
  return fmt::format("{} {}", NameOf(tier), FormatPercent(*main, row.self.value));
}

// Draws a tree's branches. An only child is not indented, or a stack of 100 frames would leave the
// screen.
class BranchDrawer {
 public:
  std::string LeadFor(const CallTreeNode& node, bool is_only_child) {
    constexpr size_t kLongestIndent = 1000;
    indents_.resize(node.depth + 1);
    std::string& indent = indents_[node.depth];
    if (node.depth == 0) return "";
    // Only the roots stand at the margin.
    indent = node.depth == 1 && is_only_child ? "  " : indents_[node.depth - 1];
    if (is_only_child) return indent;

    std::string lead = indent + (node.is_last_child ? "└ " : "├ ");
    if (indent.size() < kLongestIndent) indent += node.is_last_child ? "  " : "│ ";
    return lead;
  }

 private:
  std::vector<std::string> indents_;  // For the descendants of the latest node at each depth.
};

std::string NodeLabel(const Trace& trace, const Functions& functions, const CallTreeNode& node) {
  if (node.function.valid()) return functions.Describe(node.function).label;
  if (node.process.valid()) return trace.ProcessLabel(node.process);
  return fmt::format("… {} lighter", FormatCount(node.pruned_siblings));
}

void PrintFunctions(const Profile& profile, const FlatProfile& flat, std::string_view noun,
                    Page& page) {
  const Metric& metric = profile.metric;
  const int64_t whole = profile.total.value;
  std::vector<TextColumn> columns = {
      {"Self%"},
      {"Self"},
      {"Total%"},
      {"Total", Type::kNumber, /*is_optional=*/metric.unit != Unit::kBytes}};
  AddDetailColumns(profile, columns);
  columns.insert(
      columns.end(),
      {{"Kind", Type::kWord, true}, {"Tier", Type::kWord, true}, {Capitalised(noun), Type::kText}});
  TextTable table(std::move(columns));
  for (const FlatRow& row : flat.rows) {
    std::vector<std::string> cells = {
        FormatPercent(row.self.value, whole), FormatAmount(row.self.value, metric.unit),
        FormatPercent(row.total.value, whole), FormatAmount(row.total.value, metric.unit)};
    AddDetailCells(profile, row.total, cells);
    cells.insert(cells.end(), {std::string(NameOf(row.function.kind)), DescribeMainTier(row),
                               row.function.label});
    table.AddRow(std::move(cells));
  }
  table.Print(page);
  PrintOmitted(flat.function_count - flat.rows.size(), fmt::format("more {}", noun), page);
}

void PrintBreakdown(const Profile& profile, const Breakdown& rows, Basis basis, size_t limit,
                    Page& page) {
  std::vector<TextColumn> columns = {{"Self%"}, {"Self"}};
  AddDetailColumns(profile, columns);
  columns.push_back({Capitalised(NameOf(basis)), Type::kText});
  TextTable table(std::move(columns));
  size_t omitted = 0;
  for (size_t position = 0; position < rows.size(); ++position) {
    const auto& [name, weight] = rows[position];
    if (position >= limit && name != kUnlabelled) {
      ++omitted;
      continue;
    }
    std::vector<std::string> cells = {FormatPercent(weight.value, profile.total.value),
                                      FormatAmount(weight.value, profile.metric.unit)};
    AddDetailCells(profile, weight, cells);
    cells.push_back(name);
    table.AddRow(std::move(cells), name == kUnlabelled ? Style::kFaint : Style::kPlain);
  }
  table.Print(page);
  PrintOmitted(omitted, fmt::format("more {}", NameOf(basis)), page);
}

// Only of the listed functions that weigh much, since a runtime has many as it warms up.
void PrintDeoptimisations(const Profile& profile, const Functions& functions,
                          const FlatReport& report, Page& page) {
  constexpr size_t kMostRows = 5;
  constexpr int64_t kSmallestShare = 20;
  TextTable table({{"Times"}, {"Deoptimised", Type::kText}, {"Reason", Type::kText}});
  size_t count = 0;
  for (const Deoptimisations& row : report.deoptimisations) {
    const auto weighs_much = [&](const FlatRow& listed) {
      return listed.index == row.function &&
             listed.total.value >= profile.total.value / kSmallestShare;
    };
    if (std::any_of(report.flat.rows.begin(), report.flat.rows.end(), weighs_much) &&
        ++count <= kMostRows)
      table.AddRow({FormatCount(row.count), functions.Describe(row.function).label, row.reason});
  }
  if (count == 0) return;
  page.Line();
  table.Print(page);
}

}  // namespace

void PrintFlatReport(const Profile& profile, const Functions& functions, const FlatReport& report,
                     Page& page) {
  if (!PrintHeading(profile, page)) return;
  std::vector<std::string> shares;
  for (const auto& [kind, weight] : report.flat.self_by_kind) {
    shares.push_back(
        fmt::format("{} {}", FormatPercent(weight, profile.total.value), NameOf(kind)));
  }
  page.Paragraph(fmt::format("Innermost code: {}", fmt::join(shares, ", ")));
  page.Line();
  PrintFunctions(profile, report.flat, "function", page);
  PrintDeoptimisations(profile, functions, report, page);
}

void PrintBrowserReport(const Profile& profile, const Breakdown& labels, const FlatProfile& scripts,
                        const FlatProfile& others, size_t most_labels, Page& page) {
  page.Paragraph(
      fmt::format("{}: {}", profile.metric.name, DescribeTotal(profile.metric, profile.total)),
      Style::kStrong);
  page.Line();
  PrintBreakdown(profile, labels, Basis::kLabel, most_labels, page);
  page.Line();
  if (scripts.rows.empty()) {
    page.Paragraph("No sample has a script's name. Firefox gives those with 'record --gecko'.",
                   Style::kFaint);
  } else {
    page.Paragraph("A script's own time includes the layout and other native code that it calls.",
                   Style::kFaint);
    PrintFunctions(profile, scripts, "script function", page);
  }
  page.Line();
  if (!others.rows.empty()) PrintFunctions(profile, others, "other function", page);
  PrintNotes(profile.notes, page);
  page.Paragraph("--tasks lists the longest tasks, and --by function all functions.",
                 Style::kFaint);
}

void PrintBreakdownReport(const Profile& profile, const Breakdown& rows, Basis basis, size_t limit,
                          Page& page) {
  if (!PrintHeading(profile, page)) return;
  page.Line();
  PrintBreakdown(profile, rows, basis, limit, page);
}

void PrintTreeReport(const Trace& trace, const Profile& profile, const Functions& functions,
                     const CallTree& tree, ReportView view, Page& page) {
  if (!PrintHeading(profile, page)) return;
  const Metric& metric = profile.metric;
  const bool is_top_down = view == ReportView::kTree;
  page.Paragraph(is_top_down ? "Under each function are those that it calls."
                             : "Under each function are its callers.",
                 Style::kFaint);
  page.Line();

  std::vector<TextColumn> columns = {{"Total%"}, {"Total"}};
  if (is_top_down) columns.push_back({"Self", Type::kNumber, true});
  AddDetailColumns(profile, columns);
  columns.push_back({"Function", Type::kText});
  TextTable table(std::move(columns));

  BranchDrawer branches;
  for (size_t i = 0; i < tree.nodes.size(); ++i) {
    const CallTreeNode& node = tree.nodes[i];
    std::vector<std::string> cells = {FormatPercent(node.total.value, profile.total.value),
                                      FormatAmount(node.total.value, metric.unit)};
    if (is_top_down)
      cells.push_back(node.self.value == 0 ? "" : FormatAmount(node.self.value, metric.unit));
    AddDetailCells(profile, node.total, cells);
    cells.push_back(NodeLabel(trace, functions, node));

    const bool is_only_child = node.is_last_child && i > 0 && tree.nodes[i - 1].depth < node.depth;
    const Style style = node.depth == 0 ? Style::kStrong : Style::kPlain;
    table.AddRow(std::move(cells), node.pruned_siblings > 0 ? Style::kFaint : style,
                 branches.LeadFor(node, is_only_child));
  }
  table.Print(page);
  if (tree.is_pruned) {
    page.Paragraph("Light branches are hidden; a lower --min-percent shows them.", Style::kFaint);
  }
}

void PrintWakerReport(const Trace& trace, const Functions& functions, const Wakers& wakers,
                      size_t limit, Page& page) {
  if (wakers.rows.empty()) {
    page.Paragraph(kNothingSelected);
  } else {
    page.Paragraph(fmt::format("wait: {} blocked, by who ended it", FormatDuration(wakers.blocked)),
                   Style::kStrong);
  }
  PrintNotes(wakers.notes, page);
  if (wakers.rows.empty()) return;
  page.Line();

  constexpr size_t kMostStacks = 3;
  TextTable table({{"Share"}, {"Blocked"}, {"Waits"}, {"Thread, and its waker", Type::kText}});
  const size_t shown = std::min(limit, wakers.rows.size());
  for (const WakerRow& row : std::span(wakers.rows).first(shown)) {
    table.AddRow({FormatPercent(row.blocked, wakers.blocked), FormatDuration(row.blocked),
                  FormatCount(row.waits), trace.ThreadInProcess(row.waiter)});
    std::string waker = row.by_interrupt ? "an interrupt or timer" : "[unknown]";
    if (row.waker.valid()) waker = trace.ThreadInProcess(row.waker);
    table.AddRow({"", "", "", waker}, Style::kPlain, "  woken by ");
    for (const auto& [stack, blocked] :
         std::span(row.waker_stacks).first(std::min(kMostStacks, row.waker_stacks.size()))) {
      if (!stack.valid()) continue;
      table.AddRow(
          {"", FormatDuration(blocked), "", "at " + DescribeInnermostCode(functions, stack)},
          Style::kFaint, "    ");
    }
  }
  table.Print(page);
  PrintOmitted(wakers.rows.size() - shown, "more pair", page);
}

}  // namespace tracelode
