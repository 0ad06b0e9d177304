#include "cli/table.h"

#include <algorithm>
#include <numeric>

#include "base/printable.h"

namespace wavetank {
namespace {

constexpr std::string_view kGap = "  ", kEllipsis = "...";
constexpr size_t kNarrowest = 12;

size_t length(std::string_view text) { return std::ranges::count_if(text, starts_character); }

// Where character number `index` starts.
size_t position(std::string_view text, size_t index) {
  for (size_t at = 0; at < text.size(); ++at)
    if (starts_character(text[at]) && index-- == 0) return at;
  return text.size();
}

std::string cut(const std::string& text, size_t width, Table::Kind kind) {
  const size_t full = length(text), kept = width - kEllipsis.size();
  if (full <= width) return text;
  if (kind == Table::Kind::kPath) return std::string(kEllipsis) + text.substr(position(text, full - kept));
  return text.substr(0, position(text, kept)).append(kEllipsis);
}

}  // namespace

Table::Cell::Cell(std::string_view contents, Style look) : text(printable(contents)), style(look) {}

std::vector<size_t> Table::widths() const {
  std::vector<size_t> widths;
  for (size_t i = 0; i < columns_.size(); ++i) {
    widths.push_back(length(columns_[i].heading));
    for (const auto& row : rows_) widths[i] = std::max(widths[i], length(row.at(i).text));
  }

  const std::optional<size_t> room = terminal_width();
  if (!room) return widths;
  for (size_t total = std::accumulate(widths.begin(), widths.end(), kGap.size() * (widths.size() - 1)); total > *room;
       --total) {
    size_t* widest = nullptr;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const bool can_be_cut = columns_[i].kind == Kind::kName || columns_[i].kind == Kind::kPath;
      if (can_be_cut && widths[i] > (widest != nullptr ? *widest : kNarrowest)) widest = &widths[i];
    }
    if (widest == nullptr) break;
    --*widest;
  }
  return widths;
}

void Table::print_row(const std::vector<Cell>& row, const std::vector<size_t>& widths) const {
  std::string line;
  for (size_t i = 0; i < row.size(); ++i) {
    const std::string text = cut(row[i].text, widths[i], columns_[i].kind);
    const std::string padding(widths[i] - length(text), ' ');
    line +=
        columns_[i].kind == Kind::kNumber ? padding + styled(text, row[i].style) : styled(text, row[i].style) + padding;
    line += kGap;
  }
  line.erase(line.find_last_not_of(' ') + 1);
  print_output(line + '\n');
}

void Table::print() const {
  const std::vector<size_t> column_widths = widths();
  std::vector<Cell> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) headings.emplace_back(column.heading, Style::kBold);
  print_row(headings, column_widths);
  for (const auto& row : rows_) print_row(row, column_widths);
}

}  // namespace wavetank
