#include "host/checks/reproduce/small_examples.hpp"

#include <fmt/format.h>

#include <numeric>
#include <random>

#include "host/experiments/landscape/outputs.hpp"
#include "host/experiments/learn/learning.hpp"
#include "host/experiments/project/projector.hpp"
#include "host/experiments/project/svd_fit.hpp"
#include "host/model/features/features.hpp"
#include "host/model/mdp/environment.hpp"

namespace qflip {
namespace {

// The columns of Eq. 10.
constexpr std::array<std::array<double, 4>, 4> four_bases = {
    {{1, 0, 1, 0}, {1, 1, -1, -1}, {1, -1, -1, 1}, {0, 1, 0, 1}}};

// Bit k of `subset` takes basis k.
FeatureTable some_of_four_bases(unsigned subset) {
  Matrix matrix{.rows = 4, .columns = std::popcount(subset)};
  for (int k = 0; k < 16; ++k) {
    if ((subset >> (k % 4) & 1) != 0) matrix.values.push_back(four_bases[k % 4][k / 4]);
  }
  return table_of_rows(matrix, {0, 1, 2, 3});
}

Exhibit exhibit_figure1(const ReproduceSettings& settings, const Executor& executor) {
  Exhibit exhibit{.title = "Figure 1: the residual gradient's wrong minimum",
                  .discussion =
                      "Y leads to X or Z, which end at costs 1 and 0. Following the gradient of each sampled Bellman "
                      "error pulls X and Z toward Y. "
                      "The paper's Eq. 9 is taken to be w ← w − α(wᵀg − C − γwᵀg′)(g − γg′)."};
  const Mdp fork = load_environment({.name = "fork"});
  std::vector<Row> rows = {
      {{"state", 0}, {"true_value", 1}}, {{"state", 1}, {"true_value", 0.5}}, {{"state", 2}, {"true_value", 0}}};
  for (const auto& [algorithm, name, spread] :
       {std::tuple(Algorithm::td, "td", 0.5), {Algorithm::residual, "residual", 0.25}}) {
    const LearnProblem problem(fork, {.algorithm = algorithm,
                                      .alphas = {0.5},
                                      .alpha_decay = 10,
                                      .agents = settings.trials,
                                      .episodes = 10'000,
                                      .points = 1,
                                      .seed = settings.seed});
    const std::vector<RunningVariance> weights = Learning(problem, executor).run().front().weights;
    for (int state = 0; state < 3; ++state) {
      // The stationary points of the two rules. What is left of the step, 1/1000, biases the weights by less than
      // itself.
      const double expected = 0.5 + (1 - state) * spread;
      exhibit.claims.push_back({fmt::format("fig1 {} value of {}", name, "XYZ"[state]), expected, weights[state].mean,
                                standard_error(weights[state]).value(), expected, 1e-3});
      rows[state].emplace_back(name, weights[state].mean);
    }
  }
  exhibit.tables.emplace_back("fig1.csv", rows);
  return exhibit;
}

// Sampled with the standard library and no matrix: q̂ = B·q + √(B(1−B))·‖q‖·u.
Estimate chance_of_right_policy(int d, Uint64 seed) {
  constexpr int trials = 1'000'000;
  constexpr std::array<double, 4> q = {2, 3, 2, 3};
  constexpr double sq_norm = 26;
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  std::chi_squared_distribution<double> inside(d);
  std::chi_squared_distribution<double> outside(4 - d);
  Moments right;
  for (int trial = 0; trial < trials; ++trial) {
    const std::array z = {normal(random), normal(random), normal(random), normal(random)};
    const double along = std::inner_product(z.begin(), z.end(), q.begin(), 0.0) / sq_norm;
    const double sq_across = std::inner_product(z.begin(), z.end(), z.begin(), 0.0) - square(along) * sq_norm;
    const double noise = std::sqrt(outside(random) / inside(random) * sq_norm / sq_across);
    const auto stays = [&](int first) { return 1 + noise * (z[first + 1] - z[first] - along) > 0; };
    if (stays(0) && stays(2)) right += {1, 1};
  }
  return estimate_mean(right, trials, 1);
}

Exhibit exhibit_figure2(const ReproduceSettings& settings, const Executor& executor) {
  Exhibit exhibit{
      .title = "Figure 2: two states, and too few bases",
      .discussion =
          "Staying costs 1 and jumping costs 2. No combination of the first three bases of Eq. 10 makes staying the "
          "better action in both states, "
          "and the fourth does so alone. With three random bases the chance is 0.538, which the paper gives as 0.53."};
  const Mdp mdp = load_environment({.name = "two-state"});
  const std::vector<QTable> tables = {exact_table(mdp, Weighting::uniform)};
  const DamageMeter meter(mdp, tables[0], 0);
  const auto keeps_policy = [&](unsigned subset) {
    return meter.measure(fit_by_svd(mdp, some_of_four_bases(subset), tables[0]))[Measure::all_kept];
  };
  double keeping = 0;
  for (unsigned subset = 1; subset < 8; ++subset) keeping += keeps_policy(subset);
  exhibit.claims = {{"fig2 combinations of the first three bases that keep the policy", 0, keeping, 0, 0},
                    {"fig2 the fourth basis keeps the policy", 1, keeps_policy(8), 0, 1}};

  std::vector<Row> rows;
  for (const auto& [d, paper] : {std::pair(1, 0.29), {2, 0.36}, {3, 0.53}}) {
    const Estimate right =
        project(mdp, tables, parse_feature_spec(fmt::format("random:d={}", d)),
                {.trials = 200 * settings.trials, .seed = settings.seed}, executor)[Measure::all_kept];
    const Estimate expected = chance_of_right_policy(d, settings.seed);
    exhibit.claims.push_back(
        claim_against(fmt::format("fig2 right policy with {} random bases", d), paper, right, expected));
    rows.push_back(
        {{"d", d}, {"right", right.mean}, {"right_se", right.se}, {"expected", expected.mean}, {"paper", paper}});
  }
  exhibit.tables.emplace_back("fig2.csv", rows);
  return exhibit;
}

Exhibit exhibit_figure5(const ReproduceSettings& settings, const Executor& executor) {
  Exhibit exhibit{.title = "Figure 5: local minima of the Bellman error",
                  .discussion =
                      "With the first basis the deeper minimum gives the wrong policy, whose value is 4 and not 2. The "
                      "paper's Eq. 12 is twice E₂ as Eq. 7 defines it, "
                      "so its values are halved here."};
  struct Subfigure {
    const char* name;
    unsigned basis;
    std::vector<std::array<double, 3>> minima;  // w, E₂ and the policy's value, from the parabola of each cone
  };
  const Mdp mdp = load_environment({.name = "two-state"});
  for (const Subfigure& panel :
       {Subfigure{"fig5a", 1, {{1, 4, 4}, {-1, 4.5, 2}}}, Subfigure{"fig5b", 8, {{2, 1, 2}}}}) {
    const ErrorSurface surface(mdp, some_of_four_bases(panel.basis), settings.seed);
    const Landscape landscape = find_minima(surface, std::clamp<Int64>(settings.trials, 100, 10'000), executor);
    const auto add = [&](const std::string& what, std::optional<double> paper, double measured, double expected) {
      exhibit.claims.push_back({fmt::format("{} {}", panel.name, what), paper, measured, 0, expected, 1e-6});
    };
    const auto count = static_cast<double>(panel.minima.size());
    add("local minima", count, static_cast<double>(landscape.minima.size()), count);
    for (std::size_t k = 0; k < std::min(panel.minima.size(), landscape.minima.size()); ++k) {
      const auto [weight, error, value] = panel.minima[k];
      add(fmt::format("w at minimum {}", k + 1), weight, landscape.minima[k].weights[0], weight);
      add(fmt::format("E2 at minimum {}", k + 1), panel.basis == 1 ? std::optional(error) : std::nullopt,
          landscape.minima[k].error, error);
      add(fmt::format("policy value at minimum {}", k + 1), std::nullopt, landscape.minima[k].policy_value, value);
    }
    exhibit.tables.emplace_back(fmt::format("{}.csv", panel.name), surface_rows(surface, landscape));
  }
  return exhibit;
}

}  // namespace

Figure figure1() { return {"fig1", {"fig1"}, without_plan(exhibit_figure1, 0.5)}; }
Figure figure2() { return {"fig2", {"fig2"}, without_plan(exhibit_figure2, 2)}; }
Figure figure5() { return {"fig5", {"fig5a", "fig5b"}, without_plan(exhibit_figure5, 0.1)}; }

}  // namespace qflip
