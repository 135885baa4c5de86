#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "report/page.h"

namespace tracelode {

struct TextColumn {
  enum class Type {
    kNumber,  // Aligned right, and never shortened.
    kWord,    // Aligned left, and never shortened.
    kText,    // Aligned left, and shortened to fit.
  };

  std::string title;
  Type type = Type::kNumber;
  // Left out, from the right, when the text would get too little room.
  bool is_optional = false;
};

// Rows in aligned columns that fit the page.
class TextTable {
 public:
  explicit TextTable(std::vector<TextColumn> columns) : columns_(std::move(columns)) {}

  // `lead` stands before the last cell and is not shortened with it: a tree's branches.
  void AddRow(std::vector<std::string> cells, Style style = Style::kPlain, std::string lead = {});
  void Print(Page& page) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    Style style;
    std::string lead;
  };

  // 0 for a column that is left out.
  std::vector<size_t> ChooseWidths(std::optional<size_t> page_width) const;
  void PrintRow(const Row& row, const std::vector<size_t>& widths, Page& page) const;

  std::vector<TextColumn> columns_;
  std::vector<Row> rows_;
};

}  // namespace tracelode
