#include "host/runs/table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace qflip {

std::string Cell::brief() const {
  if (const auto* count = std::get_if<Int64>(&value_)) return std::to_string(*count);
  if (const auto* number = std::get_if<double>(&value_)) return fmt::format("{:.6g}", *number);
  if (const auto* text = std::get_if<std::string>(&value_)) return *text;
  return "-";
}

std::vector<Row> rows_of(const Table& table) {
  std::vector<Row> rows;
  for (Int64 index = 0; index < table.rows; ++index) rows.push_back(table.row(index));
  return rows;
}

std::string format_summary(const Table& table, const std::vector<std::string>& columns, Int64 shown_at_each_end) {
  const Int64 hidden = table.rows > 2 * shown_at_each_end + 1 ? table.rows - 2 * shown_at_each_end : 0;
  std::vector<std::vector<std::string>> lines(1);
  for (Int64 index = 0; index < table.rows; ++index) {
    if (index == shown_at_each_end) index += hidden;
    lines.emplace_back();
    for (const auto& [name, cell] : table.row(index)) {
      if (!columns.empty() && std::ranges::find(columns, name) == columns.end()) continue;
      if (index == 0) lines.front().emplace_back(name);
      lines.back().push_back(cell.brief());
    }
  }
  std::vector<std::size_t> widths(lines.front().size());
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::string text;
  for (Int64 index = 0; index < std::ssize(lines); ++index) {
    if (hidden > 0 && index == shown_at_each_end + 1) text += fmt::format("... {} more rows ...\n", hidden);
    for (std::size_t i = 0; i < widths.size(); ++i) {
      text += fmt::format("{:>{}}", lines[index][i], widths[i] + (i == 0 ? 0 : 2));
    }
    text += '\n';
  }
  return text;
}

}  // namespace qflip
