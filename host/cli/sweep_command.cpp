#include "host/cli/command.hpp"
#include "host/experiments/project/q_file.hpp"
#include "host/experiments/sweep/outputs.hpp"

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
  if (std::ranges::find(q_source_names, lowercase(source)) != q_source_names.end()) {
    settings.model.q_source = options.choice<QSource>("q", q_source_names);
    return false;
  }
  if (std::error_code unreadable; !std::filesystem::exists(source, unreadable)) {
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
  constexpr std::array<std::string_view, 2> senses = {"cost", "reward"};
  SweepSettings settings{
      .model = {.seed = options.seed(),
                .method = options.choice<Method>("method", method_names),
                .basis = options.choice<Basis>("basis", basis_names),
                .density = options.number("density", sweep_limits::density),
                .intercept = options.flag("intercept"),
                .ratio_bins = options.optional_number<int>("by-ratio", sweep_limits::bins).value_or(0),
                .actions = options.optional_number<int>("actions", sweep_limits::actions).value_or(0),
                .maximises = options.given("sense") && options.choice<bool>("sense", senses)},
      .sizes = options.list<int>("n", sweep_limits::n),
      .ratios = options.list("ratio", sweep_limits::ratio),
      .dimensions = options.list<int>("d", sweep_limits::d),
      .trials = options.number<Int64>("trials", sweep_limits::trials),
      .target_se = options.optional_number("target-se", sweep_limits::target_se)};
  options.allow_only_if(settings.model.basis == Basis::sparse, "density", "with `basis` sparse");
  const bool is_table = read_q(options, settings);
  options.allow_only_if(is_table || options.given("actions"), "sense", "with `actions`, or a table as `q`");
  if (is_table && settings.model.actions == 0)
    run.print(
        "best_kept needs 2 or more actions, and as many in every state, so it is left empty; qflip project has no such "
        "need.\n");
  return settings;
}

ExitStatus describe_sweep(const Sweep& sweep, const SweepSettings& settings, Run& run) {
  const auto cells = sweep.cells();
  const auto row = [&](const std::array<Int64, 3>& cell) {
    return Row{{"n", cell[0]},
               {"d", cell[1]},
               {"trials", settings.trials},
               {"mb_a_worker", std::ceil(static_cast<double>(cell[2]) / 1e5) / 10}};
  };
  run.print(format_summary(tabulate(cells, row), {}, std::ssize(cells)) + fmt::format("Cells: {}. ", cells.size()));
  run.print_forecast(sweep.forecast(), settings.target_se.has_value());
  return ExitStatus::done;
}

ExitStatus execute_sweep(const Options& options, Run& run) {
  const SweepSettings settings = read_sweep_settings(options, run);
  const bool has_bins = settings.model.ratio_bins > 0;
  const std::vector<Plot> plots = sweep_plots(settings);
  run.expect(sweep_size(settings));
  const Sweep sweep(settings, run.executor());
  if (options.flag("dry-run")) return describe_sweep(sweep, settings, run);
  std::set<std::string> files = {"results.csv"};
  if (has_bins) files.insert("by_ratio.csv");
  run.open_folder(files, names_of(plots));
  if (run.had_finished()) return ExitStatus::done;

  const SweepResult result = sweep.run();
  std::vector<std::pair<std::string, Table>> tables = {{"results.csv", cell_table(result)}};
  if (has_bins) tables.emplace_back("by_ratio.csv", bin_table(result));
  if (!run.write_results(tables)) return ExitStatus::done;
  run.draw(plots);
  std::vector<std::string> shown = {
      "n", "d", "flip_mean", "flip_se", "flip_limit", "rel_sq_error_mean", "best_kept_mean"};
  if (settings.model.discrete()) shown.insert(shown.end(), {"tied_mean", "rank_deficient"});
  if (settings.target_se) shown.emplace_back("trials");
  run.print(format_summary(cell_table(result), shown));
  const Int64 capped = std::ranges::count_if(result.cells, &SweepCell::short_of_target);
  if (capped > 0) {
    run.print(fmt::format("{} of {} cells reached `trials` before `target-se`; `resume` with more goes on.\n", capped,
                          result.cells.size()));
  }
  return ExitStatus::done;
}

}  // namespace

Command sweep_command() {
  return {
      "sweep", "Count the pairs of values whose order flips under a random projection",
      "qflip sweep --n 300:600:60 --ratio 0.05:0.95:0.05 --trials 1000",
      concatenate({{{"n", "LIST", "Entries of q, as a,b,c or first:last:step"},
                    {"ratio", "LIST", "Values of d/N; d is rounded to the nearest whole number"},
                    {"d", "LIST", "Numbers of bases, instead of `ratio`"},
                    {"trials", "T", "Trials for each N and d", "1000"},
                    {"target-se", "X", "Stop each cell once flip_se is below X; `trials` is then the cap"},
                    {"method", "NAME", "lstsq solves each problem; sample draws from its exact distribution", "lstsq"},
                    {"basis", "NAME", "gaussian, rademacher, uniform or sparse", "gaussian"},
                    {"density", "P", "The share of non-zeros in a sparse basis", "0.1"},
                    {"intercept", "", "Make the first basis the constant"},
                    {"q", "NAME|FILE", "uniform, normal, exponential, or a file: N values, a table, or solve's q.csv",
                     "uniform"},
                    {"by-ratio", "BINS", "Also count flips by the ratio of the two values, into by_ratio.csv"},
                    {"actions", "K", "Take each K entries as one state, and count the best actions kept"},
                    {"sense", "NAME", "cost or reward: which actions are best. Required with a file's actions"}},
                   long_run_options()}),
      execute_sweep};
}

}  // namespace qflip
