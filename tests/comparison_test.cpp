// Several methods in one run, their ranking, and what `learn` writes besides its curves.
#include <sstream>

#include "api/experiments.hpp"
#include "host/statistics.hpp"
#include "tests/support/learners.hpp"
#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

Result learn_walk5(Settings settings) {
  settings.insert({{"env", "walk5"}, {"agents", 8}, {"episodes", 10}, {"points", 1}, {"device", "cpu"}});
  return learn(settings);
}

TEST(Comparing, CoversTheCombinationsThatMakeSense) {
  const DataFrame table =
      learn_walk5(
          {{"algo", "td,mc,lstd,n-step,tdc"}, {"lambda", "0,0.9"}, {"alpha", 0.1}, {"n-step", "2,3"}, {"eta", 2}})
          .table();
  EXPECT_THAT(table.texts("algo"), ElementsAre("td", "td", "mc", "lstd", "lstd", "n-step", "n-step", "tdc", "tdc"));
  EXPECT_THAT(table.texts("lambda"), ElementsAre("0", "0.9", "", "0", "0.9", "", "", "0", "0.9"));
  EXPECT_THAT(table.texts("alpha"), ElementsAre("0.1", "0.1", "0.1", "", "", "0.1", "0.1", "0.1", "0.1"));
  EXPECT_THAT(table.texts("n_step"), ElementsAre("", "", "", "", "", "2", "3", "", ""));
  EXPECT_THAT(table.texts("eta"), ElementsAre("", "", "", "", "", "", "", "2", "2"));
  EXPECT_THAT(table.numbers("setting"), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8));
}

TEST(Comparing, RefusesWhatAppliesToNoRuleOrCannotBeCompared) {
  for (const auto& [settings, cause] : std::vector<std::pair<Settings, std::string>>{
           {{{"algo", "td,mc"}, {"eta", 2}}, "`eta` applies only"},
           {{{"algo", "mc,n-step"}, {"lambda", 0.5}}, "`lambda` applies only"},
           {{{"algo", "td,etd"}, {"n-step", 2}}, "`n-step` applies only"},
           {{{"algo", "lstd,rlstd"}, {"init", 1}}, "has no step size"},
           {{{"algo", "td,n-step"}, {"behaviour", "random"}}, "`behaviour` applies only"},
           {{{"algo", "q"}, {"target-period", 5}}, "only with `hidden`"},
           {{{"algo", "td,q"}}, "cannot be compared"},
           {{{"init", Array::dense({1, 2})}}, "5"},
           {{{"init", "nan"}}, "`init`"}}) {
    EXPECT_THAT([&] { learn_walk5(settings); }, is_refused_with(cause));
  }
}

TEST(Comparing, ASettingGivesTheSameNumbersInAListAsAlone) {
  const DataFrame all =
      learn_walk5({{"algo", "mc,td"}, {"features", {"hat:d=2,3", "tabular"}}, {"alpha", 0.2}, {"alpha-decay", "5,50"}})
          .table();
  ASSERT_EQ(all.rows(), 12);
  for (int row = 0; row < 12; ++row) {
    const Result alone = learn_walk5({{"algo", all.texts("algo")[row]},
                                      {"features", all.texts("features")[row]},
                                      {"alpha", 0.2},
                                      {"alpha-decay", all.numbers("alpha_decay")[row]}});
    EXPECT_NEAR(alone.table().numbers("rmse_mean")[0], all.numbers("rmse_mean")[row], 1e-14);
  }
}

// One-step TD, and true online TD at λ = 0, are TD(0).
TEST(Comparing, RulesMeetTheSameRandomNumbers) {
  const DataFrame ranking =
      learn_walk5({{"algo", "td,n-step,true-online"}, {"n-step", 1}, {"alpha", 0.1}}).tables.at("ranking");
  EXPECT_GT(ranking.numbers("score_se")[0], 1e-3);
  for (const int place : {1, 2}) {
    EXPECT_NEAR(ranking.numbers("difference")[place], 0, 1e-14);
    EXPECT_NEAR(ranking.numbers("difference_se")[place], 0, 1e-14);
  }
}

// One episode pays 1 or 3, so a step of α from zero leaves the error 2 − α or 2 − 3α.
TEST(Comparing, APairedErrorIsThatOfTheAgentsDifferences) {
  const Mdp bet = mdp_of("cost", "0,0,0,0.5,1,1 0,0,0,0.5,3,1", 1);
  const Outcome outcome(bet, "tabular", {.alphas = {0.5, 0.4}, .agents = 100, .episodes = 1, .paired_agents = 100});
  const double own = standard_error(outcome.last(0).rmse).value();
  EXPECT_NEAR(own, 0.05, 0.002);
  EXPECT_NEAR(paired_standard_error(outcome.results[0], outcome.results[1], Score::rmse).value(), own / 5, 1e-12);
  const Outcome sampled(bet, "tabular", {.alphas = {0.5, 0.4}, .agents = 1600, .episodes = 1, .paired_agents = 100});
  EXPECT_NEAR(paired_standard_error(sampled.results[0], sampled.results[1], Score::rmse).value(), own / 20, 1e-12);
}

TEST(Comparing, TheCriterionChoosesBetweenLearningSoonAndEndingNear) {
  for (const auto& [criterion, alpha, column] :
       {std::tuple("final", 0.1, "rmse_mean"), {"mean", 0.4, "rmse_run_mean"}}) {
    const Result result = learn_walk5(
        {{"alpha", "0.1,0.4"}, {"agents", 200}, {"episodes", 120}, {"points", 120}, {"criterion", criterion}});
    const DataFrame& ranking = result.tables.at("ranking");
    EXPECT_EQ(ranking.numbers("alpha")[0], alpha);
    EXPECT_EQ(ranking.numbers("score")[0], std::ranges::min(result.tables.at("sensitivity").numbers(column)));
    const std::vector<double> errors = result.table().numbers("rmse_mean");
    EXPECT_NEAR(result.table().numbers("rmse_run_mean")[2], (errors[0] + errors[1] + errors[2]) / 3, 1e-12);
  }
}

TEST(Comparing, MethodsThatAreMadeAgainToSaveMemoryGiveTheSameBytes) {
  const Mdp walk = built_in("walk19");
  const ComparisonSettings settings{
      {Algorithm::td, Algorithm::lstd}, parse_feature_specs("rbf:d=3,5,width=4"), {.agents = 4, .episodes = 5}};
  const auto tables = [&](Int64 most_bytes) {
    const LearnComparison comparison(walk, settings, most_bytes);
    const std::vector<SettingResult> results = comparison.run(cpu_executor());
    EXPECT_EQ(comparison.contenders()[0].problem->bytes() == 0, most_bytes == 0);
    std::ostringstream text;
    write_csv(text, collect(curve_table(comparison.contenders(), results)));
    write_csv(text, collect(weight_table(comparison.contenders(), results)));
    return text.str();
  };
  EXPECT_EQ(tables(0), tables(1 << 30));
}

TEST(ReportedErrors, TheWeightingChangesThemAndNotWhatIsLearned) {
  const Result visits = learn_walk5({{"init", 0.5}, {"features", "aggregate:d=2"}});
  const Result uniform = learn_walk5({{"init", 0.5}, {"features", "aggregate:d=2"}, {"error-weighting", "uniform"}});
  EXPECT_NEAR(visits.table().numbers("rmse_start")[0], .192450, 1e-6);
  EXPECT_NEAR(uniform.table().numbers("rmse_start")[0], std::sqrt(2.0) / 6, 1e-12);
  EXPECT_NEAR(uniform.table().numbers("rmse_best")[0], std::sqrt(0.5) / 6, 1e-12);
  EXPECT_EQ(uniform.tables.at("weights").numbers("weight_mean"), visits.tables.at("weights").numbers("weight_mean"));
  EXPECT_EQ(uniform.table().numbers("rmspbe_mean"), visits.table().numbers("rmspbe_mean"));
}

TEST(ReportedErrors, AreThoseOfTheLearnedValues) {
  for (const Settings& model :
       {Settings{{"features", "poly:degree=0"}}, {{"features", "rbf:d=3,width=1"}}, {{"hidden", 3}}}) {
    Settings settings = {{"agents", 1}, {"error-weighting", "uniform"}};
    settings.insert(model.begin(), model.end());
    const Result result = learn_walk5(settings);
    const DataFrame& values = result.tables.at("values");
    EXPECT_THAT(values.numbers("state"), ElementsAre(1, 2, 3, 4, 5));
    EXPECT_THAT(values.numbers("mu"), Pointwise(DoubleNear(1e-12), {1. / 9, 2. / 9, 3. / 9, 2. / 9, 1. / 9}));
    double sq_error = 0;
    for (int k = 0; k < 5; ++k) {
      EXPECT_NEAR(values.numbers("true_value")[k], (k + 1) / 6.0, 1e-12);
      sq_error += square(values.numbers("learned_mean")[k] - (k + 1) / 6.0) / 5;
    }
    EXPECT_NEAR(result.table().numbers("rmse_mean")[0], std::sqrt(sq_error), 1e-9);
    EXPECT_GT(result.table().numbers("rmse_start")[0], 0);
    EXPECT_THAT(result.table().numbers("at"), ElementsAre(10));
  }
}

TEST(FirstWeights, AreInTheUsersSenseAndOrder) {
  const Result result = learn({{"env", "boyan"},
                               {"features", "hat:d=4"},
                               {"init", Array::dense({0, -8, -16, -24})},
                               {"alpha", 1e-9},
                               {"agents", 1},
                               {"episodes", 1}});
  EXPECT_NEAR(result.table().numbers("rmse_start")[0], 0, 1e-12);
  EXPECT_THAT(result.tables.at("weights").numbers("weight_mean"), Pointwise(DoubleNear(1e-6), {0, -8, -16, -24}));
  const std::vector<double> by_copy = {1, 2, 3, 4};
  for (const char* features : {"hat:d=2", "poly:degree=1", "tabular"}) {
    const Result control = learn({{"env", "two-state"},
                                  {"algo", "q"},
                                  {"features", features},
                                  {"init", Array::dense(by_copy)},
                                  {"alpha", 1e-9},
                                  {"agents", 1},
                                  {"steps", 1}});
    EXPECT_THAT(control.tables.at("weights").numbers("weight_mean"), Pointwise(DoubleNear(1e-6), by_copy));
  }
}

TEST(DefaultStep, ApproachesTheValuesUnderEveryRuleInAnyUnitsOfTheFeatures) {
  const Mdp cliff = load_environment({.name = "cliff", .gamma = 0.9});
  const ScratchFolder folder;
  for (const double unit : {0.01, 100.0}) {
    std::string rows = "one,row,column\n";
    for (int state = 0; state < 48; ++state)
      rows += fmt::format("{},{},{}\n", unit, unit * std::floor(state / 12.0), unit * (state % 12) / 4);
    folder.write("phi.csv", rows);
    for (const RuleInfo& rule : all_rules) {
      if (!rule.has(Trait::step_size) || rule.has(Trait::controls)) continue;
      LearnSettings settings{.algorithm = rule.algorithm, .epsilon = 0.2, .agents = 8, .episodes = 300, .points = 1};
      if (rule.has(Trait::lambda)) settings.lambdas = {0, 0.9};
      if (rule.has(Trait::eta)) settings.etas = {1, 8};
      if (rule.has(Trait::behaviour)) settings.behaviour_epsilon = 0.2;
      const Outcome outcome(cliff, folder / "phi.csv", settings);
      for (const SettingResult& result : outcome.results) {
        EXPECT_EQ(count_diverged(result), 0) << rule.name;
        // The residual gradient's own minimum is further from the values than zero is.
        if (rule.fixed_point == FixedPoint::residual) continue;
        EXPECT_LT(result.points.back().rmse.mean, outcome.problem.rmse_start.value()) << rule.name << ' ' << unit;
      }
    }
  }
}

// An ε-greedy policy gets −51 along the edge, and −21 at best.
TEST(DefaultStep, ApproachesAGoodPolicyOnTheCliffUnderEveryRule) {
  const Mdp cliff = built_in("cliff");
  for (const RuleInfo& rule : all_rules) {
    if (!rule.has(Trait::controls) || rule.fixed_point == FixedPoint::none) continue;
    const Outcome outcome(cliff, "tabular",
                          {.algorithm = rule.algorithm, .agents = 4, .points = 5, .greedy_agents = 0});
    EXPECT_LT(outcome.last().episode_cost.mean, 70) << rule.name;
  }
}

TEST_F(Program, TheWrittenFeaturesGiveTheSameRunAgain) {
  for (const auto& [job, features, file] : {std::tuple("--algo lstd", "random:d=30", "features.npy"),
                                            {"--algo q", "tile:tilings=2,tiles=12", "features.npz"}}) {
    const std::string command =
        fmt::format("learn --env walk19 --agents 2 --episodes 3 --no-plots --overwrite {} --features ", job);
    ASSERT_EQ(run(command + features + " --out o"), 0) << read("stderr");
    const std::string weights = read("o/weights.csv");
    ASSERT_EQ(run(command + "o/" + file + " --out o"), 0) << read("stderr");
    EXPECT_EQ(read("o/weights.csv"), weights);
  }
}

TEST_F(Program, AComparisonSurvivesAKillBetweenItsMethods) {
  const std::string job =
      "learn --env walk19 --algo td,mc,n-step --features hat:d=3,5 --alpha 0.01,0.02 --agents 64 --episodes 300 "
      "--points 2 --device cpu --no-plots";
  ASSERT_EQ(run(job + " --out alone"), 0) << read("stderr");
  run(job + " --threads 1 --out o", until_saved("o", "TERM"));
  ASSERT_EQ(run("learn --resume --out o"), 0) << read("stderr");
  for (const char* file : {"/results.csv", "/ranking.csv", "/values.csv"})
    EXPECT_EQ(read(std::string("o") + file), read(std::string("alone") + file));
  ASSERT_EQ(run(job + " --dry-run"), 0) << read("stderr");
  EXPECT_THAT(read("stdout"), ::testing::AllOf(HasSubstr("n-step"), HasSubstr("hat:d=5"), HasSubstr("time")));
}

// A constant for each action fits that action's mean.
TEST(FittedQ, IsWrittenBesideItsTarget) {
  const DataFrame fitted =
      project({{"q", Array::dense({1, 10, 3, 20}, 2)}, {"sense", "reward"}, {"features", "poly:degree=0"}})
          .tables.at("fitted_q");
  EXPECT_THAT(fitted.numbers("q"), Pointwise(DoubleNear(1e-12), {2, 15, 2, 15}));
  EXPECT_THAT(fitted.numbers("target_q"), ElementsAre(1, 10, 3, 20));
}

TEST_F(Program, ReproducesTheTextbook) {
  ASSERT_EQ(
      run("reproduce fig6.2 cliff fig7.2 fig11.2 fig11.5 fig11.6 fig12.8 --check --trials 200 --no-plots --out o"), 0)
      << read("stdout") << read("stderr");
  EXPECT_THAT(read("stdout"), HasSubstr("21 of 21 measurements"));
}

TEST_F(Program, TheCommandThatReproducesAFigureGivesItsNumbers) {
  ASSERT_EQ(run("reproduce fig11.2 --trials 10 --seed 3 --out o"), 0) << read("stderr");
  const std::string report = read("o/report.html");
  const std::size_t start = report.find("<pre>qflip ") + 11;
  ASSERT_EQ(run(report.substr(start, report.find("</pre>") - start) + " --no-plots --out p"), 0) << read("stderr");
  EXPECT_TRUE(read("o/fig11_2.csv") == read("p/weight_curves.csv"));
  EXPECT_THAT(report, HasSubstr("alt=\"fig11_2\""));
}

}  // namespace
}  // namespace qflip::testing
