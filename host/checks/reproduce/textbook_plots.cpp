#include <fmt/format.h>

#include <array>

#include "host/checks/reproduce/plots.hpp"

namespace qflip {
namespace {

constexpr const char* textbook_bands = "Bands are 95% intervals.";

Series mean_curve(std::string label, std::vector<Filter> where, const char* x, const std::string& measure, int colour,
                  Dash dash = Dash::solid) {
  return {.label = std::move(label),
          .where = std::move(where),
          .x = x,
          .y = measure + "_mean",
          .error = interval(measure + "_se"),
          .colour = colour,
          .dash = dash};
}

Plot walk5_plot() {
  Panel panel{.x = {"Episodes", Scale::linear, 0, 100}, .y = {"RMSE, unweighted", Scale::linear, 0, 0.25}};
  const auto add = [&](const char* algo, const char* name, double alpha, Dash dash) {
    panel.series.push_back(mean_curve(fmt::format("{}, α = {}", name, alpha), {{"algo", algo}, {"alpha", alpha}}, "at",
                                      "rmse", static_cast<int>(panel.series.size()), dash));
  };
  for (const double alpha : {0.05, 0.1, 0.15}) add("td", "TD", alpha, Dash::solid);
  for (const double alpha : {0.01, 0.02, 0.03, 0.04}) add("mc", "MC", alpha, Dash::dashed);
  return {"fig6_2", "TD(0) and Monte Carlo on the five-state walk", {textbook_bands}, {panel}};
}

Plot cliff_plot() {
  const auto returns = [](const char* label, const char* algo, int colour) {
    return mean_curve(label, {{"algo", algo}}, "at", "return", colour);
  };
  return {"cliff",
          "Cliff walking, at ε = 0.1 and α = 0.5",
          {"Each point is the mean of ten episodes.", textbook_bands},
          {{.x = {"Episodes", Scale::linear, 0, 500},
            .y = {"Reward per episode", Scale::linear, -100, 0},
            .series = {returns("Expected SARSA", "expected-sarsa", 2), returns("SARSA", "sarsa", 0),
                       returns("Q-learning", "q", 1)}}}};
}

// A curve for each value of n or λ. Steps at which any learner diverged are left out.
Plot step_size_plot(const char* name, const char* title, bool by_lambda) {
  const std::vector<double> values = by_lambda ? std::vector<double>{0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1}
                                               : std::vector<double>{1, 2, 4, 8, 16, 32, 64, 128, 256, 512};
  Panel panel{.x = {"Step size α", Scale::linear, 0, 1},
              .y = {"RMSE, unweighted, mean of 10 episodes", Scale::linear, 0.2, 0.6}};
  for (const double value : values) {
    panel.series.push_back(mean_curve(fmt::format("{} = {}", by_lambda ? "λ" : "n", value),
                                      {{by_lambda ? "lambda" : "n_step", value}, {"diverged", 0.0}}, "alpha",
                                      "rmse_run", static_cast<int>(panel.series.size())));
  }
  // Just short of diverging, a band would fill the picture.
  for (Series& series : panel.series) series.error.reset();
  return {name, title, {}, {panel}};
}

Plot walk_values_plot(const char* name, const char* title, bool with_visits) {
  const Axis states{"State", Scale::linear, 0, 1000};
  Plot plot{name,
            title,
            {"Learned values are means over the learners."},
            {{.x = states,
              .y = {"Value", Scale::linear, -1, 1},
              .series = {
                  {.label = "true value", .x = "state", .y = "true_value", .colour = 1},
                  {.label = "learned", .x = "state", .y = "learned_mean", .colour = 0},
                  {.label = "fixed point", .x = "state", .y = "fixed_point", .colour = black, .dash = Dash::dotted}}}}};
  if (with_visits) {
    plot.panels.push_back({.x = states,
                           .y = {"Visits, μ", Scale::linear, 0},
                           .series = {{.x = "state", .y = "mu", .colour = grey}},
                           .height = 130});
  }
  return plot;
}

Plot feature_sets_plot(const char* name, const char* title, std::vector<Series> series) {
  return {name,
          title,
          {textbook_bands},
          {{.x = {"Episodes", Scale::linear, 0, 5000},
            .y = {"RMSE under μ", Scale::linear, 0, 0.4},
            .series = std::move(series)}}};
}

// Settings go by feature set, and then by the smaller and the larger step.
Series feature_set_curve(std::string label, int set, bool larger_step, int colour, Dash dash = Dash::solid) {
  return mean_curve(std::move(label), {{"setting", 2.0 * set + (larger_step ? 1 : 0)}}, "at", "rmse", colour, dash);
}

Plot bases_plot() {
  constexpr std::array orders = {5, 10, 20};
  std::vector<Series> series;
  for (int set = 0; set < 6; ++set) {
    const bool monomials = set < 3;
    series.push_back(
        feature_set_curve(fmt::format("{}, order {}", monomials ? "polynomials" : "Fourier", orders[set % 3]), set,
                          monomials, set, monomials ? Dash::dashed : Dash::solid));
  }
  return feature_sets_plot("fig9_5", "Gradient Monte Carlo on the 1000-state walk, with two bases", series);
}

// The first six weights are alike, and share a colour.
Panel baird_weights(const char* title, const char* column) {
  Panel panel{.title = title, .x = {"Steps", Scale::linear, 0}, .y = {"Weight"}, .width = 400};
  for (int weight = 0; weight < 8; ++weight) {
    const std::string label = weight < 6 ? (weight == 0 ? "w0 to w5" : "") : fmt::format("w{}", weight);
    panel.series.push_back({.label = label,
                            .where = {{"setting", 0.0}, {"feature", 1.0 * weight}},
                            .x = "at",
                            .y = column,
                            .colour = std::max(0, weight - 5)});
  }
  return panel;
}

Plot sampled_and_expected(const char* name, const char* title) {
  return {name,
          title,
          {},
          {baird_weights("Mean of the learners", "weight_mean"), baird_weights("Expected update", "weight_expected")},
          2};
}

Plot gradient_errors_plot() {
  Plot plot{"fig11_5_errors", "Gradient TD on Baird's counterexample, at α = 0.005", {textbook_bands}, {}, 2};
  for (const auto& [measure, label] : {std::pair("rmse", "RMSE"), {"rmspbe", "RMSPBE"}}) {
    const auto curve = [&, stem = measure](const char* name, const char* algo, double eta, int colour) {
      return mean_curve(fmt::format("{}, η = {}", name, eta), {{"algo", algo}, {"eta", eta}}, "at", stem, colour);
    };
    plot.panels.push_back(
        {.x = {"Steps", Scale::linear, 0},
         .y = {label, Scale::linear, 0},
         .series = {curve("TDC", "tdc", 10, 0), curve("GTD2", "gtd2", 10, 1), curve("TDRC", "tdrc", 1, 2)},
         .width = 400});
  }
  return plot;
}

}  // namespace

std::vector<Plot> textbook_plots() {
  return {
      walk5_plot(),
      cliff_plot(),
      step_size_plot("fig7_2", "n-step TD on the 19-state walk", false),
      walk_values_plot("fig9_1", "Gradient Monte Carlo with ten groups of the 1000-state walk", true),
      walk_values_plot("fig9_2a", "TD(0) with ten groups of the 1000-state walk", false),
      step_size_plot("fig9_2b", "n-step TD with twenty groups of the 1000-state walk", false),
      bases_plot(),
      feature_sets_plot("fig9_10", "Gradient Monte Carlo on the 1000-state walk, with tiles of 200 states",
                        {feature_set_curve("one tiling", 0, true, 0), feature_set_curve("50 tilings", 1, false, 1)}),
      sampled_and_expected("fig11_2", "Off-policy TD(0) on Baird's counterexample, at α = 0.01"),
      sampled_and_expected("fig11_5", "TDC on Baird's counterexample, at α = 0.005 and η = 10"),
      gradient_errors_plot(),
      {"fig11_6",
       "Emphatic TD on Baird's counterexample, at α = 0.03",
       {},
       {baird_weights("Expected update", "weight_expected")}},
      {"fig11_6_errors",
       "Emphatic TD on Baird's counterexample, at α = 0.03",
       {},
       {{.title = "Expected update",
         .x = {"Steps", Scale::linear, 0},
         .y = {"RMSE", Scale::linear, 0},
         .series = {{.x = "at", .y = "rmse_expected"}},
         .width = 400}}},
      step_size_plot("fig12_3", "The offline λ-return on the 19-state walk", true),
      step_size_plot("fig12_6", "TD(λ) on the 19-state walk", true),
      step_size_plot("fig12_8", "True online TD(λ) on the 19-state walk", true)};
}

}  // namespace qflip
