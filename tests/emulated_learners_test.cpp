// The tuned CUDA learners' own source, against the textbook references.
#include <gtest/gtest.h>

#include "host/runs/scheduler.hpp"
#include "tests/support/emulated_gpu.hpp"
// The emulator must come first.
#include "host/checks/doctor/learn_cases.hpp"
#include "host/checks/doctor/learn_checks.hpp"
#include "host/experiments/learn/learning.hpp"
#include "host/model/mdp/environment.hpp"
#include "host/runs/devices.hpp"
#include "kernels/cuda/learners/dense_kernels.cu"
#include "kernels/cuda/learners/engines.cuh"
#include "kernels/cuda/learners/network_kernels.cu"
#include "kernels/cuda/learners/sparse_kernels.cu"
#include "kernels/cuda/learners/table_kernels.cu"

namespace qflip::testing {

// The general kernels run in team_test.cpp, and are not compiled here.
struct EmulatedLearners : EmulatedGpu {
  struct SquareSolver {
    explicit SquareSolver(auto&&... /*arguments*/) { throw std::logic_error("a tuned engine solves nothing"); }
    static void solve(auto&&... /*arguments*/) {}
  };

  static constexpr bool reads_host_memory = false;
  static constexpr bool has_watchdog = true;
  static constexpr int most_solves = 1;
  static constexpr int most_samples = 50;
  static constexpr int most_settings = most_samples;

  static Int64 wave_budget() { return batch_budget(); }
  static bool has_slow_float64() { return true; }

  friend void advance_learners(EmulatedLearners& /*backend*/, const LearnJob& /*job*/, const LearnView& /*view*/,
                               Stretch /*stretch*/) {
    throw std::logic_error("a tuned engine takes every step itself");
  }
};

namespace {

struct EmulatedCard final : Device {
  EmulatedLearners backend;
  std::unique_ptr<Device> cpu = open_cpu();

  EmulatedCard() {
    learn_engines = cuda::fast_learn_engines(backend);
    learn_engines.push_back(cpu->learn_engines.back());
  }

  [[nodiscard]] DeviceInfo info() const override { return {.is_gpu = true, .name = "emulator"}; }
  [[nodiscard]] Int64 free_memory() const override { return Int64{1} << 30; }
  Primitives& primitives() override { return cpu->primitives(); }

  [[nodiscard]] std::span<const LearnEngineType> tuned() const {
    return {learn_engines.begin(), learn_engines.end() - 1};
  }
};

// Returns how many engines it suited.
int expect_right_learners(const LearnCase& asked) {
  static const EmulatedCard card;
  const LearnJob job = asked.job();
  int tried = 0;
  for (const LearnEngineType& engine : card.tuned()) {
    if (!engine.suits(job)) continue;
    ++tried;
    EXPECT_NO_THROW(verify_learning(engine, job))
        << engine.name << ", " << rule_info(job.algorithm).name << " on " << describe(asked.features)
        << (job.rules.precision == Precision::mixed ? ", mixed" : "");
  }
  return tried;
}

class EmulatedRule : public ::testing::TestWithParam<Algorithm> {};

TEST_P(EmulatedRule, MatchesTheTextbookWithEachOption) {
  int tried = 0;
  int turn = 0;
  for (LearnCase asked : cases_of(GetParam(), /*thorough=*/true)) {
    SCOPED_TRACE(turn++);
    asked.agents = smaller<Int64>(asked.agents, 3);
    asked.rules.average = false;                           // which would leave it to the general engine
    if (asked.rules.hidden > 0) asked.settings.resize(1);  // and so would a network's traces
    for (const Precision precision : {Precision::float64, Precision::mixed}) {
      asked.rules.precision = precision;
      tried += expect_right_learners(asked);
      if (precision == Precision::mixed) expect_right_learners(small_case_like(asked.job()));  // the self-check's case
    }
  }
  EXPECT_GE(tried, 6);
}

INSTANTIATE_TEST_SUITE_P(Doctor, EmulatedRule,
                         ::testing::Values(Algorithm::td, Algorithm::mc, Algorithm::residual, Algorithm::true_online,
                                           Algorithm::gtd2, Algorithm::tdc, Algorithm::tdrc, Algorithm::etd,
                                           Algorithm::q, Algorithm::sarsa, Algorithm::expected_sarsa));

TEST(EmulatedLearners, MatchTheTextbookAtEachLimitAndOverLongEpisodes) {
  for (const LearnCase& asked : cases_at_engine_limits()) expect_right_learners(asked);
  for (const LearnCase& asked : long_learning_cases(/*thorough=*/false)) expect_right_learners(asked);
  // Control's eager traces are dropped too.
  EXPECT_EQ(expect_right_learners({.algorithm = Algorithm::sarsa,
                                   .features = {.kind = FeatureKind::sparse, .columns = 150},
                                   .settings = {{0.05, 0.3}},
                                   .agents = 1,
                                   .length = 150,
                                   .states = 300,
                                   .ending = 1e-4}),
            1);
}

TEST(EmulatedLearners, EachJobTakesItsEngineAndChecksItsOwnKernel) {
  const EmulatedCard card;
  std::vector<std::string> chosen;
  for (const LearnCase& asked : cases_at_engine_limits()) {
    const LearnJob job = asked.job();
    const LearnEngineType& engine = favourite(card.learn_engines, job);
    if (job.rules.precision == Precision::float64) chosen.push_back(engine.name);
    const LearnJob small = small_case_like(job).job();
    EXPECT_TRUE(engine.suits(small)) << engine.name;
    EXPECT_EQ(engine.instance(small), engine.instance(job)) << engine.name;
  }
  EXPECT_EQ(
      fmt::to_string(fmt::join(chosen, " ")),
      "table-32 table-32 dense-32 general dense-8 dense-8 dense-32 dense-32 dense-32 dense-32 sparse-8 sparse-32 "
      "network-32 "
      "table-32 general general general dense-32 dense-32 dense-32 dense-32 general general sparse-32 general general");
  const auto engine_of_many = [&](LearnCase asked) {
    asked.agents = 4096;
    return favourite(card.learn_engines, asked.job()).name;
  };
  EXPECT_EQ(engine_of_many({.algorithm = Algorithm::q, .most_actions = 12}), "table-4");
  EXPECT_EQ(engine_of_many({.algorithm = Algorithm::q, .most_actions = 13}), "table-32");
  EXPECT_EQ(engine_of_many({.features = {FeatureKind::dense, 128}}), "dense-8");
  EXPECT_EQ(engine_of_many({.features = {FeatureKind::dense, 129}}), "dense-32");
}

TEST(EmulatedLearners, TheRacetracksUsualJobsTakeTunedEngines) {
  const EmulatedCard card;
  const Mdp track = load_environment({"racetrack"});
  for (const auto& [algorithm, features, lambda, engine] :
       {std::tuple(Algorithm::td, "rbf:d=100,width=2", 0.0, "dense-32"),
        {Algorithm::q, "rbf:d=20,width=2", 0, "dense-32"},
        {Algorithm::td, "tile:tilings=8,tiles=2", 0.9, "sparse-8"},
        {Algorithm::sarsa, "tile:tilings=8,tiles=2", 0.9, "sparse-32"}}) {
    const LearnProblem problem(track,
                               {.algorithm = algorithm, .features = parse_feature_spec(features), .lambdas = {lambda}});
    EXPECT_EQ(favourite(card.learn_engines, problem.job).name, engine) << features;
  }
  // And the card leaves none of a default run's greedy policies to the host.
  const LearnProblem problem(track, {.algorithm = Algorithm::q, .points = 4});
  int evaluated = 0;
  WaveObserver observer{.judged_agents = [](int) { return 8; }};
  observer.judge = [&](const std::vector<GreedyPolicy>& policies) {
    for (const GreedyPolicy& policy : policies) evaluated += policy.actions.empty() ? 1 : 0;
  };
  card.learn_engines[0].open(problem.job, {1, 8})->run({0, 1, 0, 8}, observer);
  EXPECT_EQ(evaluated, 32);
}

// Each step is far below half an ulp of a float32 weight.
TEST(EmulatedLearners, MixedPrecisionLosesNoSmallSteps) {
  const EmulatedCard card;
  for (const FeatureShape features : {FeatureShape{}, {FeatureKind::dense}, {FeatureKind::sparse}}) {
    for (const int hidden : {0, 3}) {
      if (hidden > 0 && features.kind == FeatureKind::tabular) continue;
      const auto weights_after = [&](double alpha, Precision precision) {
        LearnCase asked{
            .features = features, .settings = {{alpha}}, .agents = 1, .length = 100, .has_first_weights = true};
        asked.rules.hidden = hidden;
        asked.rules.precision = precision;
        const LearnJob job = asked.job();
        return favourite(card.learn_engines, job).open(job, {})->run({0, 1, 0, 1}, {}).weights;
      };
      const auto first = weights_after(0, Precision::float64);
      const auto exact = weights_after(1e-9, Precision::float64);
      const auto mixed = weights_after(1e-9, Precision::mixed);
      double moved = 0;
      double missed = 0;
      for (std::size_t i = 0; i < first.size(); ++i) {
        moved += std::abs(exact[i].mean - first[i].mean);
        missed += std::abs(mixed[i].mean - exact[i].mean);
      }
      EXPECT_GT(missed, 0) << describe(features);
      EXPECT_LT(missed, 1e-4 * moved) << describe(features);
    }
  }
}

// Learners that blow up at different times share a warp with others that do not.
TEST(EmulatedLearners, DivergeAsOnTheCpu) {
  const EmulatedCard card;
  for (const Algorithm algorithm : {Algorithm::td, Algorithm::q}) {
    for (const FeatureShape features : {FeatureShape{}, {FeatureKind::dense, 9, 0, true}, {FeatureKind::sparse}}) {
      for (const Precision precision : {Precision::float64, Precision::mixed}) {
        LearnCase asked{.algorithm = algorithm,
                        .features = features,
                        .settings = {{1e17}, {0.1}, {1e4}},
                        .agents = 1,
                        .length = 200};
        asked.rules.precision = precision;
        const LearnJob job = asked.job();
        const auto scores = [&](const LearnEngineType& engine) {
          return engine.open(job, {3, 1})->run({0, 3, 0, 1}, {}).scores;
        };
        const auto expected = scores(card.learn_engines.back());
        for (const LearnEngineType& engine : card.tuned()) {
          if (!engine.suits(job)) continue;
          const auto found = scores(engine);
          EXPECT_TRUE(std::isnan(found[0].final_rmse)) << engine.name;
          EXPECT_NEAR(found[1].final_rmse, expected[1].final_rmse, 1e-5) << engine.name;
          EXPECT_EQ(std::isnan(found[2].final_rmse), std::isnan(expected[2].final_rmse)) << engine.name;
        }
      }
    }
  }
}

// The whole way from settings to results: the self-check, several points of policies in one queue, and the host's
// share.
TEST(EmulatedLearners, GreedyValuesOnTheCardAreTheHosts) {
  Progress progress;
  double finite_values = 0;
  // The long walk has too many transitions for the card.
  for (const auto& [environment, gamma, features, hidden] : {std::tuple("racetrack", 1.0, "tabular", 0),
                                                             {"walk1000", 0.9, "tabular", 0},
                                                             {"two-state", 0.5, "random:d=3", 4},
                                                             {"cliff", 0.9, "tabular", 3}}) {
    SCOPED_TRACE(environment);
    const Mdp mdp = load_environment({environment, gamma});
    const LearnProblem problem(mdp, {.algorithm = Algorithm::q,
                                     .features = parse_feature_spec(features),
                                     .alphas = {0.03, 0.02},
                                     .hidden = hidden,
                                     .agents = 3,
                                     .steps = 150,
                                     .points = 7,
                                     .greedy_agents = 2});
    EmulatedCard card;
    WaveObserver observer{.judged_agents = [](int) { return 1; }};
    observer.judge = [too_large = mdp.states >= 1000](const std::vector<GreedyPolicy>& policies) {
      for (const GreedyPolicy& policy : policies) EXPECT_EQ(!policy.actions.empty(), too_large);
    };
    favourite(card.learn_engines, problem.job).open(problem.job, {})->run({0, 1, 0, 1}, observer);
    const SelfChecks checks{.learners = try_learn_engine};
    const Learning learning(problem, {card, 1, progress, checks});
    EXPECT_TRUE(learning.gains_from_mixed());
    const auto found = learning.run();
    EXPECT_FALSE(card.history.used.contains(general_engine));
    const auto expected = Learning(problem, {*card.cpu, 1, progress, checks}).run();
    for (int k = 0; k < 2 * 7; ++k) {
      const GreedyTally& own = found[k / 7].greedy[k % 7];
      const GreedyTally& hosts = expected[k / 7].greedy[k % 7];
      EXPECT_EQ(own.evaluated, k % 7 == 6 ? 3 : 2);
      EXPECT_EQ(own.may_not_finish, hosts.may_not_finish);
      EXPECT_EQ(own.value.count, hosts.value.count);
      EXPECT_NEAR(own.value.mean, hosts.value.mean, 1e-8 * std::abs(hosts.value.mean));
      finite_values += own.value.count;
    }
  }
  EXPECT_GT(finite_values, 30);
}

}  // namespace
}  // namespace qflip::testing
