#include "host/experiments/project/q_file.hpp"

#include <algorithm>

#include "host/errors.hpp"
#include "host/input/index_columns.hpp"
#include "host/input/records.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

// A state without actions has no row in solve's q.csv, so only the table beside it shows those that come last.
Int64 count_solved_states(const std::filesystem::path& q) {
  const std::filesystem::path states = q.parent_path() / "states.csv";
  if (q.filename() != "q.csv" || !is_regular_file(states) || !exists(q.parent_path() / "run.json")) return 0;
  const std::string text = read_file(states);
  Records records(text, states);
  return records.next() ? records.count_lines_left() : 0;
}

Matrix spread_pairs(const Matrix& list, const Expected& expected) {
  const auto column = [&](const char* name) {
    const auto found = std::ranges::find(list.header, name);
    if (found == list.header.end())
      throw InputError("{}: a list of pairs needs the columns state, action and q, but has no {}", list.source, name);
    return found - list.header.begin();
  };
  const std::array ids = {column("state"), column("action")};
  const Int64 values = column("q");
  const auto pair_in = [&](Int64 row) {
    return std::pair(static_cast<Int64>(list(row, ids[0])), static_cast<Int64>(list(row, ids[1])));
  };
  Matrix table{.source = list.source, .rows = count_solved_states(list.source)};
  for (Int64 row = 0; row < list.rows; ++row) {
    for (const Int64 id : ids) {
      constexpr Range range{0, most_q_values, true};
      if (!range.contains(list(row, id))) range.require(list.where(row) + ": " + list.header[id], list(row, id));
    }
    // Features with a row for each pair are taken to be in this order.
    if (row > 0 && pair_in(row) <= pair_in(row - 1))
      throw InputError("{}: expected each pair once, sorted by state and then by action", list.where(row));
    table.rows = std::max(table.rows, pair_in(row).first + 1);
    table.columns = std::max(table.columns, pair_in(row).second + 1);
  }
  expected.require_room(table.source, table.rows, table.columns);
  table.values.assign(table.rows * table.columns, NAN);
  for (Int64 row = 0; row < list.rows; ++row) table.stored(pair_in(row).first)[pair_in(row).second] = list(row, values);
  return table;
}

// Any other column would be fitted, and chosen, as if it were an action.
void require_only_actions(const Matrix& table) {
  const auto refuse = [&](const std::string& column) {
    throw InputError("{}: {} does not seem to be an action; keep one column of values for each action, and no others",
                     table.source, column);
  };
  const auto first_word = [](const std::string& name) {
    return name.substr(0, name.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  };
  const auto is_marked = [&](const std::string& name) {
    return first_word(name) == "q" || first_word(name) == "action";
  };
  const bool marks_actions = std::ranges::any_of(table.header, is_marked);
  for (const std::string& name : table.header) {
    const std::string word = first_word(name);
    if (word == "state" || word == "obs" || word == "observation" || name == "action" ||
        is_marked(name) != marks_actions)
      refuse("the column " + quote(name));
  }
  if (table.header.empty() && !table.lines.empty() && table.rows > 2 && counts_rows(table))
    refuse("the first column, which counts the rows,");
}

}  // namespace

QFile read_q_file(const std::filesystem::path& path, Expected expected) {
  expected.gaps = Gaps::allowed;
  expected.most_values = most_q_values;
  expected.takes_view = true;
  expected.meaning = "action";
  expected.named = {"state", "action", "q"};
  Matrix matrix = read_expected_matrix(path, expected);
  if (names_state_and_action(matrix.header)) return {spread_pairs(matrix, expected)};
  if (matrix.columns > 1) require_only_actions(matrix);
  const bool is_vector = matrix.rows == 1 || matrix.columns == 1;
  return {std::move(matrix), is_vector};
}

std::function<bool(Int64, Int64)> fits_features(const std::filesystem::path& features) {
  if (std::error_code absent; !is_array(features) && !is_regular_file(features, absent))
    return nullptr;  // a pipe reads once
  return [features](Int64 states, Int64 actions) {
    const Expected expected{.rows = {states, states * actions},
                            .gaps = Gaps::allowed,
                            .takes_sparse = true,
                            .takes_view = true,
                            .meaning = "feature"};
    return expected.allows(read_expected_matrix(features, expected).rows, 0);
  };
}

}  // namespace qflip
