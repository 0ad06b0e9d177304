#pragma once

#include <string>
#include <vector>

#include "cli/terminal.h"

namespace wavetank {

// Aligned columns for standard output. Cells are made printable.
class Table {
 public:
  enum class Kind : u8 {
    kText,
    kNumber,  // Aligned to the right.
    kName,    // Loses its end when the table is wider than the terminal.
    kPath,    // Loses its start.
  };

  struct Column {
    std::string heading;
    Kind kind = Kind::kText;
  };

  struct Cell {
    Cell(std::string_view contents, Style look = Style::kPlain);
    Cell(const std::string& contents) : Cell(std::string_view(contents)) {}
    Cell(const char* contents) : Cell(std::string_view(contents)) {}
    template <std::integral Number>
    Cell(Number number, Style look = Style::kPlain) : Cell(std::to_string(number), look) {}

    std::string text;
    Style style;
  };

  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  // One cell for each column.
  void add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }
  bool empty() const { return rows_.empty(); }
  void print() const;

 private:
  std::vector<size_t> widths() const;
  void print_row(const std::vector<Cell>& row, const std::vector<size_t>& widths) const;

  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace wavetank
