#include "report/text_table.h"

#include <algorithm>

#include "base/text/terminal_text.h"

namespace tracelode {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kComfortableText = 36;
constexpr size_t kNarrowestText = 8;

// The width of a line if no text column were wider than `text_limit`.
size_t LineWidth(const std::vector<TextColumn>& columns, const std::vector<size_t>& widths,
                 size_t text_limit) {
  size_t total = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (widths[i] == 0) continue;
    const bool is_text = columns[i].type == TextColumn::Type::kText;
    total += (total == 0 ? 0 : kGap) + (is_text ? std::min(widths[i], text_limit) : widths[i]);
  }
  return total;
}

}  // namespace

void TextTable::AddRow(std::vector<std::string> cells, Style style, std::string lead) {
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back({std::move(cells), style, std::move(lead)});
}

void TextTable::Print(Page& page) const {
  const std::vector<size_t> widths = ChooseWidths(page.width());
  Row titles = {.style = Style::kStrong};
  for (const TextColumn& column : columns_) titles.cells.push_back(column.title);
  PrintRow(titles, widths, page);
  for (const Row& row : rows_) PrintRow(row, widths, page);
}

std::vector<size_t> TextTable::ChooseWidths(std::optional<size_t> page_width) const {
  std::vector<size_t> widths(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    for (const Row& row : rows_) {
      const size_t lead = i + 1 == columns_.size() ? DisplayWidth(row.lead) : 0;
      widths[i] = std::max(widths[i], lead + DisplayWidth(row.cells[i]));
    }
    const bool has_nothing_to_say = widths[i] == 0 && columns_[i].is_optional;
    if (!has_nothing_to_say) widths[i] = std::max(widths[i], DisplayWidth(columns_[i].title));
  }
  if (!page_width) return widths;

  for (size_t i = columns_.size(); i-- > 0;) {
    if (columns_[i].is_optional && LineWidth(columns_, widths, kComfortableText) > *page_width) {
      widths[i] = 0;
    }
  }
  size_t text_limit = std::min(*page_width, *std::max_element(widths.begin(), widths.end()));
  while (text_limit > kNarrowestText && LineWidth(columns_, widths, text_limit) > *page_width) {
    --text_limit;
  }
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].type == TextColumn::Type::kText) widths[i] = std::min(widths[i], text_limit);
  }
  return widths;
}

void TextTable::PrintRow(const Row& row, const std::vector<size_t>& widths, Page& page) const {
  std::string line;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (widths[i] == 0) continue;
    std::string cell = row.cells[i];
    const std::string_view lead = i + 1 == columns_.size() ? std::string_view(row.lead) : "";
    if (DisplayWidth(lead) + DisplayWidth(cell) > widths[i]) {
      const std::string shown_lead = Elide(lead, widths[i] / 2);
      cell = Elide(cell, widths[i] - DisplayWidth(shown_lead)).insert(0, shown_lead);
    } else {
      cell.insert(0, lead);
    }
    const bool ends_line =
        i + 1 == columns_.size() && columns_[i].type != TextColumn::Type::kNumber;
    const std::string padding(ends_line ? 0 : widths[i] - DisplayWidth(cell), ' ');
    line += columns_[i].type == TextColumn::Type::kNumber ? padding + cell : cell + padding;
    line.append(kGap, ' ');
  }
  page.Line(line, row.style);
}

}  // namespace tracelode
