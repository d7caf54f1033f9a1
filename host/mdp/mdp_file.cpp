#include "host/mdp/mdp_file.hpp"

#include <algorithm>
#include <map>

#include "host/errors.hpp"
#include "host/input/csv_rows.hpp"
#include "host/input/index_columns.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

std::map<std::string, Int64> find_columns(const CsvRows& rows) {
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
  const std::size_t known = required.size() + 1 + columns.count("terminated");
  if (!std::ranges::all_of(required, [&](const char* name) { return columns.contains(name); }) ||
      columns.contains("cost") == columns.contains("reward") || names.size() != known) {
    throw InputError(
        "{}: expected a header of state, action, next, probability, then reward or cost, and optionally terminated; "
        "found {}",
        rows.records().source(),
        rows.header().empty() ? "none, and only a header can say whether the payoffs are rewards or costs"
                              : quote(fmt::format("{}", fmt::join(rows.header(), ","))));
  }
  return columns;
}

// A file's transitions, one at a time.
class TransitionRows {
 public:
  TransitionRows(std::string_view text, const std::string& source) : rows_(text, source, Gaps::refused) {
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
  }

  bool next(MdpTransition& row) {
    if (!rows_.next()) return false;
    std::array<double, 6> cells{};
    for (std::size_t k = 0; k < columns_.size(); ++k) {
      const auto& [name, range, place] = columns_[k];
      cells[k] = rows_.values()[place];
      if (!range.contains(cells[k])) range.require(fmt::format("{}: {}", where(), name), cells[k]);
    }
    const auto id = [&](int k) { return static_cast<int>(cells[k]); };
    row = {id(0), id(1), id(2), cells[3], cells[4], cells[5] == 1};
    return true;
  }

  [[nodiscard]] bool maximises() const { return maximises_; }
  [[nodiscard]] const Records& records() const { return rows_.records(); }
  [[nodiscard]] std::string where() const { return fmt::format("{}:{}", records().source(), records().line()); }

 private:
  struct Column {
    const char* name;
    Range range;
    Int64 place;
  };

  CsvRows rows_;
  std::vector<Column> columns_;  // in the order of MdpTransition
  bool maximises_;
};

// Takes sorted transitions. A message finds its line by reading the text again, so that no row need keep one.
void require_sums_of_one(const std::vector<MdpTransition>& transitions, std::string_view text,
                         const std::string& source) {
  for (auto row = transitions.begin(); row != transitions.end();) {
    const std::pair pair = pair_of(*row);
    double total = 0;
    for (; row != transitions.end() && pair_of(*row) == pair; ++row) total += row->probability;
    if (std::abs(total - 1) <= probability_tolerance) continue;
    TransitionRows again(text, source);
    for (MdpTransition seen{}; again.next(seen) && pair_of(seen) != pair;) continue;
    throw InputError("{}: the probabilities of state {}, action {} sum to {:.8g}, not to 1", again.where(), pair.first,
                     pair.second, total);
  }
}

}  // namespace

Mdp parse_mdp(std::string_view text, const std::string& source) {
  TransitionRows rows(text, source);
  const Int64 most_rows = 1 + rows.records().count_lines_left();
  if (most_rows > most_transitions)
    throw InputError("{}: expected at most {} transitions, but found {}", source, most_transitions, most_rows);
  // Every id up to the largest is a state, so a short file may not name a huge one.
  const Int64 largest_id = std::max<Int64>(10 * most_rows, 1'000'000);
  std::vector<MdpTransition> transitions;
  transitions.reserve(std::min(most_rows, std::ssize(text) / std::ssize("0,0,0,1,0")) + 1);
  while (rows.next(transitions.emplace_back())) {
    if (const int id = std::max(transitions.back().state, transitions.back().next); id > largest_id) {
      throw InputError("{}: a file of {} rows may name states up to {}, but found {}; number them from 0 without gaps",
                       rows.where(), most_rows, largest_id, id);
    }
  }
  transitions.pop_back();
  sort_by_pair(transitions);
  require_sums_of_one(transitions, text, source);
  Mdp mdp = assemble_mdp(std::move(transitions), rows.maximises());
  mdp.name = source;
  return mdp;
}

}  // namespace qflip
