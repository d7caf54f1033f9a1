// No expected value is read off the book's figures. Each is an exact answer, or the mean of an independent program.
#include "host/checks/reproduce/textbook.hpp"

#include <algorithm>

#include "host/experiments/commands.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

// Columns, and what they must hold. Alternatives have | between them.
using Selection = std::vector<std::pair<std::string, std::string>>;

// A value that a run must come near.
struct Expectation {
  std::string name;
  Selection rows;       // of several, their mean counts
  std::string measure;  // the columns are this with _mean and _se or, for an exact answer, this alone
  double value;
  double accuracy;       // of that value
  double deviation = 0;  // between learners, if it is known. A few skewed samples may understate it
  std::string table = "results";
};

// The mean of 20,000 runs, or 2,000 on the cliff, of an independent program, which is good to 1%.
Expectation near_reference(std::string name, Selection rows, std::string measure, double value) {
  return {std::move(name), std::move(rows), std::move(measure), value, 0.01 * std::abs(value)};
}

// The mean of `runs` of bench/textbook_reference.py.
Expectation near_simulation(std::string name, Selection rows, std::string measure, double value, double deviation,
                            double runs) {
  return {std::move(name), std::move(rows), std::move(measure), value, 3 * deviation / std::sqrt(runs), deviation};
}

Expectation exactly(std::string name, Selection rows, std::string column, double value, std::string table = "results") {
  return {std::move(name), std::move(rows), std::move(column), value, 1e-6 * std::max(1.0, std::abs(value)), 0,
          std::move(table)};
}

// Some columns of one of a run's tables, under the name of the plot that shows them.
struct Extract {
  std::string name;
  std::string table;
  std::vector<const char*> columns;
};

struct Recipe {
  std::string name;
  std::string title;
  std::string discussion;
  Given options;
  std::vector<Extract> extracts;
  std::vector<Expectation> expectations;
  double seconds;       // on one core, at the usual trials
  Int64 agents = 1000;  // at the usual trials. With few, each expectation needs its deviation
};

Claim hold_to(const Expectation& expected, const std::string& figure, const Result& result) {
  const DataFrame& table = result.tables.at(expected.table);
  std::vector<bool> chosen(table.rows(), true);
  for (const auto& [column, wanted] : expected.rows) {
    const std::vector<std::string> cells = table.texts(column);
    const std::vector<std::string_view> any = split(wanted, '|');
    for (std::size_t row = 0; row < cells.size(); ++row)
      chosen[row] = chosen[row] && std::ranges::count(any, cells[row]) > 0;
  }
  const auto mean_of = [&](const std::string& column) {
    const std::vector<double> cells = table.numbers(column);
    double sum = 0;
    for (std::size_t row = 0; row < cells.size(); ++row) sum += chosen[row] ? cells[row] : 0;
    return sum / static_cast<double>(std::ranges::count(chosen, true));
  };
  const bool sampled = table.has(expected.measure + "_se");
  const double least_se = expected.deviation / std::sqrt(result.table().numbers("agents")[0]);
  // The mean of several rows' errors is at least the error of their mean.
  return {.name = figure + ' ' + expected.name,
          .measured = mean_of(expected.measure + (sampled ? "_mean" : "")),
          .se = sampled ? std::max(mean_of(expected.measure + "_se"), least_se) : 0,
          .expected = expected.value,
          .expected_accuracy = expected.accuracy,
          .headline = true};
}

std::vector<Row> extract_rows(const DataFrame& table, const std::vector<const char*>& columns) {
  std::vector<Row> rows(table.rows());
  for (const char* name : columns) {
    const auto add = [&](const auto& cells) {
      for (std::size_t row = 0; row < rows.size(); ++row) rows[row].emplace_back(name, cells[row]);
    };
    std::visit(add, std::ranges::find(table.columns, name, &Column::name)->cells);
  }
  return rows;
}

Exhibit follow_recipe(const Recipe& recipe, const ReproduceSettings& settings) {
  Given options = recipe.options;
  options["agents"] = std::to_string(std::max<Int64>(4, recipe.agents * settings.trials / 1000));
  const Result result = settings.learn(options);
  Exhibit exhibit{.title = recipe.title, .discussion = recipe.discussion};
  exhibit.command = spell_command_line(learn_command(), options);
  if (settings.seed != 0) exhibit.command += fmt::format(" --seed {}", settings.seed);
  for (const Expectation& expected : recipe.expectations)
    exhibit.claims.push_back(hold_to(expected, recipe.name, result));
  for (const Extract& extract : recipe.extracts)
    exhibit.tables.emplace_back(extract.name + ".csv", extract_rows(result.tables.at(extract.table), extract.columns));
  return exhibit;
}

Given joined(Given options, Given shared) {
  options.merge(shared);
  return options;
}

// The book's measure for step sizes: the unweighted error, averaged over the first ten episodes.
Given early_error(Given options) {
  return joined(std::move(options), {{"alpha", "0.01,0.025,0.05:1:0.05"},
                                     {"episodes", "10"},
                                     {"points", "10"},
                                     {"error-weighting", "uniform"},
                                     {"criterion", "mean"}});
}

Extract by_step_size(const char* name) {
  return {name, "sensitivity", {"alpha", "lambda", "n_step", "diverged", "rmse_run_mean", "rmse_run_se"}};
}

Extract by_state(const char* name) {
  return {name, "values", {"state", "mu", "true_value", "fixed_point", "learned_mean"}};
}

Extract by_episode(const char* name) {
  return {name, "results", {"setting", "algo", "features", "alpha", "at", "rmse_mean", "rmse_se"}};
}

Extract by_weight(const char* name) {
  return {name, "weight_curves", {"setting", "at", "feature", "weight_mean", "weight_se", "weight_expected"}};
}

constexpr const char* powers_of_two = "1,2,4,8,16,32,64,128,256,512";

std::vector<Recipe> tabular_recipes() {
  const auto last = [](const char* algo, const char* alpha) {
    return Selection{{"algo", algo}, {"alpha", alpha}, {"at", "100"}};
  };
  const auto late = [](const char* algo) {
    return Selection{{"algo", algo}, {"at", "410|420|430|440|450|460|470|480|490|500"}};
  };
  return {{"fig6.2",
           "Figure 6.2 (Example 6.2): TD(0) and Monte Carlo on the five-state walk",
           "From values of 0.5, TD(0) comes nearer the true values than Monte Carlo does at any constant step. A "
           "larger step learns sooner, and settles higher.",
           {{"env", "walk5"},
            {"algo", "td,mc"},
            {"alpha", "0.01,0.02,0.03,0.04,0.05,0.1,0.15"},
            {"init", "0.5"},
            {"error-weighting", "uniform"},
            {"episodes", "100"},
            {"points", "100"}},
           {by_episode("fig6_2")},
           {near_reference("TD, alpha 0.05: error at episode 100", last("td", "0.05"), "rmse", .0353),
            near_reference("TD, alpha 0.1", last("td", "0.1"), "rmse", .0552),
            near_reference("Monte Carlo, alpha 0.02", last("mc", "0.02"), "rmse", .0817)},
           0.3},
          {"cliff",
           "Example 6.6: cliff walking",
           "Q-learning learns the shortest path, along the edge, and its random actions then take it over. SARSA and "
           "Expected SARSA allow for those actions, and keep away.",
           {{"env", "cliff"},
            {"algo", "q,sarsa,expected-sarsa"},
            {"alpha", "0.5"},
            {"epsilon", "0.1"},
            {"episodes", "500"},
            {"points", "50"},
            {"greedy-agents", "0"}},
           {{"cliff", "results", {"algo", "at", "return_mean", "return_se"}}},
           {near_reference("Q-learning: return over episodes 401 to 500", late("q"), "return", -50.1),
            near_reference("SARSA", late("sarsa"), "return", -26.9),
            near_reference("Expected SARSA", late("expected-sarsa"), "return", -20.8)},
           0.6},
          {"fig7.2",
           "Figure 7.2: n-step TD on the 19-state walk",
           "A return of a few steps learns faster than TD(0), at one end, and than Monte Carlo, at the other.",
           early_error({{"env", "walk19"}, {"algo", "n-step"}, {"n-step", powers_of_two}}),
           {by_step_size("fig7_2")},
           {near_reference("n 4, alpha 0.4: mean error of 10 episodes",
                           {{"n_step", "4"}, {"alpha", "0.4"}, {"at", "10"}}, "rmse_run", .2643)},
           3}};
}

std::vector<Recipe> approximation_recipes() {
  const Given asymptotic = {
      {"env", "walk1000"}, {"features", "aggregate:d=10"}, {"episodes", "100000"}, {"points", "1"}};
  const Given gradient_mc = {{"env", "walk1000"}, {"algo", "mc"}, {"episodes", "5000"}, {"points", "50"}};
  const Selection first_state = {{"state", "1"}};
  const Selection first_weight = {{"feature", "0"}};
  const auto final_error = [](const char* features, const char* alpha, double value, double deviation) {
    return near_simulation(std::string(features) + ": error at episode 5000",
                           {{"features", features}, {"alpha", alpha}, {"at", "5000"}}, "rmse", value, deviation, 150);
  };
  return {
      {"fig9.1",
       "Figure 9.1: gradient Monte Carlo with ten groups of the 1000-state walk",
       "Each group's value tends to the mean of its true values, weighted by the visits. Those fall toward the exits, "
       "so the outer steps lean inward.",
       joined({{"algo", "mc"}, {"alpha", "2e-5"}}, asymptotic),
       {by_state("fig9_1")},
       {exactly("the fixed point's first weight", first_state, "fixed_point", -.830053, "values"),
        exactly("the fixed point's error", {}, "rmse_fixed_point", .054377),
        {"the learned first weight, beside the expected update's", first_weight, "weight", -.82349, 0.002, .005,
         "weights"}},
       2,
       4},
      {"fig9.2a",
       "Figure 9.2, left: TD(0) with the same groups",
       "TD(0) settles at its own fixed point, whose error is twice that of Monte Carlo's.",
       joined({{"algo", "td"}, {"alpha", "2e-4"}}, asymptotic),
       {by_state("fig9_2a")},
       {exactly("the fixed point's first weight", first_state, "fixed_point", -.693224, "values"),
        exactly("the fixed point's error", {}, "rmse_fixed_point", .116735),
        {"the learned first weight", first_weight, "weight", -.693224, 0.006, .003, "weights"}},
       2,
       4},
      {"fig9.2b",
       "Figure 9.2, right: n-step TD with twenty groups",
       "A jump crosses about one group, so the curves are much like those of the 19-state walk.",
       early_error(
           {{"env", "walk1000"}, {"features", "aggregate:d=20"}, {"algo", "n-step"}, {"n-step", powers_of_two}}),
       {by_step_size("fig9_2b")},
       {near_simulation("n 4, alpha 0.4: mean error of 10 episodes", {{"n_step", "4"}, {"alpha", "0.4"}, {"at", "10"}},
                        "rmse_run", .28900, .042, 10'000)},
       4,
       300},
      {"fig9.5",
       "Figure 9.5: polynomials and cosines",
       "Monomials on [0, 1] are nearly parallel, so gradient descent is slow to use them. The figure takes a step of "
       "0.0001 for them, and of 0.00005 for the Fourier basis.",
       joined({{"features", "poly:degree=5,10,20\nfourier:order=5,10,20"}, {"alpha", "5e-5,1e-4"}}, gradient_mc),
       {by_episode("fig9_5")},
       {final_error("poly:degree=5", "0.0001", .12786, .0278), final_error("poly:degree=20", "0.0001", .11968, .0366),
        final_error("fourier:order=5", "5e-05", .05771, .0342),
        final_error("fourier:order=20", "5e-05", .05768, .0295)},
       6,
       16},
      {"fig9.10",
       "Figure 9.10: one tiling and fifty",
       "Tiles are 200 states wide in both. Fifty tilings, each displaced by four states, learn as fast as one, and are "
       "not held to its five steps. The figure takes a step of 0.0001 over the number of tilings.",
       joined({{"features", "tile:tilings=1,50,tiles=5"}, {"alpha", "2e-6,1e-4"}}, gradient_mc),
       {by_episode("fig9_10")},
       {final_error("tile:tilings=1,tiles=5", "0.0001", .11285, .0081),
        final_error("tile:tilings=50,tiles=5", "2e-06", .07080, .0149)},
       5,
       16}};
}

std::vector<Recipe> baird_recipes() {
  const Given baird = {{"env", "baird"}, {"steps", "1000"}, {"points", "100"}, {"weight-curves", "true"}};
  const Selection end = {{"at", "1000"}};
  const auto end_of = [](const char* algo, const char* eta) {
    return Selection{{"algo", algo}, {"eta", eta}, {"at", "1000"}};
  };
  const auto errors = [](const char* name) {
    return Extract{
        name,
        "results",
        {"algo", "eta", "at", "diverged", "rmse_mean", "rmse_se", "rmspbe_mean", "rmspbe_se", "rmse_expected"}};
  };
  return {{"fig11.2",
           "Figure 11.2: off-policy TD(0) diverges on Baird's counterexample",
           "The features can hold the true values, which are zero. Yet the expected update has an eigenvalue with a "
           "positive real part, so the weights grow for ever, with or without sampling.",
           joined({{"algo", "td"}, {"alpha", "0.01"}}, baird),
           {by_weight("fig11_2")},
           {exactly("the first error", end, "rmse_start", 5.318432),
            exactly("the growth rate", end, "growth_rate", .23925046),
            near_reference("the error after 1000 steps", end, "rmse", 577),
            exactly("the expected update's error", end, "rmse_expected", 581.3551)},
           0.1},
          {"fig11.5",
           "Figure 11.5: gradient TD on Baird's counterexample",
           "TDC soon has a projected Bellman error near zero, while the values' error stays near 2 and falls very "
           "slowly. GTD2 and TDRC, which are not in the book's figure, are stable too.",
           joined({{"algo", "tdc,gtd2,tdrc"}, {"alpha", "0.005"}, {"eta", "10,1"}}, baird),
           {by_weight("fig11_5"), errors("fig11_5_errors")},
           {near_reference("TDC: the error after 1000 steps", end_of("tdc", "10"), "rmse", 2.12),
            near_reference("TDC: RMSPBE", end_of("tdc", "10"), "rmspbe", .108),
            near_reference("GTD2: the error", end_of("gtd2", "10"), "rmse", 1.966),
            near_reference("GTD2: RMSPBE", end_of("gtd2", "10"), "rmspbe", .322),
            near_reference("TDRC: the error", end_of("tdrc", "1"), "rmse", 5.73),
            near_reference("TDRC: RMSPBE", end_of("tdrc", "1"), "rmspbe", .174),
            exactly("TDC: the expected update's error", end_of("tdc", "10"), "rmse_expected", 1.9354645)},
           0.3},
          {"fig11.6",
           "Figure 11.6: emphatic TD on Baird's counterexample",
           "Emphasis makes the expected update stable, and it reaches the true values. As in the book, that is what is "
           "drawn, here with the emphasis at its long-run mean from the first step. The emphasis has no finite "
           "variance, so sampled learners do not follow it.",
           joined({{"algo", "etd"}, {"alpha", "0.03"}, {"steps", "100"}}, baird),
           {by_weight("fig11_6"), errors("fig11_6_errors")},
           {exactly("the growth rate", {}, "growth_rate", 0),
            exactly("the expected update's error after 100 steps", {{"at", "100"}}, "rmse_expected", .00061168)},
           0.1}};
}

std::vector<Recipe> trace_recipes() {
  const auto recipe = [](const char* number, const char* algo, const char* subject, const char* discussion,
                         const char* alpha, double error) {
    return Recipe{fmt::format("fig12.{}", number),
                  fmt::format("Figure 12.{}: {} on the 19-state walk", number, subject),
                  discussion,
                  early_error({{"env", "walk19"}, {"algo", algo}, {"lambda", "0,0.4,0.8,0.9,0.95,0.975,0.99,1"}}),
                  {by_step_size(fmt::format("fig12_{}", number).c_str())},
                  {near_reference(fmt::format("lambda 0.8, alpha {}: mean error of 10 episodes", alpha),
                                  {{"lambda", "0.8"}, {"alpha", alpha}, {"at", "10"}}, "rmse_run", error)},
                  3};
  };
  return {
      recipe("3", "lambda-return", "the offline λ-return", "As with n, a λ between the ends does best.", "0.4", .2632),
      recipe("6", "td", "TD(λ)",
             "Up to its best step, TD(λ) matches the λ-return. Beyond, accumulating traces make it unstable.", "0.3",
             .2627),
      recipe("8", "true-online", "true online TD(λ)",
             "It equals the online λ-return, and is a little better than the offline one.", "0.4", .2548)};
}

}  // namespace

std::vector<Figure> textbook_figures() {
  std::vector<Figure> figures;
  for (const auto& recipes : {tabular_recipes(), approximation_recipes(), baird_recipes(), trace_recipes()}) {
    for (const Recipe& recipe : recipes) {
      const auto make = [recipe](const ReproduceSettings& settings, const Executor&) {
        return follow_recipe(recipe, settings);
      };
      figures.push_back({recipe.name, {}, without_plan(make, recipe.seconds)});
      for (const Extract& extract : recipe.extracts) figures.back().panels.push_back(extract.name);
    }
  }
  return figures;
}

}  // namespace qflip
