#include "host/input/table_notes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "host/errors.hpp"
#include "host/input/index_columns.hpp"
#include "host/input/inputs.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

std::string count_of(Int64 count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string list_names(std::vector<std::string> names) {
  constexpr Int64 most = 20;
  if (std::ssize(names) > most) names.insert(names.erase(names.begin() + most - 1, names.end() - 1), "...");
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

void note_table(const Matrix& matrix, const Expected& expected) {
  if (Inputs::current() == nullptr) return;
  const bool by_name = !expected.named.empty() && names_state_and_action(matrix.header);
  std::vector<std::string> used;
  std::vector<std::string> dropped;
  if (matrix.index_columns > 0) dropped.push_back(count_of(matrix.index_columns, "index column"));
  for (const std::string& name : matrix.header)
    (by_name && std::ranges::count(expected.named, name) == 0 ? dropped : used).push_back(quote(name));
  const bool is_plain = by_name || matrix.rows == 1 || matrix.columns == 1;
  std::string text =
      fmt::format("Read {}: {} of {}", matrix.source, count_of(matrix.rows, "row"),
                  count_of(by_name ? std::ssize(used) : matrix.columns, is_plain ? "column" : expected.meaning));
  if (!used.empty()) text += fmt::format(" ({})", list_names(used));
  if (!matrix.lines.empty()) {
    text += fmt::format(", from line {}", matrix.lines.front());
    const Int64 skipped = matrix.lines.back() - matrix.lines.front() + 1 - matrix.rows;
    if (skipped > 0) dropped.push_back(count_of(skipped, "blank or comment line"));
  }
  if (!dropped.empty()) text += "; dropped " + list_names(dropped);
  const Matrix labels{.rows = std::ssize(matrix.labels), .columns = 1, .values = matrix.labels};
  const bool has_labels = labels.rows > 0 && !counts_rows(labels);
  text += has_labels ? ". Rows count in the order of the file, whatever their labels." : ".";
  Inputs::current()->notes[{matrix.source, expected.meaning}] = {text,
                                                                 has_labels ? matrix.labels : std::vector<double>{}};
}

std::vector<std::string> take_table_notes() {
  const auto notes = std::exchange(Inputs::current()->notes, {});
  std::vector<std::string> texts;
  for (const auto& [table, note] : notes) {
    for (const auto& [other_table, other] : notes) {
      if (note.labels.size() != other.labels.size() || note.labels == other.labels) continue;
      throw InputError("{} and {} label their rows differently; put them in one order, or save them without an index",
                       table.first, other_table.first);
    }
    texts.push_back(note.text);
  }
  return texts;
}

}  // namespace qflip
