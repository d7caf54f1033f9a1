// What `learn` does with no tuning, what it calls best, and what no change of units or numbering may change.
#include <numeric>
#include <random>

#include "host/experiments/learn/greedy_judge.hpp"
#include "host/experiments/learn/learn_work.hpp"
#include "host/experiments/learn/summary.hpp"
#include "kernels/learn/least_squares_space.hpp"
#include "tests/support/learners.hpp"
#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// Each final error is |Σ α·(±10⁷)·(1 − α)^k|, at a last step of 0.3/11.
TEST(Divergence, AFairBetIsNoisyButStable) {
  const Mdp bet = mdp_of("reward", "0,0,0,0.5,1e7,1 0,0,0,0.5,-1e7,1", 1);
  const Outcome outcome(bet, "tabular", {});
  EXPECT_EQ(count_diverged(outcome.results[0]), 0);
  EXPECT_NEAR(outcome.last().rmse.mean, 9.5e5, 1e5);
}

// After n steps of which k ended, least squares has w = n/(k + ridge). That is 10⁸ for half the learners at n = 1, and
// at n = 256 it is 2 with a mean absolute error of √(2/π)·2/√n = 0.0997.
TEST(Divergence, LeastSquaresRecoversFromASingularStart) {
  const Mdp loop = mdp_of("cost", "0,0,0,0.5,1,0 0,0,0,0.5,1,1", 1);
  for (const Algorithm algorithm : {Algorithm::lstd, Algorithm::rlstd, Algorithm::lspi}) {
    SCOPED_TRACE(rule_info(algorithm).name);
    LearnSettings settings{.algorithm = algorithm, .agents = 64, .steps = 256, .points = 1};
    if (algorithm == Algorithm::lspi) settings.batch_period = 1;
    const Outcome measured_once(loop, "tabular", settings);
    settings.points = 256;
    const Outcome outcome(loop, "tabular", settings);
    const PointTally& first = outcome.results[0].points[0];
    EXPECT_NEAR(first.rmse.count, 32, 12);
    EXPECT_NEAR(first.rmse.mean, 1, 1e-6);
    EXPECT_EQ(first.rmse_run.count, first.rmse.count);
    EXPECT_EQ(count_diverged(outcome.results[0]), 0);
    EXPECT_NEAR(outcome.last().rmse.mean, 0.0997, 0.03);
    EXPECT_NEAR(outcome.last().rmse.mean, measured_once.last().rmse.mean, 1e-9);
    EXPECT_EQ(outcome.last().rmse_run.count, 64);
    EXPECT_GT(outcome.last().rmse_run.mean, 1e8 * (64 - first.rmse.count) / 64 / 256);
  }
}

// A slippery corridor of six states, with a slow safe action and a quick one. `places` renumbers its states.
struct SlipperyLine {
  double unit = 1;
  std::array<int, 6> places = {0, 1, 2, 3, 4, 5};
  bool swaps_actions = false;
  std::vector<MdpTransition> extra;

  [[nodiscard]] Mdp mdp() const {
    std::vector<MdpTransition> rows = extra;
    for (int k = 0; k < 6; ++k) {
      for (const int quick : {0, 1}) {
        const int action = swaps_actions ? 1 - quick : quick;
        const int ahead = k + 1 + quick;
        const double cost = unit * (1 + 0.25 * k + 2 * quick * (k % 2));
        rows.push_back({places[k], action, places[ahead % 6], 0.75, cost, ahead >= 6});
        rows.push_back({places[k], action, places[std::max(k - 1, 0)], 0.25, cost});
      }
    }
    Mdp made = assemble_mdp(rows, false);
    made.starts = {places[0]};
    return made;
  }
};

// By setting, how many diverged; then the best setting.
std::vector<Int64> verdicts_of(const Outcome& outcome) {
  std::vector<Int64> verdicts;
  for (const SettingResult& result : outcome.results) verdicts.push_back(count_diverged(result));
  verdicts.push_back(best_setting(outcome.problem, outcome.results).value_or(-1));
  return verdicts;
}

// Powers of two scale every number exactly.
TEST(LearnersScales, ScalingThePayoffsScalesTheResultsAndNothingElse) {
  const Mdp plain = SlipperyLine{}.mdp();
  for (int rule = 0; rule < std::ssize(all_rules); ++rule) {
    for (const bool tuned : {false, true}) {
      LearnSettings settings{.algorithm = static_cast<Algorithm>(rule), .agents = 4, .episodes = 12, .points = 3};
      if (tuned && !is_least_squares(settings.algorithm)) settings.alphas = {0.01, 0.2, 2.5, 6};
      for (const char* features : {"tabular", "hat:d=3"}) {
        const Outcome expected(plain, features, settings, 1);
        for (const double unit : {0x1p-80, 0x1p80}) {
          SCOPED_TRACE(fmt::format("{} {} {}", all_rules[rule].name, features, unit));
          const Mdp scaled = SlipperyLine{unit}.mdp();
          const Outcome found(scaled, features, settings, 1);
          EXPECT_EQ(verdicts_of(found), verdicts_of(expected));
          EXPECT_EQ(found.problem.job.settings[0].alpha_decay, expected.problem.job.settings[0].alpha_decay);
          EXPECT_NEAR(found.last().rmse.mean / unit, expected.last().rmse.mean, 1e-9);
        }
      }
    }
  }
}

TEST(LearnersScales, ANetworkIsStableInAnyUnits) {
  for (const double unit : {1e-12, 1.0, 1e12}) {
    const Mdp mdp = SlipperyLine{unit}.mdp();
    EXPECT_EQ(count_diverged(Outcome(mdp, "hat:d=3", {.hidden = 4, .agents = 8, .episodes = 50}).results[0]), 0)
        << unit;
  }
}

TEST(LearnersScales, NeitherAHugePenaltyNorRenumberingChangesAVerdict) {
  const Mdp plain = SlipperyLine{}.mdp();
  const Mdp penalised = SlipperyLine{.extra = {{3, 2, 3, 1, 1e12, true}}}.mdp();
  const Mdp renumbered = SlipperyLine{.places = {4, 0, 5, 2, 1, 3}, .swaps_actions = true}.mdp();
  for (const Algorithm algorithm : {Algorithm::td, Algorithm::mc, Algorithm::q}) {
    const LearnSettings settings{.algorithm = algorithm, .alphas = {1e-4, 0.1, 6}, .agents = 64, .episodes = 150};
    for (const Mdp* mdp : {&plain, &renumbered}) {
      const Outcome outcome(*mdp, "tabular", settings);
      EXPECT_THAT(verdicts_of(outcome), ::testing::ElementsAre(0, 0, 64, 1));
      EXPECT_EQ(LearnProblem(*mdp, {.algorithm = algorithm}).job.settings[0].alpha_decay,
                LearnProblem(plain, {.algorithm = algorithm}).job.settings[0].alpha_decay);
    }
    // A learner that explores does pay the penalty, so its returns differ, but it is no less stable.
    EXPECT_THAT(verdicts_of(Outcome(penalised, "tabular", settings)), ::testing::ElementsAre(0, 0, 64, ::testing::_));
  }
  EXPECT_EQ(LearnProblem(penalised, {}).job.divergence_limit, LearnProblem(plain, {}).job.divergence_limit);
}

TEST(RecursiveLstd, IsAsAccurateAsTheDirectForm) {
  const Mdp track = built_in("racetrack");
  for (const char* features : {"tile:tilings=4,tiles=4", "poly:degree=3"}) {
    const auto errors = [&](Algorithm algorithm) {
      const Outcome outcome(track, features, {.algorithm = algorithm, .agents = 6, .episodes = 200, .points = 5});
      std::vector<double> means;
      for (const PointTally& point : outcome.results[0].points) means.push_back(point.rmse.mean);
      return means;
    };
    const std::vector<double> direct = errors(Algorithm::lstd);
    EXPECT_THAT(errors(Algorithm::rlstd), ::testing::Pointwise(::testing::DoubleNear(1e-3 * direct.back()), direct));
  }
}

TEST(RecursiveLstd, ARefreshedInverseMendsAnyWeights) {
  struct OneThread {
    static bool leads() { return true; }
    static void sync() {}
    static void for_each(int count, const std::function<void(int)>& body) {
      for (int i = 0; i < count; ++i) body(i);
    }
    static double sum(int count, const std::function<double(int)>& term) {
      double total = 0;
      for_each(count, [&](int i) { total += term(i); });
      return total;
    }
  } team;
  std::vector<double> memory(LeastSquaresArrays::storage(/*recursive=*/true, 3));
  const LeastSquaresArrays arrays({.shape = ParameterShape(LearnJob{.features = {.columns = 3}})}, memory.data());
  std::ranges::copy(std::array{4.0, -1.0, 0.0, -2.0, 5.0, 1.0, 0.5, -3.0, 6.0}, arrays.matrix.data);
  std::ranges::copy(std::array{1.5, 0.0, 20.0}, arrays.right_side);
  std::array weights = {100.0, -7.0, 0.0};
  EXPECT_FALSE(refine_solution(team, 3, arrays, weights.data()));
  invert_matrix(team, 3, 3, arrays);
  EXPECT_TRUE(refine_solution(team, 3, arrays, weights.data()));
  EXPECT_THAT(weights, ::testing::Pointwise(::testing::DoubleNear(1e-14), {1., 2., 3.}));
}

// The same run, with the default's first step held.
Outcome with_constant_step(const Outcome& usual) {
  LearnSettings settings = usual.problem.settings;
  settings.alphas = {usual.problem.job.settings[0].alpha};
  return {usual.problem.mdp, settings.features.text, settings};
}

TEST(DefaultStep, KeepsControlLearningWhileEpisodesAreLong) {
  const Mdp track = built_in("racetrack");
  for (const char* features : {"rbf:d=100,width=2", "tile:tilings=4,tiles=4"}) {
    const Outcome usual(track, features, {.algorithm = Algorithm::sarsa, .agents = 2, .points = 2, .greedy_agents = 0});
    EXPECT_LT(usual.last().episode_cost.mean, 2 * with_constant_step(usual).last().episode_cost.mean) << features;
  }
}

TEST(DefaultStep, IsNeverMuchWorseThanAConstantOne) {
  for (const char* name : {"fork", "boyan", "walk5", "racetrack"}) {
    const Mdp mdp = built_in(name);
    for (const Algorithm algorithm : {Algorithm::true_value, Algorithm::mc, Algorithm::td, Algorithm::residual}) {
      for (const char* features : {"tabular", "hat:d=3", "poly:degree=2", "random:d=4"}) {
        const Outcome usual(mdp, features, {.algorithm = algorithm, .agents = 4, .points = 1});
        EXPECT_LT(usual.last().rmse.mean,
                  1.5 * with_constant_step(usual).last().rmse.mean + 0.03 * usual.problem.value_scale)
            << name << ' ' << rule_info(algorithm).name << ' ' << features;
      }
    }
  }
}

// Staying put is optimal in both states, so one endless episode would see only its first.
TEST(DefaultCut, LetsALearnerSeeEveryClosedClass) {
  const Mdp mdp = built_in("two-state");
  EXPECT_LT(Outcome(mdp, "tabular", {.agents = 8}).last().rmse.mean, 1e-9);
  EXPECT_EQ(LearnProblem(mdp, {.epsilon = 0.1}).job.rules.max_episode_steps, INT64_MAX);
}

TEST(BestSetting, InControlHasTheBestReturnAndNotTheLeastError) {
  const Mdp track = built_in("racetrack");
  const Outcome outcome(track, "tile:tilings=4,tiles=4",
                        {.algorithm = Algorithm::q, .alphas = {0.01, 0.1}, .agents = 8, .points = 5});
  EXPECT_EQ(best_setting(outcome.results, Score::rmse), 0);
  EXPECT_EQ(best_setting(outcome.problem, outcome.results), 1);
  EXPECT_THAT(summarise_learning({contenders_of(outcome.problem), outcome.results}),
              HasSubstr("Best final return: α = 0.1."));
}

TEST(BestSetting, GoesByTheGreedyPoliciesWhereNoEpisodeEnds) {
  // Action 1 costs more at first, and then leads to a state that is free.
  const Mdp mdp = mdp_of("cost", "0,0,0,1,1,0 0,1,1,1,3,0 1,0,1,1,0,0 1,1,0,1,0,0", 0.9);
  const Outcome outcome(mdp, "tabular", {.algorithm = Algorithm::q, .alphas = {1e-6, 0.5}, .agents = 16});
  EXPECT_EQ(deciding_score(outcome.problem, outcome.results), Score::greedy_value);
  EXPECT_EQ(best_setting(outcome.problem, outcome.results), 1);
  EXPECT_NEAR(outcome.results[1].greedy.back().value.mean, 3, 1e-12);
}

TEST(BestSetting, IsNotChosenByAFewChanceFailures) {
  const auto result = [](double finite, double value) {
    return SettingResult{.agents = 100, .points = {{.rmse = {100, 1, 0}}}, .greedy = {{.value = {finite, value, 0}}}};
  };
  EXPECT_EQ(best_setting({result(75, 21), result(70, 6), result(0, 0)}, Score::greedy_value), 1);
  EXPECT_EQ(best_setting({result(99, 7), result(40, 6)}, Score::greedy_value), 0);
}

TEST(GreedyJudge, SolvesForEachPolicyOnceAndTellsThemApart) {
  const Mdp mdp = SlipperyLine{}.mdp();
  const LearnProblem problem(mdp, {.algorithm = Algorithm::q});
  const GreedyJudge judge(problem);
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<double> q(mdp.pairs());
    for (double& value : q) value = static_cast<double>(random() % 2);
    EXPECT_EQ(judge.evaluate(q).value.mean, GreedyJudge(problem).evaluate(q).value.mean);
    const Int64 solutions = judge.solutions();
    for (double& value : q) value = 3 * value + 1;
    (void)judge.evaluate(q);
    EXPECT_EQ(judge.solutions(), solutions);
  }
}

TEST(LearnSettings, TheLibraryChecksEveryRange) {
  const Mdp walk = built_in("walk5");
  for (const auto& [settings, option] : std::vector<std::pair<LearnSettings, std::string>>{
           {{.replay = 1, .replay_size = 0}, "`replay-size`"},
           {{.replay = -1}, "`replay`"},
           {{.hidden = -1}, "`hidden`"},
           {{.algorithm = Algorithm::lstd, .ridge = 0}, "`ridge`"},
           {{.max_episode_steps = 0}, "`max-episode-steps`"},
           {{.algorithm = Algorithm::q, .greedy_agents = -1}, "`greedy-agents`"},
           {{.alphas = {0.1, NAN}}, "`alpha`"},
           {{.points = 0}, "`points`"}}) {
    EXPECT_THAT([&] { LearnProblem(walk, settings); }, is_refused_with(option + ": expected"));
  }
}

TEST(Resume, LearnersOfAnOlderDefaultAreNotMixedIn) {
  const Mdp walk = built_in("walk5");
  for (const bool usual : {true, false}) {
    const LearnProblem problem(walk, {.alphas = usual ? std::vector<double>() : std::vector{0.1}, .agents = 4});
    LearnWork done(problem, cpu_executor());
    carry_out(done, cpu_executor(), "learners");
    for (const bool old : {true, false}) {
      LearnWork resumed(problem, cpu_executor());
      EXPECT_FALSE(resumed.restore(done.save()));
      if (old) resumed.discard_outdated(0);
      EXPECT_EQ(resumed.take_results()[0].agents, usual && old ? 0 : 4);
      EXPECT_EQ(resumed.pending_cost() > 0, usual && old);
    }
  }
}

TEST_F(Program, TheReturnsPlotShowsFailedPoliciesAndHowManyWereEvaluated) {
  ASSERT_EQ(run("learn --env racetrack --algo q --agents 20 --episodes 20 --points 3 --out o"), 0) << read("stderr");
  EXPECT_THAT(read("o/returns.svg"), AllOf(HasSubstr("May never finish"), HasSubstr("first 8 learners")));
  EXPECT_EQ(run("report o"), 0) << read("stderr");
}

TEST_F(Program, ABandForOneDrawOfTheFeaturesSaysSo) {
  ASSERT_EQ(run("learn --env walk5 --features rbf:d=2,width=1 --agents 4 --out o"), 0) << read("stderr");
  EXPECT_THAT(read("stdout"), AllOf(HasSubstr("one random draw"), HasSubstr("the state's number")));
  EXPECT_THAT(read("o/rmse.svg"), HasSubstr("one feature draw"));
  ASSERT_EQ(run("learn --env walk5 --features hat:d=2 --agents 4 --no-plots --out p"), 0) << read("stderr");
  EXPECT_THAT(read("stdout"), AllOf(Not(HasSubstr("draw")), Not(HasSubstr("the state's number"))));
}

TEST_F(Program, PlotsOfManySettingsSayWhatTheyLeaveOut) {
  ASSERT_EQ(run("learn --env walk5 --alpha 0.001:0.125:0.001 --lambda 0:0.55:0.05 --agents 2 --episodes 9 --points 3 "
                "--out o"),
            0)
      << read("stderr");
  EXPECT_EQ(std::ranges::count(read("o/plotted.csv"), '\n'), 1 + 8 * 3);
  EXPECT_THAT(read("o/rmse.svg"), HasSubstr("the best 8 of 1500"));
  EXPECT_THAT(read("o/sensitivity.svg"), HasSubstr("Not shown: 2 curves"));
}

// On a 3 × 3 grid that ends at once, V = x + 2y is linear in the coordinates, and not in the shuffled numbers.
TEST_F(Program, CoordinatesReachEveryCommand) {
  std::string mdp = "state,action,next,probability,cost,terminated\n";
  std::string places = "x,y\n";
  for (int state = 0; state < 9; ++state) {
    const int cell = 4 * state % 9;
    places += fmt::format("{}.5,{}.5\n", cell / 3, cell % 3);
    for (const int action : {0, 1})
      mdp += fmt::format("{0},{1},{0},1,{2},1\n", state, action, cell / 3 + 2 * (cell % 3) + action);
  }
  folder.write("m.csv", mdp);
  folder.write("xy.csv", places);
  const std::string env = " --env m.csv --gamma 1 --start uniform --no-plots --overwrite --out o --coordinates xy.csv";
  const auto first = [&](const std::string& column) {
    const std::string table = read("o/results.csv");
    const auto names = split(split(table, '\n')[0], ',');
    return to_number(split(split(table, '\n')[1], ',')[std::ranges::find(names, column) - names.begin()]).value();
  };
  for (const auto& [job, error] : {std::pair("learn --agents 1 --features poly:degree=1", "rmse_best"),
                                   {"project --features poly:degree=1", "rel_sq_error_mean"},
                                   {"project --features rbf:d=9,width=0.5/0.7 --trials 2", "rel_sq_error_mean"},
                                   {"landscape --starts 3 --features poly:degree=1", "e2"}}) {
    ASSERT_EQ(run(job + env), 0) << read("stderr");
    EXPECT_LT(first(error), 1e-9) << job;
    EXPECT_THAT(read("stdout"), AllOf(HasSubstr("2 coordinates ('x', 'y')"), Not(HasSubstr("the state's number"))))
        << job;
  }
  expect_refusal("project --features random:d=2" + env, "--coordinates applies only");
}

}  // namespace
}  // namespace qflip::testing
