#include "host/model/features/features.hpp"

#include <algorithm>
#include <numeric>

#include "host/errors.hpp"
#include "host/model/features/families.hpp"

namespace qflip {
namespace {

void refuse_id_columns(const Matrix& matrix, const char* wanted) {
  for (const std::string& name : matrix.header) {
    if (name != "state" && name != "action") continue;
    throw InputError("{}: its column {} could be an id or {}; remove it, or rename it to keep it", matrix.source, name,
                     wanted);
  }
}

FeatureTable read_features(const Mdp& mdp, const std::string& path, Domain domain) {
  const int wanted = domain == Domain::states ? mdp.states : mdp.pairs();
  const Int64 actions = mdp.actions();
  Expected expected{
      .rows = {mdp.states}, .gaps = Gaps::allowed, .takes_sparse = true, .takes_view = true, .meaning = "feature"};
  if (domain == Domain::pairs) expected.rows.insert(expected.rows.end(), {wanted, mdp.states * actions});
  const Matrix matrix = read_expected_matrix(path, expected);
  refuse_id_columns(matrix, "a feature");
  // A Q-table, which has no start, may have as many pairs as states if it has gaps. Its rows are then states.
  const bool as_wanted =
      matrix.rows == wanted && !(mdp.starts.empty() && domain == Domain::pairs && wanted == mdp.states);
  const bool by_state = domain == Domain::states || !as_wanted;
  std::vector<bool> terminal;
  for (int state = 0; by_state && matrix.rows == mdp.states && state < mdp.states; ++state)
    terminal.push_back(mdp.is_terminal(state));
  std::vector<Int64> rows(matrix.rows);
  std::iota(rows.begin(), rows.end(), 0);
  if (as_wanted) return table_of_rows(matrix, rows, terminal);
  if (domain == Domain::states) {
    throw InputError("{}: expected {} rows, one for each state of {}, but found {}", path, wanted, mdp.name,
                     matrix.rows);
  }
  if (matrix.rows == mdp.states) {
    require_room_for_features(path, 0, 0, static_cast<double>(matrix.columns * actions));
    return table_of_rows(matrix, rows, terminal, mdp.actions());
  }
  // A full grid of states and actions is fine too, though some of its pairs do not exist.
  if (matrix.rows != mdp.states * actions) {
    throw InputError(
        "{}: expected {} rows, one for each state and action of {}, or {}, one for each state, but found {}", path,
        wanted, mdp.name, mdp.states, matrix.rows);
  }
  rows.clear();
  for (int pair = 0; pair < mdp.pairs(); ++pair) rows.push_back(mdp.state_of(pair) * actions + mdp.action_of(pair));
  return table_of_rows(matrix, rows);
}

// A track's Gaussians take the acceleration as coordinates. The other families get a copy for each action.
bool spans_pairs(const Mdp& mdp, const FeatureSpec& spec, Domain domain) {
  return domain == Domain::pairs && mdp.track && spec.family == Family::rbf;
}

Space space_of(const Mdp& mdp, const FeatureSpec& spec, Domain domain) {
  return {mdp, spans_pairs(mdp, spec, domain), spec.coordinates};
}

int count_copies(const Mdp& mdp, const FeatureSpec& spec, Domain domain) {
  return domain == Domain::pairs && !spans_pairs(mdp, spec, domain) ? mdp.actions() : 0;
}

}  // namespace

std::shared_ptr<const Matrix> read_coordinates(const Mdp& mdp, const std::string& path) {
  auto matrix = std::make_shared<const Matrix>(
      read_expected_matrix(path, {.rows = {mdp.states}, .gaps = Gaps::allowed, .meaning = "coordinate"}));
  refuse_id_columns(*matrix, "a coordinate");
  return matrix;
}

std::string describe_coordinates(const Mdp& mdp, const FeatureSpec& spec) {
  if (!spec.uses_coordinates() || mdp.track || spec.coordinates) return "";
  return "The features are functions of the state's number. If states have coordinates, give `coordinates` FILE.\n";
}

FeatureTable table_of_rows(const Matrix& matrix, const std::vector<Int64>& rows, std::vector<bool> ignored,
                           int copies) {
  ignored.resize(matrix.rows);
  const auto columns = static_cast<double>(matrix.columns);
  const Int64 cells = matrix.rows * matrix.columns;
  Int64 entries = 0;
  for (Int64 row = 0; row < matrix.rows; ++row) {
    if (!ignored[row]) matrix.for_each_stored(row, [&](Int64, double value) { entries += value != 0 ? 1 : 0; });
  }
  const bool dense = cells - entries < cells / 8 * 7;
  require_room_for_features(matrix.source, static_cast<double>(rows.size()),
                            dense ? columns : static_cast<double>(entries) / static_cast<double>(matrix.rows), columns);
  const auto fill = [&](int row, auto emit) {
    if (!ignored[rows[row]]) matrix.for_each_finite(rows[row], emit);
  };
  // `learn` appends up to a row for each independent feature, to measure errors with.
  const Int64 spare_rows = std::max(copies, 1) * std::min<Int64>(std::ssize(rows), matrix.columns);
  FeatureTable table = build_table(dense, static_cast<int>(rows.size()), static_cast<int>(matrix.columns), fill,
                                   std::min<Int64>(spare_rows, std::ssize(rows)));
  table.copies = copies;
  return table;
}

FeatureTable select_columns(const FeatureTable& features, const std::vector<int>& columns) {
  std::vector<int> place(features.columns, -1);
  for (int k = 0; k < std::ssize(columns); ++k) place[columns[k]] = k;
  return build_table(features.kind == FeatureKind::dense, features.rows, static_cast<int>(columns.size()),
                     [&](int row, auto emit) {
                       for_each_feature(features, row, [&](int column, double value) {
                         if (place[column] >= 0) emit(place[column], value);
                       });
                     });
}

double count_features(const Mdp& mdp, const FeatureSpec& spec, Domain domain) {
  if (spec.family == Family::tabular) return domain == Domain::states ? mdp.states : mdp.pairs();
  if (spec.family == Family::file) return 0;
  if (spec.family == Family::random) return count_random_columns(spec);
  return std::max(count_copies(mdp, spec, domain), 1) * count_columns(space_of(mdp, spec, domain), spec);
}

FeatureTable make_features(const Mdp& mdp, const FeatureSpec& spec, Domain domain, Uint64 seed, Int64 draw) {
  spec.check_coordinates();
  const int rows = domain == Domain::states ? mdp.states : mdp.pairs();
  if (spec.family == Family::tabular) return {.rows = rows, .columns = rows};
  if (spec.family == Family::file) return read_features(mdp, spec.text, domain);

  const RandomStream stream(seed, Purpose::features, draw);
  if (spec.family == Family::random) return random_features(rows, spec, stream);
  const Space space = space_of(mdp, spec, domain);
  const int copies = count_copies(mdp, spec, domain);
  require_room_for_features(spec.text, 0, 0, std::max(copies, 1) * count_columns(space, spec));
  FeatureTable table = evaluate_family(space, spec, stream);
  table.copies = copies;
  require_room_for_features(spec.text, 0, 0, static_cast<double>(table.blocks()) * table.stride());
  return table;
}

double linear_value(const FeatureTable& features, Site site, std::span<const double> weights) {
  const double* block = &weights[Int64{site.block} * features.stride()];
  double sum = 0;
  for_each_feature(features, site.row, [&](int j, double x) { sum += block[j] * x; });
  return sum;
}

}  // namespace qflip
