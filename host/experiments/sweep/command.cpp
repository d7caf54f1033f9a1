#include "host/experiments/commands.hpp"
#include "host/experiments/project/q_file.hpp"
#include "host/experiments/sweep/outputs.hpp"
#include "host/input/file.hpp"

namespace qflip {
namespace {

// A state that has no action is left out. The best action is followed only where the others have equally many.
void take_table(const Matrix& table, SweepSettings& settings) {
  FlipModel& model = settings.model;
  const double unavailable = model.maximises ? -INFINITY : INFINITY;
  std::set<int> counts;
  for (Int64 state = 0; state < table.rows; ++state) {
    int count = 0;
    for (Int64 action = 0; action < table.columns; ++action) {
      if (std::isnan(table(state, action)) || table(state, action) == unavailable) continue;
      settings.given_q.push_back(table.finite(state, action));
      ++count;
    }
    if (count > 0) counts.insert(count);
  }
  const int actions = counts.size() == 1 && *counts.begin() > 1 ? *counts.begin() : 0;
  if (model.actions != 0 && model.actions != actions) {
    throw InputError("`actions`: got {}, but the states of {} have {}; leave it out", model.actions, table.source,
                     fmt::join(counts, " or "));
  }
  model.actions = actions;
}

// Returns true if the file is a table of states and actions.
bool read_q_values(const Options& options, SweepSettings& settings) {
  Expected expected{.any_order = !options.given("actions")};
  if (!settings.sizes.empty())
    expected.fits = [n = settings.sizes[0]](Int64 rows, Int64 columns) { return rows * columns == n; };
  const auto [table, is_vector] = read_q_file(options.text("q"), expected);
  const bool has_actions = options.given("actions") || (!is_vector && table.columns > 1);
  if (has_actions && !options.given("sense")) {
    throw InputError("`sense` is required: cost if a state's best action in {} has the smallest value, or else reward",
                     table.source);
  }
  if (!is_vector) take_table(table, settings);
  for (Int64 row = 0; is_vector && row < table.rows; ++row)
    table.for_each_finite(row, [&](Int64, double value) { settings.given_q.push_back(value); });
  return !is_vector;
}

bool read_q(const Options& options, SweepSettings& settings) {
  const std::string& source = options.text("q");
  if (const auto* named = std::ranges::find(q_source_names, lowercase(source)); named != q_source_names.end()) {
    settings.model.q_source = static_cast<QSource>(named - q_source_names.begin());
    return false;
  }
  if (!input_exists(source)) {
    throw InputError("`q`: expected {} or a file, but there is no file {}", fmt::join(q_source_names, ", "),
                     quote(source));
  }
  settings.model.q_source = QSource::given;
  const bool is_table = read_q_values(options, settings);
  sweep_limits::n.require("`q`: the number of values in " + source, static_cast<double>(settings.given_q.size()));
  if (settings.sizes.empty()) settings.sizes = {static_cast<int>(settings.given_q.size())};
  return is_table;
}

SweepSettings read_sweep_settings(const Options& options, Run& run) {
  SweepSettings settings{.model = {.seed = options.seed(),
                                   .method = options.choice<Method>("method"),
                                   .basis = options.choice<Basis>("basis"),
                                   .density = options.number("density"),
                                   .intercept = options.flag("intercept"),
                                   .ratio_bins = options.optional_number<int>("by-ratio").value_or(0),
                                   .actions = options.optional_number<int>("actions").value_or(0),
                                   .maximises = options.given("sense") && options.choice<bool>("sense")},
                         .sizes = options.list<int>("n"),
                         .ratios = options.list("ratio"),
                         .dimensions = options.list<int>("d"),
                         .trials = options.number<Int64>("trials"),
                         .target_se = options.optional_number("target-se")};
  options.allow_only_if(settings.model.basis == Basis::sparse, "density", "with `basis` sparse");
  const bool is_table = read_q(options, settings);
  options.allow_only_if(is_table || options.given("actions"), "sense", "with `actions`, or a table as `q`");
  if (is_table && settings.model.actions == 0)
    run.add_summary(
        "best_kept needs 2 or more actions, and as many in every state, so it is left empty; qflip project has no such "
        "need.\n");
  return settings;
}

void describe_sweep(const Sweep& sweep, const SweepSettings& settings, Run& run) {
  const auto cells = sweep.cells();
  const auto row = [&](const std::array<Int64, 3>& cell) {
    return Row{{"n", cell[0]},
               {"d", cell[1]},
               {"trials", settings.trials},
               {"mb_a_worker", std::ceil(static_cast<double>(cell[2]) / 1e5) / 10}};
  };
  run.add_summary(format_summary(tabulate(cells, row), {}, std::ssize(cells)) +
                  fmt::format("Cells: {}. ", cells.size()));
  run.add_forecast(sweep.forecast(), settings.target_se.has_value());
}

void execute_sweep(const Options& options, Run& run) {
  const SweepSettings settings = read_sweep_settings(options, run);
  const bool has_bins = settings.model.ratio_bins > 0;
  run.expect(sweep_size(settings));
  const Sweep sweep(settings, run.executor());
  if (options.flag("dry-run")) return describe_sweep(sweep, settings, run);
  std::set<std::string> files = {"results.csv"};
  if (has_bins) files.insert("by_ratio.csv");
  if (!run.begin(files)) return;

  const SweepResult result = sweep.run();
  std::vector<std::pair<std::string, Table>> tables = {{"results.csv", cell_table(result)}};
  if (has_bins) tables.emplace_back("by_ratio.csv", bin_table(result));
  if (!run.add_results(tables)) return;
  std::vector<std::string> shown = {
      "n", "d", "flip_mean", "flip_se", "flip_limit", "rel_sq_error_mean", "best_kept_mean"};
  if (settings.model.discrete()) shown.insert(shown.end(), {"tied_mean", "rank_deficient"});
  if (settings.target_se) shown.emplace_back("trials");
  run.add_summary(format_summary(cell_table(result), shown));
  const Int64 capped = std::ranges::count_if(result.cells, &SweepCell::short_of_target);
  if (capped > 0) {
    run.add_summary(fmt::format("{} of {} cells reached `trials` before `target-se`; `resume` with more goes on.\n",
                                capped, result.cells.size()));
  }
}

}  // namespace

Command sweep_command() {
  namespace limits = sweep_limits;
  const std::vector<Field> fields = {
      list_field("n", limits::n, "Entries of q, as a,b,c or first:last:step"),
      list_field("ratio", limits::ratio, "Values of d/N; d is rounded to the nearest whole number"),
      list_field("d", limits::d, "Numbers of bases, instead of `ratio`"),
      number_field("trials", "T", limits::trials, "Trials for each N and d", "1000"),
      number_field("target-se", "X", limits::target_se,
                   "Stop each cell once flip_se is below X; `trials` is then the cap"),
      choice_field("method", as_strings(method_names), "Solve each problem, or draw from its exact distribution",
                   "lstsq"),
      choice_field("basis", as_strings(basis_names), "The distribution of the bases' entries", "gaussian"),
      number_field("density", "P", limits::density, "The share of non-zeros in a sparse basis", "0.1"),
      flag_field("intercept", "Make the first basis the constant"),
      {"q", FieldType::input, "NAME|FILE",
       "uniform, normal, exponential, or a file: N values, a table, or solve's q.csv", "uniform"},
      number_field("by-ratio", "BINS", limits::bins,
                   "Also count flips by the ratio of the two values, into by_ratio.csv"),
      number_field("actions", "K", limits::actions,
                   "Take each K entries as one state, and count the best actions kept"),
      choice_field("sense", {"cost", "reward"}, "What the values are; required with a file's actions")};
  return {{"sweep", "Count the pairs of values whose order flips under a random projection",
           "qflip sweep --n 300:600:60 --ratio 0.05:0.95:0.05 --trials 1000", concatenate({fields, long_run_fields()})},
          execute_sweep};
}

}  // namespace qflip
