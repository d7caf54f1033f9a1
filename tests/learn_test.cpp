#include <numeric>
#include <sstream>

#include "host/experiments/learn/outputs.hpp"
#include "host/model/exact/projection.hpp"
#include "host/model/features/features.hpp"
#include "tests/support/learners.hpp"

namespace qflip::testing {
namespace {

using enum Algorithm;
using ::testing::DoubleNear;
using ::testing::Pointwise;

TEST(LinearTd, BoyansChainHasOneAnswerForEveryLambda) {
  const Mdp boyan = built_in("boyan");
  for (const Algorithm algorithm : {td, lstd, rlstd}) {
    const Outcome outcome(boyan, "hat:d=4",
                          {.algorithm = algorithm, .lambdas = {0, 0.5, 1}, .agents = 64, .episodes = 3000});
    for (int setting = 0; setting < 3; ++setting) {
      EXPECT_NEAR(outcome.problem.rmse_fixed_point[setting], 0, 1e-12);
      EXPECT_THAT(outcome.weights(setting), Pointwise(DoubleNear(0.12), {0, -8, -16, -24}));
    }
  }
}

TEST(LinearTd, AConstantOnWalk5HasItsKnownError) {
  const Mdp walk5 = built_in("walk5");
  EXPECT_NEAR(Outcome(walk5, "aggregate:d=1", {.agents = 1}).problem.rmse_best.value(), .192450, 1e-6);
}

TEST(LinearTd, Walk1000HasItsKnownFixedPoints) {
  const Mdp walk = built_in("walk1000");
  for (const auto& [algorithm, lambda, first_weight, rmse] : {std::tuple(td, 0, -.693224, .116735),
                                                              {lstd, 0, -.693224, .116735},
                                                              {mc, 0, -.830053, .054377},
                                                              {lstd, 1, -.830053, .054377}}) {
    const Outcome outcome(walk, "aggregate:d=10",
                          {.algorithm = algorithm, .lambdas = {1.0 * lambda}, .agents = 32, .episodes = 4000});
    EXPECT_NEAR(outcome.problem.rmse_fixed_point[0], rmse, 1e-6);
    EXPECT_NEAR(outcome.problem.rmse_best.value(), .054377, 1e-6);
    const auto in_first_group =
        std::ranges::find(outcome.problem.targets, 0, [](const Probe& probe) { return probe.site.row; });
    EXPECT_NEAR(-outcome.problem.job.fixed_points[in_first_group - outcome.problem.targets.begin()], first_weight,
                1e-6);
    EXPECT_NEAR(outcome.weights()[0], first_weight, 0.04);
  }
}

TEST(LinearTd, LstdApproachesTheFixedPointAtAnyLambda) {
  const Mdp track = load_environment({.name = "racetrack", .gamma = 0.9});
  const Outcome outcome(track, "random:d=12",
                        {.algorithm = lstd, .epsilon = 0.3, .lambdas = {0, 0.7}, .agents = 4, .steps = 400'000});
  EXPECT_GT(outcome.problem.rmse_fixed_point[0] - outcome.problem.rmse_fixed_point[1], 0.2);
  for (int setting = 0; setting < 2; ++setting) {
    EXPECT_LT(outcome.last(setting).distance.mean, 0.03);
    EXPECT_LE(outcome.problem.rmse_fixed_point[setting], outcome.problem.rmse_best.value() / (1 - 0.9));
  }
}

TEST(LinearTd, TheResidualGradientFindsTheWrongMinimumOnTheFork) {
  const Mdp fork = built_in("fork");
  EXPECT_THAT(Outcome(fork, "tabular", {.algorithm = td}).weights(), Pointwise(DoubleNear(0.005), {1., .5, 0.}));
  const Outcome wrong(fork, "tabular", {.algorithm = residual, .agents = 128, .episodes = 20'000});
  EXPECT_THAT(wrong.weights(), Pointwise(DoubleNear(0.01), {.75, .5, .25}));
  EXPECT_NEAR(wrong.problem.rmse_fixed_point[0], std::sqrt(0.25 * 0.25 / 2), 1e-12);
}

// The engine measures dense features in a basis of their span.
TEST(LinearTd, TheMeasuredErrorIsTheErrorOfTheWeights) {
  const Mdp track = built_in("racetrack");
  for (const Algorithm algorithm : {td, sarsa}) {
    const Outcome outcome(track, "fourier:order=1",
                          {.algorithm = algorithm, .epsilon = 0.2, .agents = 1, .episodes = 50});
    std::vector<double> weights;
    std::vector<double> values;
    for (const RunningVariance& weight : outcome.results[0].weights) weights.push_back(weight.mean);
    for (const Probe& target : outcome.problem.targets)
      values.push_back(linear_value(outcome.problem.job.features, target.site, weights));
    EXPECT_LT(outcome.problem.job.probes.size(), outcome.problem.targets.size());
    EXPECT_NEAR(outcome.last().rmse.mean, weighted_error(outcome.problem.targets, values), 1e-9);
  }
}

TEST(ClassicMistakes, ACutIsNotAnEnd) {
  const Mdp loop = mdp_of("reward", "0,0,0,1,1,0", 0.9);
  EXPECT_NEAR(Outcome(loop, "tabular", {.alphas = {0.5}, .agents = 1, .max_episode_steps = 5}).weights()[0], 10, 1e-9);
}

TEST(ClassicMistakes, TheEndIsWorthNothing) {
  const Mdp step = mdp_of("reward", "0,0,1,1,1,0", 0.9);
  EXPECT_NEAR(Outcome(step, "poly:degree=0", {.alphas = {0.5}, .agents = 1}).weights()[0], 1, 1e-9);
}

TEST(ClassicMistakes, TracesEndWithTheEpisode) {
  const Mdp chain = mdp_of("reward", "0,0,1,1,0,0 1,0,1,1,1,1", 1);
  EXPECT_THAT(Outcome(chain, "tabular", {.alphas = {0.5}, .lambdas = {1}, .agents = 1, .episodes = 2}).weights(),
              ::testing::ElementsAre(0.75, 0.75));
}

// Optimism tries each action once. The next step is greedy among [1, 0, 1, …], and takes its value from ½ to ¾.
TEST(ClassicMistakes, GreedyTiesAreSplitEvenly) {
  for (const int actions : {3, 9}) {
    std::string rows;
    for (int action = 0; action < actions; ++action)
      rows += fmt::format("0,{},0,1,{},1 ", action, action % 2 == 0 ? 1 : 4);
    const Mdp bandit = mdp_of("cost", rows, 1);
    const std::vector<double> weights =
        Outcome(bandit, "tabular",
                {.algorithm = q, .epsilon = 0, .alphas = {0.5}, .agents = 8000, .episodes = actions + 1, .points = 1})
            .weights();
    for (int action = 0; action < actions; ++action) {
      EXPECT_NEAR(weights[action], action % 2 == 0 ? 0.5 + 0.5 / (actions + 1) : 2, 0.005);
    }
  }
}

TEST(ClassicMistakes, LstdTakesARepeatedFeature) {
  const Mdp boyan = built_in("boyan");
  std::string matrix = "a,b,c,d,b_again\n";
  const auto hat = [](int state, int at) { return std::max(0.0, 1 - std::abs(state - at) / 4.0); };
  for (int s = 0; s <= 12; ++s)
    matrix += fmt::format("{},{},{},{},{}\n", hat(s, 0), hat(s, 4), hat(s, 8), hat(s, 12), hat(s, 4));
  const ScratchFolder folder;
  folder.write("f.csv", matrix);
  for (const Algorithm algorithm : {lstd, rlstd}) {
    const Outcome repeated(boyan, folder / "f.csv", {.algorithm = algorithm, .agents = 4});
    EXPECT_EQ(std::pair(repeated.problem.rank.value(), repeated.problem.feature_count), std::pair(4, 5));
    EXPECT_NEAR(repeated.last().rmse.mean,
                Outcome(boyan, "hat:d=4", {.algorithm = algorithm, .agents = 4}).last().rmse.mean, 1e-6);
  }
}

TEST(ClassicMistakes, ADivergedStepSizeIsCountedAndNeverBest) {
  const Mdp walk = built_in("walk19");
  const Outcome outcome(walk, "tabular", {.alphas = {5, 0.001, 0.1}, .agents = 20, .episodes = 200});
  EXPECT_EQ(outcome.last(0).rmse.count, 0);
  EXPECT_EQ(best_setting(outcome.problem, outcome.results), 2);
  std::ostringstream text;
  write_csv(text, collect(curve_table(outcome.problem, outcome.results)));
  EXPECT_THAT(text.str(), ::testing::HasSubstr("td,5,0,200,20,20,,,"));
  EXPECT_THAT(text.str(), ::testing::Not(::testing::ContainsRegex("nan|inf")));
}

TEST(ClassicMistakes, NeverAcceleratingIsRefusedAtOnce) {
  const Mdp track = built_in("racetrack");
  const ScratchFolder folder;
  folder.write("coast.csv", fmt::format("{}", fmt::join(std::vector(track.states, coasting), "\n")));
  EXPECT_THAT([&] { LearnProblem(track, {.policy = folder / "coast.csv"}); },
              is_refused_with("never finishes, so its cost is infinite"));
}

TEST(Control, QLearningApproachesTheOptimalPolicyOnTheRacetrack) {
  const Mdp track = built_in("racetrack");
  const Outcome outcome(track, "tabular", {.algorithm = q, .epsilon = 0.3, .agents = 32, .episodes = 30'000});
  const GreedyTally& greedy = outcome.results[0].greedy.back();
  EXPECT_EQ(greedy.evaluated, 32);
  EXPECT_GE(greedy.value.count, 31);
  EXPECT_GT(greedy.value.mean, 4.98557);
  EXPECT_LT(greedy.value.mean, 1.01 * 4.98558);
}

// SARSA learns the ε-greedy policy's values: V = 2·(1 + ε/2), so Q = (1, 2) + V/2.
TEST(Control, EachRuleFindsItsOwnValues) {
  const Mdp mdp = built_in("two-state");
  for (const auto& [algorithm, stay] : {std::pair(q, 2.0), {residual_q, 2.0}, {sarsa, 2.2}}) {
    EXPECT_THAT(Outcome(mdp, "tabular", {.algorithm = algorithm, .epsilon = 0.4, .agents = 64}).weights(),
                Pointwise(DoubleNear(0.01), {stay, stay + 1, stay, stay + 1}));
  }
}

TEST(Learning, ANetworkFitsWhatItsFeaturesCannot) {
  const Mdp track = built_in("racetrack");
  const LearnSettings linear{.algorithm = true_value, .agents = 4, .episodes = 20'000};
  LearnSettings network = linear;
  network.hidden = 16;
  EXPECT_LT(Outcome(track, "poly:degree=1", network).last().rmse.mean,
            0.8 * Outcome(track, "poly:degree=1", linear).problem.rmse_best.value());
}

// Free steps leave values tied at exactly zero, and the least rounding there would change the actions.
TEST(Control, MeasuringMoreOftenChangesNoTie) {
  std::string rows;
  for (int state = 0; state < 6; ++state)
    rows += fmt::format("{0},0,{1},1,{3},0 {0},1,{2},1,0,0 {0},2,{0},1,0,0 ", state, (state + 1) % 6, (state + 5) % 6,
                        state == 2 ? 0.7 : 0);
  const Mdp ring = mdp_of("cost", rows, 0.9);
  const auto weights = [&](int points) {
    return Outcome(ring, "tabular",
                   {.algorithm = sarsa, .alphas = {0.1}, .lambdas = {0.9}, .agents = 64, .steps = 60, .points = points})
        .weights();
  };
  EXPECT_EQ(weights(1), weights(60));
}

TEST(Learning, AnyThreadCountGivesTheSameBytes) {
  const Mdp track = built_in("racetrack");
  const auto tables = [&](int threads, Uint64 seed) {
    const Outcome outcome(
        track, "tile:tilings=2,tiles=3",
        {.algorithm = sarsa, .lambdas = {0, 0.5}, .agents = 77, .episodes = 10, .points = 2, .seed = seed}, threads);
    std::ostringstream text;
    write_csv(text, collect(curve_table(outcome.problem, outcome.results)));
    write_csv(text, collect(weight_table(outcome.problem, outcome.results)));
    return text.str();
  };
  EXPECT_EQ(tables(1, 0), tables(5, 0));
  EXPECT_NE(tables(1, 0), tables(1, 1));
}

}  // namespace
}  // namespace qflip::testing
