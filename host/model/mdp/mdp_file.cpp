#include "host/model/mdp/mdp_file.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "host/errors.hpp"
#include "host/input/csv_rows.hpp"
#include "host/input/index_columns.hpp"
#include "host/input/table_notes.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

// The rows of a text, which is too large to hold a second time as a Matrix.
class TextRows : public CsvRows {
 public:
  TextRows(std::string_view text, const std::string& source)
      : CsvRows(text, source, Gaps::allowed), room_(std::ssize(text) / std::ssize("0,0,0,1,0")) {}

  [[nodiscard]] double cell(Int64 column) const { return values()[column]; }
  [[nodiscard]] const std::string& source() const { return records().source(); }
  [[nodiscard]] std::string where() const { return fmt::format("{}:{}", source(), records().line()); }
  [[nodiscard]] Int64 most_rows() const { return 1 + records().count_lines_left(); }
  [[nodiscard]] Int64 room() const { return room_; }  // for how many rows its bytes would do

  [[nodiscard]] std::string shown(Int64 column) const {
    const Fields& fields = records().fields();
    return column < std::ssize(fields) && !fields[column].empty() ? quote(fields[column]) : "an empty cell";
  }

 private:
  Int64 room_;
};

// The same view of an array.
class MatrixRows {
 public:
  explicit MatrixRows(const Matrix& matrix) : matrix_(matrix) {}

  bool next() { return ++row_ < matrix_.rows; }
  [[nodiscard]] const std::vector<std::string>& header() const { return matrix_.header; }
  [[nodiscard]] static Int64 index_columns() { return 0; }
  [[nodiscard]] double cell(Int64 column) const { return matrix_(row_, column); }
  [[nodiscard]] const std::string& source() const { return matrix_.source; }
  [[nodiscard]] std::string where() const { return matrix_.where(row_); }
  [[nodiscard]] Int64 most_rows() const { return matrix_.rows; }
  [[nodiscard]] Int64 room() const { return matrix_.rows; }
  [[nodiscard]] std::string shown(Int64 column) const { return fmt::to_string(cell(column)); }

 private:
  const Matrix& matrix_;
  Int64 row_ = -1;
};

std::map<std::string, Int64> find_columns(const auto& rows) {
  const std::map<std::string, std::string> synonyms = {{"idstatefrom", "state"}, {"idaction", "action"},
                                                       {"idstateto", "next"},    {"next_state", "next"},
                                                       {"next.", "next"},  // R's read.csv renames its keywords
                                                       {"done", "terminated"}};
  const std::array required = {"state", "action", "next", "probability"};
  std::map<std::string, Int64> columns;
  std::vector<std::string> names;
  for (Int64 i = rows.index_columns(); i < std::ssize(rows.header()); ++i) {
    if (names.empty() && may_name_an_index(rows.header()[i])) continue;
    const std::string& name = names.emplace_back(lowercase(rows.header()[i]));
    columns[synonyms.contains(name) ? synonyms.at(name) : name] = i;
  }
  // An unknown column is refused, because it may be a misspelt `terminated`.
  const std::size_t known = required.size() + 1 + columns.count("terminated") + columns.count("idoutcome");
  if (!std::ranges::all_of(required, [&](const char* name) { return columns.contains(name); }) ||
      columns.contains("cost") == columns.contains("reward") || names.size() != known) {
    throw InputError(
        "{}: expected a header of state, action, next, probability, then reward or cost, and optionally terminated; "
        "found {}",
        rows.source(),
        rows.header().empty() ? "none, and only a header can say whether the payoffs are rewards or costs"
                              : quote(fmt::format("{}", fmt::join(rows.header(), ","))));
  }
  return columns;
}

// A table's transitions, one at a time.
template <class Source>
class TransitionRows {
 public:
  explicit TransitionRows(const auto&... table) : rows_(table...) {
    const std::map<std::string, Int64> places = find_columns(rows_);
    maximises_ = places.contains("reward");
    const auto add = [&](const char* name, Range range) {
      if (places.contains(name)) columns_.push_back({name, range, places.at(name)});
    };
    add("state", Range::counts(0, most_state_id));
    add("action", Range::counts(0, most_action_id));
    add("next", Range::counts(0, most_state_id));
    add("probability", {0, 1 + probability_tolerance});
    add(maximises_ ? "reward" : "cost", {-1e100, 1e100});
    add("terminated", Range::counts(0, 1));
    if (places.contains("idoutcome")) outcome_ = places.at("idoutcome");
  }

  bool next(MdpTransition& row) {
    if (!rows_.next()) return false;
    std::array<double, 6> cells{};
    for (std::size_t k = 0; k < columns_.size(); ++k) {
      const auto& [name, range, place] = columns_[k];
      cells[k] = rows_.cell(place);
      if (range.contains(cells[k]) || (k == payoff && cells[k] == (maximises_ ? -INFINITY : INFINITY))) continue;
      if (std::isfinite(cells[k])) range.require(fmt::format("{}: {}", where(), name), cells[k]);
      throw InputError(
          "{}: {}: expected a finite number{}, but found {}", where(), name,
          k == payoff ? fmt::format(", or {}inf for an action that is not available", maximises_ ? "-" : "") : "",
          rows_.shown(place));
    }
    if (outcome_ && rows_.cell(*outcome_) != 0)
      throw InputError("{}: idoutcome is not 0, so the file holds several models; keep the rows of one", where());
    const auto id = [&](int k) { return static_cast<int>(cells[k]); };
    row = {id(0), id(1), id(2), cells[3], cells[4], cells[5] == 1};
    return true;
  }

  void note(Int64 count) const {
    Expected used;
    for (const Column& column : columns_) used.named.push_back(lowercase(rows_.header()[column.place]));
    Matrix shape{.source = rows_.source(), .rows = count, .index_columns = rows_.index_columns()};
    for (Int64 i = shape.index_columns; i < std::ssize(rows_.header()); ++i)
      shape.header.push_back(lowercase(rows_.header()[i]));
    note_table(shape, used);
  }

  [[nodiscard]] bool maximises() const { return maximises_; }
  [[nodiscard]] const Source& table() const { return rows_; }
  [[nodiscard]] std::string where() const { return rows_.where(); }

 private:
  struct Column {
    const char* name;
    Range range;
    Int64 place;
  };

  static constexpr std::size_t payoff = 4;

  Source rows_;
  std::optional<Int64> outcome_;  // the column in which CRAAM numbers a robust MDP's models
  std::vector<Column> columns_;   // in the order of MdpTransition
  bool maximises_;
};

// Takes sorted transitions, and removes the pairs that risk an infinitely bad payoff. A state that this leaves with no
// action is as bad to enter, so the pairs that risk it go too. Returns those states.
std::vector<int> remove_unavailable(std::vector<MdpTransition>& transitions) {
  const auto is_infinite = [](const MdpTransition& row) { return std::isinf(row.payoff); };
  if (std::ranges::none_of(transitions, is_infinite)) return {};
  std::vector<std::span<MdpTransition>> pairs;
  std::vector<int> pairs_left(transitions.back().state + 1);
  std::vector<std::pair<int, int>> arrivals;  // a state, and a pair that can enter it
  std::vector<int> waiting;
  const auto is_possible = [](const MdpTransition& row) { return row.probability > 0; };
  for (auto first = transitions.begin(); first != transitions.end(); first += std::ssize(pairs.back())) {
    const int pair = static_cast<int>(pairs.size());
    const std::span rows = pairs.emplace_back(rows_of_first_pair({first, transitions.end()}));
    ++pairs_left[first->state];
    for (const MdpTransition& row : rows) {
      // A table that masks an action often leaves its probabilities at 0.
      if (is_infinite(row) && (is_possible(row) || std::ranges::none_of(rows, is_possible))) {
        waiting.push_back(pair);
        break;
      }
      if (is_possible(row) && !row.terminated) arrivals.emplace_back(row.next, pair);
    }
  }
  std::ranges::sort(arrivals);
  constexpr int removed = -1;
  std::vector<int> blocked;
  for (std::size_t k = 0; k < waiting.size(); ++k) {
    const int state = pairs[waiting[k]].front().state;
    if (state == removed) continue;
    for (MdpTransition& row : pairs[waiting[k]]) row.state = removed;
    if (--pairs_left[state] > 0) continue;
    blocked.push_back(state);
    for (const auto& [next, pair] : std::ranges::equal_range(arrivals, state, {}, &std::pair<int, int>::first))
      waiting.push_back(pair);
  }
  std::erase_if(transitions, [](const MdpTransition& row) { return row.state == removed; });
  return blocked;
}

// Takes sorted transitions. A message finds its line by reading the table again, so that no row need keep one.
template <class Source>
void require_sums_of_one(const std::vector<MdpTransition>& transitions, const auto&... table) {
  for (auto row = transitions.begin(); row != transitions.end();) {
    const std::pair pair = pair_of(*row);
    double total = 0;
    for (; row != transitions.end() && pair_of(*row) == pair; ++row) total += row->probability;
    if (std::abs(total - 1) <= probability_tolerance) continue;
    TransitionRows<Source> again(table...);
    for (MdpTransition seen{}; again.next(seen) && pair_of(seen) != pair;) continue;
    throw InputError("{}: the probabilities of state {}, action {} sum to {:.8g}, not to 1", again.where(), pair.first,
                     pair.second, total);
  }
}

// `table` is what a Source is made from.
template <class Source>
Mdp read_transitions(const auto&... table) {
  TransitionRows<Source> rows(table...);
  const std::string& source = rows.table().source();
  const Int64 most_rows = rows.table().most_rows();
  if (most_rows > most_transitions)
    throw InputError("{}: expected at most {} transitions, but found {}", source, most_transitions, most_rows);
  // Every id up to the largest is a state, so a short file may not name a huge one.
  const Int64 largest_id = std::max<Int64>(10 * most_rows, 1'000'000);
  std::vector<MdpTransition> transitions;
  transitions.reserve(std::min(most_rows, rows.table().room()) + 1);
  while (rows.next(transitions.emplace_back())) {
    if (const int id = std::max(transitions.back().state, transitions.back().next); id > largest_id) {
      throw InputError("{}: a file of {} rows may name states up to {}, but found {}; number them from 0 without gaps",
                       rows.where(), most_rows, largest_id, id);
    }
  }
  transitions.pop_back();
  rows.note(std::ssize(transitions));
  sort_by_pair(transitions);
  int states = 0;
  int actions = 0;
  for (const MdpTransition& row : transitions) {
    states = std::max({states, row.state + 1, row.next + 1});
    actions = std::max(actions, row.action + 1);
  }
  std::vector<int> blocked = remove_unavailable(transitions);
  if (transitions.empty()) throw InputError("{}: every action risks an infinite payoff, so none is available", source);
  require_sums_of_one<Source>(transitions, table...);
  Mdp mdp = assemble_mdp(std::move(transitions), rows.maximises(), states);
  mdp.table_columns = actions;
  mdp.blocked = std::move(blocked);
  mdp.name = source;
  return mdp;
}

}  // namespace

Mdp parse_mdp(std::string_view text, const std::string& source) { return read_transitions<TextRows>(text, source); }

Mdp mdp_of_transitions(const Matrix& table) { return read_transitions<MatrixRows>(table); }

}  // namespace qflip
