#include "host/checks/reproduce/plots.hpp"

#include "host/plots/describe.hpp"

namespace qflip {
namespace {

constexpr const char* quoted_label = "quoted by Sabes (1993)";
constexpr const char* bars_caption = "Bars are 95% intervals.";

Series measured_series(Mark mark, std::string label, Quantity x, Quantity y, std::optional<Quantity> error,
                       int colour = 0) {
  return {.mark = mark,
          .label = std::move(label),
          .x = std::move(x),
          .y = std::move(y),
          .error = std::move(error),
          .colour = colour};
}

Series theory_series(std::string label, Quantity x, Quantity y, Dash dash = Dash::solid,
                     std::vector<Filter> where = {}) {
  return {.label = std::move(label),
          .where = std::move(where),
          .x = std::move(x),
          .y = std::move(y),
          .colour = black,
          .dash = dash};
}

Plot fork_plot() {
  const auto bars = [](const char* label, const char* column, double shift, int colour) {
    const Quantity half = 0.5 * Quantity(column);
    return Series{Mark::boxes, label, "", {}, Quantity("state") + shift, half, {}, 0.15, half, {}, colour};
  };
  const Series truth{Mark::segments, "true value", "", {}, Quantity("state") - 0.38, "true_value", {}, 0.76, 0, {},
                     black};
  return {"fig1",
          "Where two rules settle on the fork",
          {},
          {{.x = named_axis("State", {"X", "Y", "Z"}),
            .y = {"Learned value", Scale::linear, -0.02, 1.05},
            .series = {bars("TD (Eq. 6)", "td", -0.16, 0), bars("residual gradient (Eq. 9)", "residual", 0.16, 1),
                       truth}}}};
}

Plot two_state_plot() {
  return {"fig2",
          "Two states: the chance that random bases keep the policy",
          {bars_caption},
          {{.x = {"Gaussian bases"},
            .y = {"Right in both states", Scale::linear, 0},
            .series = {measured_series(Mark::joined, "measured", "d", "right", interval("right_se")),
                       {.mark = Mark::points,
                        .label = quoted_label,
                        .x = "d",
                        .y = "paper",
                        .colour = black,
                        .marker = Marker::ring}}}}};
}

std::vector<Plot> flip_plots() {
  const Axis ratio{"Bases per entry, d/N", Scale::linear, 0, 1};
  const Axis flipped{"Share of pairs flipped", Scale::linear, 0};
  const std::string spread = "Bars are ± 1 standard deviation between trials.";
  const Quantity middle = 0.5 * (Quantity("bin_low") + "bin_high");
  Panel by_ratio{.x = {"Smaller value / larger value", Scale::linear, 0, 1}, .y = flipped};
  for (const auto& [d, label, colour] : {std::tuple(120, "d/N = 0.3", 0), {320, "d/N = 0.8", 1}}) {
    by_ratio.series.push_back(
        theory_series(colour == 0 ? "limit as N → ∞" : "", middle, "flip_limit", Dash::solid, {Filter("d", d)}));
    by_ratio.series.push_back(measured_series(Mark::points, label, middle, "flip_rate", interval("flip_se"), colour));
    by_ratio.series.back().where = {Filter("d", d)};
  }
  by_ratio.series.push_back({.mark = Mark::points,
                             .label = quoted_label,
                             .colour = black,
                             .marker = Marker::ring,
                             .data = data_of({{0.001, 0.30}, {0.001, 0.070}, {0.01, 0.09}})});
  return {{"fig3a",
           "(a) Flips against N, at d/N = 0.3",
           {bars_caption},
           {{.x = {"Entries of q, N", Scale::log},
             .y = {flipped.label},
             .series = {measured_series(Mark::points, "measured", "n", "flip_mean", interval("flip_se")),
                        theory_series("theory at this N", "n", "flip_expected"),
                        theory_series("limit as N → ∞", "n", "flip_limit", Dash::dashed),
                        {.mark = Mark::vertical,
                         .label = "Sabes (1993): level from here",
                         .x = 100,
                         .colour = 1,
                         .dash = Dash::dotted}}}}},
          {"fig3b",
           "(b) Flips against d/N, for N from 300 to 600",
           {spread},
           {{.x = ratio,
             .y = flipped,
             .series = {measured_series(Mark::points, "measured", "ratio", "flip_mean", "flip_sd"),
                        theory_series("limit as N → ∞", "ratio", "flip_limit")}}}},
          {"fig3c",
           "(c) Error against d/N, for N from 300 to 600",
           {spread, "The paper calls this error the relative RMSE."},
           {{.x = ratio,
             .y = {"Relative squared error", Scale::linear, 0, 1},
             .series = {measured_series(Mark::points, "measured", "ratio", "rel_sq_error_mean", "rel_sq_error_sd"),
                        theory_series("theory, 1 − d/N", "ratio", 1 - Quantity("ratio"))}}}},
          {"fig4", "Flips against the ratio of the two values, at N = 400", {bars_caption}, {by_ratio}}};
}

Plot timeline_plot() {
  return {"racetrack_timeline",
          "Tabular Q-learning on racetrack, with Boltzmann exploration",
          {},
          {{.x = {"Trials", Scale::linear, 0},
            .y = {"Steps in a trial", Scale::log},
            .series = {measured_series(Mark::line, "while exploring", "at", "return_mean", {}),
                       measured_series(Mark::line, "greedy policy, where finite", "at", "greedy_value_mean", {}, 2),
                       {.mark = Mark::points,
                        .label = "some may never finish",
                        .where = {{"greedy_never_finish", 1e-9, 1}},
                        .x = "at",
                        .y = "greedy_value_mean",
                        .colour = 2,
                        .marker = Marker::ring},
                       theory_series("optimal", "at", "optimal", Dash::dashed),
                       {.mark = Mark::vertical,
                        .label = "Sabes (1993): within 10%",
                        .x = 15'000,
                        .colour = 1,
                        .dash = Dash::dotted}}}}};
}

Plot widths_plot() {
  Panel panel{.x = {"Width σ, in grid units"}, .y = {"Share", Scale::linear, 0, 1}};
  for (int k = 0; const auto& [label, column, se, paper] :
                  {std::tuple("squared error", "rel_sq_error_mean", "rel_sq_error_se", 0.29),
                   {"pairs flipped", "flip_mean", "flip_se", 0.43},
                   {"action changed", "changed_mean", "changed_se", 0.81},
                   {"regret > 0.3", "regret_over_mean", "regret_over_se", 0.45},
                   {"never finishes", "never_finish", "never_finish_se", 1}}) {
    panel.series.push_back(measured_series(Mark::joined, label, "width", column, interval(se), k));
    panel.series.push_back({.colour = k++, .data = data_of({{0.5, paper}, {0.7, paper}})});
  }
  return {"racetrack_widths",
          "100 Gaussians, fitted to the learned tables on racetrack",
          {bars_caption, "The strokes at the left are the numbers of Sabes (1993), who gives no width."},
          {panel}};
}

std::vector<Plot> td_plots() {
  Panel methods{.x = {"Episodes", Scale::log}, .y = {"RMSE", Scale::log, {}, {}, {}, 0, 5}};
  for (int k = 0; const char* label : {"Monte Carlo", "TD(0)", "TD(0.9)", "LSTD(0)"}) {
    methods.series.push_back(measured_series(Mark::line, label, "at", "rmse_mean", interval("rmse_se"), k));
    methods.series.back().where = {Filter("method", ++k)};
  }
  methods.series.push_back(theory_series("TD(0) fixed point", "at", "rmse_fixed_point", Dash::dashed, {{"method", 2}}));
  methods.series.push_back(theory_series("best fit", "at", "rmse_best", Dash::dotted, {{"method", 2}}));
  return {{"td_methods",
           "Evaluating the ε-greedy optimal policy on racetrack, with 15 monomials",
           {"Bands are 95% intervals."},
           {methods}},
          {"td_bound",
           "Theorem 1, for random features on racetrack at γ = 0.9",
           {},
           {{.x = {"Error of the best fit", Scale::log},
             .y = {"Error of the TD(0) fixed point", Scale::log},
             .series = {measured_series(Mark::points, "d from 5 to 300", "rmse_best", "rmse_fixed_point", {}),
                        theory_series("the bound", "rmse_best", 10 * Quantity("rmse_best")),
                        theory_series("the best fit", "rmse_best", "rmse_best", Dash::dotted)}}}},
          {"td_rate",
           "Theorem 2: averaged TD(0) on independent samples from racetrack",
           {bars_caption},
           {{.x = {"Samples, T", Scale::log},
             .y = {"Distance to the fixed point, Σ-norm", Scale::log},
             .series = {measured_series(Mark::joined, "measured", "at", "distance_mean", interval("distance_se")),
                        theory_series("1/√T", "at", "root_law", Dash::dashed, {{"at", 1001, 1e9}})}}}}};
}

}  // namespace

std::vector<Plot> reproduce_plots(const TableSource& tables) {
  std::vector<Plot> plots = {
      fork_plot(),
      two_state_plot(),
      timeline_plot(),
      widths_plot(),
      surface_plot("fig5a", "(a) The Bellman error on two-state, with the basis [1, 0, 1, 0]", tables),
      surface_plot("fig5b", "(b) The Bellman error on two-state, with the basis [0, 1, 0, 1]", tables)};
  for (const std::vector<Plot>& more : {flip_plots(), td_plots(), textbook_plots()})
    plots.insert(plots.end(), more.begin(), more.end());
  std::erase_if(plots, [&](const Plot& plot) { return tables.table(plot.name) == nullptr; });
  for (Plot& plot : plots) {
    for (Panel& panel : plot.panels) {
      for (Series& series : panel.series) series.table = series.data.columns.empty() ? plot.name : "";
    }
  }
  return plots;
}

}  // namespace qflip
