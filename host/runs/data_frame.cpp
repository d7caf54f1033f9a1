// Tables by column, and their CSV files.
#include <fmt/compile.h>

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <sstream>

#include "host/errors.hpp"
#include "host/input/file.hpp"
#include "host/input/text.hpp"
#include "host/runs/table.hpp"

namespace qflip {
namespace {

using Counts = std::vector<Int64>;
using Numbers = std::vector<double>;
using Texts = std::vector<std::string>;

// A spreadsheet evaluates such a cell, quoted or not.
bool could_be_formula(std::string_view text) { return trim(text).find_first_of("=+-@") == 0 && !to_number(text); }

void append_cell(std::string& line, Int64 count) { line += fmt::format_int(count).c_str(); }

void append_cell(std::string& line, double number) {
  if (!std::isnan(number)) fmt::format_to(std::back_inserter(line), FMT_COMPILE("{}"), number);
}

void append_cell(std::string& line, const std::string& text) {
  const std::string safe = could_be_formula(text) ? "'" + text : text;
  const bool plain = safe.find_first_of(",;\"\t\r\n") == std::string::npos;
  line += plain ? safe : (std::ostringstream() << std::quoted(safe, '"', '"')).str();
}

std::string as_text(const auto& cell) {
  std::string text;
  append_cell(text, cell);
  return text;
}

Numbers as_numbers(const Counts& counts) { return {counts.begin(), counts.end()}; }

Texts as_texts(const Column& column) {
  if (const auto* texts = std::get_if<Texts>(&column.cells)) return *texts;
  Texts texts;
  std::visit(
      [&](const auto& cells) {
        for (const auto& cell : cells) texts.push_back(as_text(cell));
      },
      column.cells);
  return texts;
}

// Each of these widens the column's type if it must.
void push_cell(Column& column, double number) {
  if (const auto* counts = std::get_if<Counts>(&column.cells)) column.cells = as_numbers(*counts);
  if (auto* numbers = std::get_if<Numbers>(&column.cells)) return numbers->push_back(number);
  std::get<Texts>(column.cells).push_back(as_text(number));
}

void push_cell(Column& column, Int64 count) {
  if (auto* counts = std::get_if<Counts>(&column.cells)) return counts->push_back(count);
  if (auto* numbers = std::get_if<Numbers>(&column.cells)) return numbers->push_back(static_cast<double>(count));
  std::get<Texts>(column.cells).push_back(as_text(count));
}

void push_cell(Column& column, std::monostate /*empty*/) { push_cell(column, double{NAN}); }

// Text counts as a number only if that number is written the same way, so a count past 2⁶³ keeps its digits.
void push_cell(Column& column, const std::string& text) {
  Int64 count = 0;
  std::from_chars(text.data(), text.data() + text.size(), count);
  if (as_text(count) == text) return push_cell(column, count);
  const double number = to_number(text).value_or(NAN);
  if (as_text(number) == text || text == "nan") return push_cell(column, number);
  if (!std::holds_alternative<Texts>(column.cells)) column.cells = as_texts(column);
  std::get<Texts>(column.cells).push_back(text);
}

// Removes a row from the start of the text.
Texts take_csv_row(std::string_view& text) {
  Texts cells(1);
  for (bool quoted = false; !text.empty();) {
    const char c = text.front();
    text.remove_prefix(1);
    if (c == '"' && quoted && text.starts_with('"')) {
      cells.back() += c;
      text.remove_prefix(1);
    } else if (c == '"') {
      quoted = !quoted;
    } else if (c == '\n' && !quoted) {
      break;
    } else if (c == ',' && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  for (std::string& cell : cells) {
    if (cell.starts_with('\'') && could_be_formula(cell.substr(1))) cell.erase(0, 1);
  }
  return cells;
}

const Column& column_named(const DataFrame& table, const std::string& name) {
  if (!table.has(name)) throw InputError("the table has no column {}", quote(name));
  return *std::ranges::find(table.columns, name, &Column::name);
}

}  // namespace

Int64 DataFrame::rows() const {
  return columns.empty() ? 0 : std::visit([](const auto& cells) { return std::ssize(cells); }, columns[0].cells);
}

bool DataFrame::has(const std::string& column) const { return std::ranges::count(columns, column, &Column::name) > 0; }

Numbers DataFrame::numbers(const std::string& column) const {
  const auto& cells = column_named(*this, column).cells;
  if (std::holds_alternative<Texts>(cells)) throw InputError("the column {} holds text", quote(column));
  return std::holds_alternative<Counts>(cells) ? as_numbers(std::get<Counts>(cells)) : std::get<Numbers>(cells);
}

Texts DataFrame::texts(const std::string& column) const { return as_texts(column_named(*this, column)); }

DataFrame collect(const Table& table) {
  DataFrame frame;
  for (Int64 index = 0; index < table.rows; ++index) {
    const Row row = table.row(index);
    for (std::size_t k = 0; k < row.size(); ++k) {
      if (index == 0) frame.columns.push_back({row[k].first});
      std::visit([&](const auto& cell) { push_cell(frame.columns.at(k), cell); }, row[k].second.value());
    }
  }
  return frame;
}

void write_csv(std::ostream& out, const DataFrame& table, bool header) {
  std::string line;
  for (Int64 index = header ? -1 : 0, rows = table.rows(); index < rows && !table.columns.empty(); ++index) {
    line.clear();
    for (const Column& column : table.columns) {
      if (index < 0) line += column.name;
      if (index >= 0) std::visit([&](const auto& cells) { append_cell(line, cells[index]); }, column.cells);
      line.push_back(',');
    }
    line.back() = '\n';
    out << line;
  }
}

DataFrame read_data_frame(const std::filesystem::path& path) {
  const std::string content = read_text(path);
  std::string_view text = content;
  DataFrame frame;
  if (text.empty()) return frame;
  for (std::string& name : take_csv_row(text)) frame.columns.push_back({std::move(name)});
  while (!text.empty()) {
    const Texts cells = take_csv_row(text);
    if (cells.size() == 1 && cells[0].empty() && frame.columns.size() > 1) continue;
    if (cells.size() != frame.columns.size()) {
      throw InputError("{}: row {} has {} cells, but the header has {}", path.string(), frame.rows() + 1, cells.size(),
                       frame.columns.size());
    }
    for (std::size_t k = 0; k < cells.size(); ++k) push_cell(frame.columns[k], cells[k]);
  }
  return frame;
}

}  // namespace qflip
