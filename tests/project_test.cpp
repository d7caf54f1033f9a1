#include "host/checks/doctor/fit_checks.hpp"
#include "host/experiments/landscape/minima.hpp"
#include "host/experiments/learn/learning.hpp"
#include "host/experiments/project/projector.hpp"
#include "host/experiments/project/svd_fit.hpp"
#include "host/model/features/features.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/mdps.hpp"

namespace qflip::testing {
namespace {

FeatureTable by_pair(Int64 columns, std::vector<double> values) {
  return table_of_rows({.rows = 4, .columns = columns, .values = std::move(values)}, {0, 1, 2, 3});
}

TEST(Project, RandomBasesKeepTheTwoStatePolicyAtTheKnownRates) {
  const Mdp mdp = built_in("two-state");
  for (const auto& [d, rate] : {std::pair(1, .2942), {2, .3630}, {3, .5377}}) {
    const Estimate right =
        project(mdp, {exact_table(mdp, Weighting::uniform)}, parse_feature_spec(fmt::format("random:d={}", d)),
                {.trials = 600'000}, cpu_executor())[Measure::all_kept];
    const double band = 3 * right.se.value() + 2e-4;
    EXPECT_NEAR(right.mean, rate, band);
    EXPECT_GT(std::abs(right.mean + 0.005 - rate), band);
  }
}

TEST(Project, TheRacetrackTableHasItsKnownValues) {
  const Mdp track = built_in("racetrack");
  const LearnSettings greedy{.algorithm = Algorithm::q, .epsilon = 0.1, .alphas = {0.1}, .agents = 20};
  const LearnSettings boltzmann{.algorithm = Algorithm::q,
                                .temperature = std::array{75.0, 0.05, 0.9996},
                                .alphas = {0.5},
                                .alpha_decay = 300,
                                .agents = 20};
  using Known = std::vector<std::pair<double, std::array<double, 5>>>;
  for (const auto& [learner, known] :
       {std::pair(greedy, Known{{0.9, {.345, .464, .820, .588, .73}},
                                {1, {.243, .452, .802, .568, .70}},
                                {2, {.029, .318, .623, .349, .07}}}),
        {boltzmann, Known{{1, {.225, .478, .824, .734, .69}}, {3, {.007, .257, .393, .301, 0}}}}}) {
    const LearnProblem problem(track, with_target_defaults(learner));
    const std::vector<QTable> tables =
        learned_tables(track, Learning(problem, cpu_executor()).run().front(), Weighting::visits);
    for (const auto& [width, values] : known) {
      const ProjectResult result = project(track, tables, parse_feature_spec(fmt::format("rbf:d=100,width={}", width)),
                                           {.trials = 400}, cpu_executor());
      const std::array measures = {Measure::rel_sq_error, Measure::flip, Measure::changed, Measure::regret_over,
                                   Measure::never_finish};
      for (int k = 0; k < 5; ++k)
        EXPECT_NEAR(result[measures[k]].mean, values[k], k < 3 ? 0.05 : 0.1) << "width " << width << ", column " << k;
    }
  }
}

TEST(Project, UnitsAndRepeatsOfAFeatureChangeNothing) {
  const Mdp mdp = built_in("two-state");
  const QTable table = exact_table(mdp, Weighting::uniform);
  const Fit plain = fit_by_svd(mdp, by_pair(2, {1, 1, 0, 2, 1, 3, 0, 5}), table);
  const Fit scaled =
      fit_by_svd(mdp, by_pair(4, {1e-170, 1e170, 3, 0, 0, 2e170, 0, 0, 1e-170, 3e170, 3, 0, 0, 5e170, 0, 0}), table);
  EXPECT_EQ(scaled.rank, 2);
  EXPECT_THAT(scaled.q, ::testing::Pointwise(::testing::DoubleNear(1e-12), plain.q));
}

TEST(Project, AFitThatTiesSplitsEvenly) {
  const Mdp mdp = built_in("two-state");
  const QTable table = exact_table(mdp, Weighting::uniform);
  Damage damage = DamageMeter(mdp, table, 0.3).measure({{2.5, 2.5, 2.5, 2.5 + 1e-12}, {0, 0, 1e-12, 1e-12}});
  EXPECT_EQ(damage[Measure::flip], 0);
  EXPECT_EQ(damage[Measure::tied], 1);
  EXPECT_EQ(damage[Measure::changed], 0.5);
  EXPECT_NEAR(damage.policy_value, 3, 1e-12);
}

TEST(Project, ATableKeepsThePolicy) {
  const Mdp track = built_in("racetrack");
  const ProjectResult result =
      project(track, {exact_table(track, Weighting::uniform)}, FeatureSpec{}, {}, cpu_executor());
  EXPECT_EQ(result[Measure::changed].mean, 0);
  EXPECT_NEAR(result.policy_value_median, 4.985580, 1e-6);
}

TEST(Project, AnyThreadCountGivesTheSameNumbers) {
  const Mdp track = built_in("racetrack");
  const auto run = [&](int threads) {
    const ProjectResult result = project(track, {exact_table(track, Weighting::visits)},
                                         parse_feature_spec("rbf:d=20,width=3"), {.trials = 51}, cpu_executor(threads));
    return std::tuple(result[Measure::flip].mean, result[Measure::rel_sq_error].se, result.policy_value_median);
  };
  EXPECT_EQ(run(1), run(3));
}

// Spoils the outcomes of a device's first fit engine.
void spoil_first_fit_engine(Device& device, const std::function<void(FitOutcome&)>& spoil) {
  struct Spoiled : FitEngine {
    std::unique_ptr<FitEngine> real;
    std::function<void(FitOutcome&)> spoil;

    FitBatch run(Int64 first_trial, int trials, bool keeps_fits) override {
      FitBatch batch = real->run(first_trial, trials, keeps_fits);
      std::ranges::for_each(batch.outcomes, spoil);
      return batch;
    }
  };
  FitEngineType& type = device.fit_engines.front();
  type.open = [open = type.open, spoil](const FitJob& job, BatchPlan plan) {
    auto engine = std::make_unique<Spoiled>();
    engine->real = open(job, plan);
    engine->spoil = spoil;
    return engine;
  };
}

TEST(Project, AnEngineThatFailsItsSelfCheckGivesWayToTheGeneralOne) {
  const Mdp track = built_in("racetrack");
  const auto run = [&](const Executor& executor) {
    return project(track, {exact_table(track, Weighting::uniform)}, parse_feature_spec("rbf:d=20,width=2"),
                   {.trials = 20}, executor);
  };
  const ProjectResult right = run(cpu_executor());
  const std::vector<std::function<void(FitOutcome&)>> faults = {
      [](FitOutcome& outcome) { outcome.damage.flip *= 1.000001; },
      [](FitOutcome& outcome) { outcome.damage.regret *= 1.000001; },
      [](FitOutcome& outcome) { outcome.stage = FitStage::evaluated; },  // with no value for its policy
      [](FitOutcome& outcome) { outcome.stage = FitStage::unsolved; }};
  for (const auto& fault : faults) {
    FaultyDevice device;
    device.claims_gpu = true;
    spoil_first_fit_engine(device, fault);
    EXPECT_THROW(quick_fit_check().run(device), std::runtime_error);
    const ProjectResult found = run({device, 2, cpu_executor().progress, self_checks});
    EXPECT_THAT(device.history.used, ::testing::ElementsAre(general_engine));
    for (int k = 0; k < measure_count; ++k) EXPECT_NEAR(found.estimates[k].mean, right.estimates[k].mean, 1e-12);
    EXPECT_EQ(found.policy_value_median, right.policy_value_median);
  }
}

TEST(Project, TheEnginesAndTheSvdTieTheSameValues) {
  const Mdp track = load_environment({.name = "racetrack", .max_speed = 1});
  const auto run = [&](bool by_svd) {
    return project(track, {exact_table(track, Weighting::uniform)}, parse_feature_spec("rbf:d=15,width=0.5"),
                   {.trials = 40, .by_svd = by_svd}, cpu_executor());
  };
  const ProjectResult by_engine = run(false);
  const ProjectResult by_svd = run(true);
  for (int k = 0; k < measure_count; ++k) EXPECT_NEAR(by_engine.estimates[k].mean, by_svd.estimates[k].mean, 1e-4) << k;
}

Landscape landscape_of(const Mdp& mdp, const FeatureTable& features) {
  return find_minima(ErrorSurface(mdp, features, 0), 400, cpu_executor());
}

TEST(Landscape, HasThePapersMinima) {
  const Mdp mdp = built_in("two-state");
  const Landscape two = landscape_of(mdp, by_pair(1, {1, 0, 1, 0}));
  const Landscape one = landscape_of(mdp, by_pair(1, {0, 1, 0, 1}));
  ASSERT_EQ(std::pair(two.minima.size(), one.minima.size()), std::pair(2UL, 1UL));
  for (const auto& [minimum, weight, error, value] :
       {std::tuple(two.minima[0], 1, 4., 4), {two.minima[1], -1, 4.5, 2}, {one.minima[0], 2, 1, 2}}) {
    EXPECT_NEAR(minimum.weights[0], weight, 1e-6);
    EXPECT_NEAR(minimum.error, error, 1e-12);
    EXPECT_NEAR(minimum.policy_value, value, 1e-12);
  }
  EXPECT_NEAR(static_cast<double>(two.minima[0].starts), 200, 40);
}

// With rewards, both residuals are positive at w = 0, and the greedy term makes a V of E₂ there.
TEST(Landscape, FindsAMinimumOnTheEdgeBetweenCones) {
  const Mdp mdp = mdp_of("reward", "0,0,0,1,1,0 0,1,0,1,1,0 1,0,1,1,3,1 1,1,1,1,3,1", 0.5);
  const Landscape landscape = landscape_of(mdp, by_pair(2, {1, 0, -1, 0, 0, 1, 0, 1}));
  ASSERT_EQ(landscape.minima.size(), 1);
  EXPECT_EQ(landscape.minima[0].starts, 400);
  EXPECT_NEAR(landscape.minima[0].error, 1, 1e-10);
  EXPECT_THAT(landscape.minima[0].weights, ::testing::Pointwise(::testing::DoubleNear(1e-5), {0, -3}));
}

TEST(Landscape, AFlatValleyIsOneMinimum) {
  const Mdp mdp = built_in("two-state");
  EXPECT_EQ(landscape_of(mdp, by_pair(2, {1, 2, 0, 0, 1, 2, 0, 0})).minima.size(), 2);
}

}  // namespace
}  // namespace qflip::testing
