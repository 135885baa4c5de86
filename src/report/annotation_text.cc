#include <fmt/core.h>

#include <utility>

#include "analysis/metrics/weight_text.h"
#include "base/text/paths.h"
#include "base/text/terminal_text.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "report/annotation_report.h"
#include "report/text_table.h"

namespace tracelode {
namespace {

std::string WithoutTabs(std::string_view line) {
  constexpr size_t kTabWidth = 4;
  std::string expanded(TakeUntil(line, '\t'));
  while (!line.empty()) {
    expanded.append(kTabWidth - DisplayWidth(expanded) % kTabWidth, ' ');
    expanded += TakeUntil(line, '\t');
  }
  return expanded;
}

// A C++ name without its template arguments and parameters, which can be longer than the page.
std::string WithoutArguments(std::string_view name) {
  std::string shorter;
  int depth = 0;
  for (const char character : name.substr(0, name.find("operator"))) {
    if (character == '<' || character == '(') ++depth;
    if (depth == 0) shorter += character;
    if (character == '>' || character == ')') --depth;
  }
  if (depth != 0 || shorter.empty()) return std::string(name);
  if (const size_t start = name.find("operator"); start != std::string_view::npos)
    shorter += name.substr(start, name.find('(', start + std::size("operator")) - start);
  return shorter;
}

// Rows that begin with their weights. Shares are of the function's total.
class ListingTable {
 public:
  ListingTable(Unit unit, int64_t whole, std::vector<TextColumn> own_columns)
      : unit_(unit), whole_(whole), table_(WithWeightColumns(std::move(own_columns))) {}

  void Add(RowWeight weight, std::vector<std::string> cells, Style style = Style::kPlain) {
    const auto amount = [&](int64_t value) { return value == 0 ? "" : FormatAmount(value, unit_); };
    cells.insert(cells.begin(), {amount(weight.self), amount(weight.total),
                                 weight.total == 0 ? "" : FormatPercent(weight.total, whole_)});
    const bool is_hot = weight.total > 0 && weight.total >= whole_ / 10;
    table_.AddRow(std::move(cells), is_hot ? Style::kStrong : style);
  }

  void Print(Page& page) const { table_.Print(page); }

 private:
  static std::vector<TextColumn> WithWeightColumns(std::vector<TextColumn> columns) {
    columns.insert(columns.begin(), {{"Self"}, {"Total"}, {"Total%"}});
    return columns;
  }

  Unit unit_;
  int64_t whole_;
  TextTable table_;
};

// `place` is what the unplaced weight lacks.
template <typename Listing>
void PrintListingHead(const Profile& profile, const FunctionInfo& function, const Listing& listing,
                      std::string_view place, Page& page) {
  const Unit unit = profile.metric.unit;
  page.Paragraph(function.label, Style::kStrong);
  page.Paragraph(fmt::format("{}: self {} ({}), total {} ({}), of {}", profile.metric.name,
                             FormatAmount(listing.self.value, unit),
                             FormatPercent(listing.self.value, profile.total.value),
                             FormatAmount(listing.total.value, unit),
                             FormatPercent(listing.total.value, profile.total.value),
                             DescribeTotal(profile.metric, profile.total)));
  for (const std::string& note : profile.notes) page.Paragraph(note, Style::kFaint);
  if (listing.unplaced.total > 0) {
    page.Paragraph(fmt::format("At no {}: self {}, total {} ({} of the function)", place,
                               FormatAmount(listing.unplaced.self, unit),
                               FormatAmount(listing.unplaced.total, unit),
                               FormatPercent(listing.unplaced.total, listing.total.value)));
  }
  for (const std::string& note : listing.notes) page.Paragraph(note, Style::kWarning);
}

std::string DescribeOrigin(const SourceExcerpt& excerpt) {
  if (excerpt.proof == SourceProof::kKept)
    return fmt::format("{}, as the trace keeps it", excerpt.file);
  if (excerpt.origin.empty() || excerpt.file.ends_with(excerpt.origin))
    return std::string(excerpt.file);
  return fmt::format("{}, read from {}", excerpt.file, excerpt.origin);
}

void AddInstructions(const CodeBlock& block, ListingTable& table) {
  const AssemblyRow* previous = nullptr;
  for (const AssemblyRow& row : block.rows) {
    const MachineInstruction& instruction = row.instruction;
    const bool follows =
        previous != nullptr &&
        previous->instruction.address + previous->instruction.bytes.size() == instruction.address;
    if (!follows && instruction.address != block.addresses.begin)
      table.Add({}, {"", "…", ""}, Style::kFaint);
    const std::string place =
        row.line == 0 ? "" : fmt::format("{}:{}", BaseName(row.file), row.line);
    if (row.source && (!follows || previous->line != row.line || previous->file != row.file))
      table.Add({}, {place, "", WithoutTabs(Trim(*row.source))}, Style::kFaint);

    std::string text = "    " + instruction.text;
    if (!row.callee.empty()) text += fmt::format(" <{}>", WithoutArguments(row.callee));
    if (!row.inlined.empty()) text += fmt::format("  ; in {}", WithoutArguments(row.inlined));
    table.Add(row.weight, {place, fmt::format("{:x}", instruction.address), std::move(text)},
              row.is_own ? Style::kPlain : Style::kFaint);
    previous = &row;
  }
}

}  // namespace

void PrintListing(const Profile& profile, const FunctionInfo& function,
                  const SourceListing& listing, Page& page) {
  PrintListingHead(profile, function, listing, "known line", page);
  for (const SourceExcerpt& excerpt : listing.files) {
    page.Line();
    page.Paragraph(DescribeOrigin(excerpt), Style::kStrong);
    if (!excerpt.note.empty()) page.Paragraph(excerpt.note, Style::kWarning);
    if (excerpt.rows.empty()) continue;
    ListingTable table(profile.metric.unit, listing.total.value,
                       {{"Line"}, {"", TextColumn::Type::kText}});
    uint32_t next_line = excerpt.rows.front().line;
    for (const SourceRow& row : excerpt.rows) {
      if (row.text && row.line != next_line) table.Add({}, {"…", ""}, Style::kFaint);
      table.Add(row.weight, {std::to_string(row.line), WithoutTabs(row.text.value_or(""))});
      next_line = row.line + 1;
    }
    table.Print(page);
  }
}

void PrintListing(const Profile& profile, const FunctionInfo& function,
                  const AssemblyListing& listing, Page& page) {
  PrintListingHead(profile, function, listing, "shown instruction", page);
  for (const CodeBlock& block : listing.blocks) {
    page.Line();
    page.Paragraph(
        fmt::format("{}{}: {} of {} at {:#x}, {} of the function", WithoutArguments(block.owner),
                    block.tier == Tier::kUnknown ? "" : fmt::format(", {}", NameOf(block.tier)),
                    FormatBytes(block.addresses.size()), NameOf(block.processor),
                    block.addresses.begin, FormatPercent(block.weight.total, listing.total.value)),
        Style::kStrong);
    ListingTable table(profile.metric.unit, listing.total.value,
                       {{"Line", TextColumn::Type::kWord, /*is_optional=*/true},
                        {"Address"},
                        {"Instruction", TextColumn::Type::kText}});
    AddInstructions(block, table);
    table.Print(page);
  }
}

}  // namespace tracelode
