// The exact answers of each rule, and evaluation of one policy while another acts.
#include "api/experiments.hpp"
#include "host/model/exact/exploring.hpp"
#include "host/model/features/features.hpp"
#include "tests/support/learners.hpp"

namespace qflip::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

// Action a leads to state a, and pays 1. The target always takes action 1, the behaviour is random, and the one feature
// is 1 in state 0 and 2 in state 1. So μ = (½, ½), V = 1/(1 − γ), and (I − γP)φ = (1 − 2γ, 2 − 2γ).
class DoublingFeature : public ::testing::Test {
 protected:
  DoublingFeature() {
    folder.write("phi.csv", "phi\n1\n2\n");
    folder.write("target.csv", "action\n1\n1\n");
  }

  static Mdp mdp_at(double gamma) { return mdp_of("cost", "0,0,0,1,1,0 0,1,1,1,1,0 1,0,0,1,1,0 1,1,1,1,1,0", gamma); }

  [[nodiscard]] LearnSettings off_policy(LearnSettings settings) const {
    settings.features = parse_feature_spec(folder / "phi.csv");
    settings.policy = folder / "target.csv";
    settings.behaviour = "random";
    return settings;
  }

  // Where a rule with these traces in the two states has no expected update.
  static double weight_with_traces(double gamma, double first, double second) {
    return (first + second) / (first * (1 - 2 * gamma) + second * (2 - 2 * gamma));
  }

  ScratchFolder folder;
};

TEST_F(DoublingFeature, EachRuleHasItsFixedPointInClosedForm) {
  using enum Algorithm;
  const Mdp mdp = mdp_at(0.9);
  const double emphasis = (0.5 + 0.9 * 0.5) / (1 - 0.9);
  const double mixed_emphasis = 0.5 * 0.5 + 0.5 * emphasis;
  const double with_lambda = weight_with_traces(0.9, 0.5, (1 + 0.45 * 0.5) / (1 - 0.45));
  for (const auto& [algorithm, lambda, weight] :
       {std::tuple(td, 0.0, -7.5),
        {gtd2, 0.0, -7.5},
        {lstd, 0.5, with_lambda},
        {tdrc, 0.5, with_lambda},
        {td, 1.0, 6.0},
        {true_value, 0.0, 6.0},
        {residual, 0.0, -0.6 / 0.68},
        {etd, 0.0, weight_with_traces(0.9, 0.5, 2 * emphasis)},
        {etd, 0.5, weight_with_traces(0.9, 0.5, (2 * mixed_emphasis + 0.45 * 0.5) / (1 - 0.45))}}) {
    const LearnProblem problem(mdp, off_policy({.algorithm = algorithm, .lambdas = {lambda}}));
    EXPECT_THAT(problem.fixed_points.at(0), Pointwise(DoubleNear(1e-9), {weight, 2 * weight}))
        << rule_info(algorithm).name << lambda;
  }
}

// A = 2.5 − 3γ.
TEST_F(DoublingFeature, TdIsUnstableFromFiveSixthsOnAndHasNoFixedPointThere) {
  for (const auto& [gamma, rate] : {std::pair(0.5, 0.0), {0.83, 0.0}, {0.84, 0.02}, {0.9, 0.2}}) {
    const Mdp mdp = mdp_at(gamma);
    EXPECT_NEAR(LearnProblem(mdp, off_policy({})).exact[0].growth_rate.value(), rate, 1e-12);
    for (const Algorithm stable : {Algorithm::gtd2, Algorithm::etd, Algorithm::lstd, Algorithm::residual})
      EXPECT_EQ(LearnProblem(mdp, off_policy({.algorithm = stable})).exact[0].growth_rate, 0);
  }
  const Mdp edge = mdp_at(5.0 / 6);
  EXPECT_EQ(LearnProblem(edge, off_policy({})).exact[0].fixed_point, -1);
}

// Cut after one step, even the target's own episodes update only state 0, where A = 1 − 2γ.
TEST_F(DoublingFeature, StabilityIsNotClaimedWhereACutMayUndoIt) {
  const Mdp mdp = mdp_at(0.9);
  for (const auto& [algorithm, stable] : {std::pair(Algorithm::td, false), {Algorithm::gtd2, true}}) {
    const Outcome outcome(
        mdp, folder / "phi.csv",
        {.algorithm = algorithm, .policy = folder / "target.csv", .agents = 2, .max_episode_steps = 1});
    EXPECT_EQ(count_diverged(outcome.results[0]), stable ? 0 : 2);
    EXPECT_EQ(outcome.problem.exact[0].growth_rate, stable ? std::optional(0.0) : std::nullopt);
  }
}

// With C = 2.5 and A = −0.2, TDC's matrix [A, C − A; ηA, ηC] has the determinant ηA² and the trace A + ηC.
TEST_F(DoublingFeature, TdcNeedsItsSecondWeightsToKeepUp) {
  const Mdp mdp = mdp_at(0.9);
  const LearnProblem problem(mdp, off_policy({.algorithm = Algorithm::tdc, .etas = {0.07, 0.09}}));
  EXPECT_NEAR(problem.exact[0].growth_rate.value(), (0.2 - 0.07 * 2.5) / 2, 1e-12);
  EXPECT_EQ(problem.exact[1].growth_rate, 0);
}

TEST_F(DoublingFeature, TheProjectedBellmanErrorIsThatOfTheWeight) {
  const Mdp mdp = mdp_at(0.9);
  const Outcome outcome(mdp, folder / "phi.csv", off_policy({.agents = 1, .steps = 50, .measures_rmspbe = true}));
  EXPECT_NEAR(outcome.last().rmspbe.mean, std::abs(1.5 + 0.2 * outcome.weights()[0]) / std::sqrt(2.5), 1e-12);
}

TEST_F(DoublingFeature, TheExpectedUpdateIsGeometric) {
  const Mdp mdp = mdp_at(0.9);
  const LearnProblem problem(
      mdp, off_policy({.alphas = {0.1}, .steps = 300, .points = 3, .init = "2", .weight_curves = true}));
  for (int point = 0; point < 3; ++point)
    EXPECT_NEAR(problem.exact[0].expected_weights.at(point), -7.5 + 9.5 * std::pow(1.02, 100 * (point + 1)), 1e-8);
}

TEST_F(DoublingFeature, EachLearnerApproachesItsOwnFixedPoint) {
  const Mdp mdp = mdp_at(0.4);
  for (const RuleInfo& rule : all_rules) {
    if (!rule.has(Trait::behaviour) || rule.has(Trait::needs_ends)) continue;
    LearnSettings settings = off_policy({.algorithm = rule.algorithm, .agents = 16, .steps = 50'000, .points = 1});
    if (rule.has(Trait::lambda)) settings.lambdas = {0, 0.6};
    if (rule.has(Trait::step_size)) settings.alphas = {0.001};
    const Outcome outcome(mdp, folder / "phi.csv", settings);
    for (int setting = 0; setting < std::ssize(settings.lambdas); ++setting)
      EXPECT_NEAR(outcome.weights(setting)[0], outcome.problem.fixed_points.at(setting)[0], 0.01) << rule.name;
  }
}

TEST(OffPolicy, MonteCarloApproachesTheTargetsValuesUnderTheBehavioursVisits) {
  // Either action ends at once half the time. Action 0 stays and costs 1, and action 1 changes state and costs 3.
  const Mdp mdp = mdp_of(
      "cost", "0,0,0,.5,1,0 0,0,0,.5,1,1 0,1,1,.5,3,0 0,1,1,.5,3,1 1,0,1,.5,1,0 1,0,1,.5,1,1 1,1,0,.5,3,0 1,1,0,.5,3,1",
      1);
  const Outcome outcome(mdp, "tabular",
                        {.algorithm = Algorithm::mc,
                         .alphas = {0.002},
                         .agents = 64,
                         .episodes = 10'000,
                         .points = 1,
                         .behaviour_epsilon = 0.5});
  // The visits solve x = (1, 0) + x·[⅜, ⅛; ⅛, ⅜].
  EXPECT_THAT(outcome.problem.state_shares, Pointwise(DoubleNear(1e-12), {5.0 / 6, 1.0 / 6}));
  EXPECT_THAT(outcome.weights(), Pointwise(DoubleNear(0.08), {2, 2}));
}

TEST(OffPolicy, ABehaviourMustCoverTheTarget) {
  const Mdp mdp = built_in("two-state");
  EXPECT_THAT([&] { LearnProblem(mdp, {.policy = "random", .behaviour = "optimal"}); },
              is_refused_with("never takes action 1 in state 0"));
  EXPECT_TRUE(LearnProblem(mdp, {.policy = "random", .behaviour = "optimal", .behaviour_epsilon = 0.1}).off_policy);
  EXPECT_FALSE(LearnProblem(mdp, {.policy = "random", .behaviour = "random"}).off_policy);
}

TEST(OffPolicy, AnInfiniteValueThatOnlyTheBehaviourMeetsIsRefused) {
  const Mdp mdp = mdp_of("cost", "0,0,0,1,1,1 0,1,1,1,1,0 1,0,1,1,1,0 1,1,1,1,1,1", 1);
  const ScratchFolder folder;
  folder.write("target.csv", "action\n0\n0\n");
  EXPECT_THAT([&] { LearnProblem(mdp, {.policy = folder / "target.csv", .behaviour = "random"}); },
              is_refused_with("reaches state 1"));
}

TEST(Baird, BringsItsDefaultsAndIsCalledUnstableBeforeItRuns) {
  const Result result = learn({{"env", "baird"}, {"algo", "td,tdc"}, {"agents", 2}, {"steps", 1}});
  EXPECT_THAT(result.table().numbers("rmse_start"), ::testing::Each(DoubleNear(5.318432, 1e-6)));
  EXPECT_THAT(result.table().numbers("diverged"), ::testing::Each(0));
  EXPECT_THAT(result.tables.at("values").numbers("mu"), ::testing::Each(DoubleNear(1.0 / 7, 1e-12)));
  EXPECT_THAT(result.summary, HasSubstr("update of td with baird features, λ = 0 is unstable"));
  EXPECT_THAT(result.summary, ::testing::Not(HasSubstr("update of tdc")));
  const Result table = learn({{"env", "baird"}, {"features", "tabular"}, {"init", 2}, {"agents", 2}, {"steps", 1}});
  EXPECT_NEAR(table.table().numbers("rmse_start")[0], 2, 1e-12);
  EXPECT_THAT(table.summary, ::testing::Not(HasSubstr("unstable")));
  EXPECT_THAT([] { learn({{"env", "baird"}, {"algo", "n-step"}}); }, is_refused_with("only on policy"));
}

TEST(Cliff, TakesThirteenStepsAndAFallLeadsBackToTheStart) {
  const Mdp cliff = built_in("cliff");
  const OptimalValues optimal(cliff);
  EXPECT_EQ(std::pair(cliff.states, cliff.pairs()), std::pair(48, 192));
  EXPECT_NEAR(cliff.shown(optimal.start_value()), -13, 1e-12);
  EXPECT_NEAR(cliff.shown(optimal.q(4 * 36 + 1)), -113, 1e-12);
  EXPECT_NEAR(cliff.shown(optimal.q(4 * 30 + 2)), -113, 1e-12);
}

// Q(s, a) = c + (1 − ε)·min Q(s′, ·) + ε·mean Q(s′, ·), by plain iteration.
TEST(Cliff, TheBestExploringValuesSolveTheirBellmanEquation) {
  const Mdp cliff = built_in("cliff");
  std::vector<double> q(cliff.pairs());
  std::vector<double> values(cliff.states + 2);
  for (int sweep = 0; sweep < 300; ++sweep) {
    for (int state = 0; state < cliff.states; ++state) {
      cliff.for_each_q(state, values.data(), [&](int pair, double value) { q[pair] = value; });
      const std::span own(&q[cliff.first_pair[state]], 4);
      values[state] = 0.9 * std::ranges::min(own) + 0.1 * (own[0] + own[1] + own[2] + own[3]) / 4;
    }
  }
  EXPECT_THAT(best_exploring_q(cliff, OptimalValues(cliff), 0.1).value(), Pointwise(DoubleNear(1e-8), q));
}

TEST(NStep, ItsKnownFixedPointsRunFromTdToMonteCarlo) {
  const Mdp walk = built_in("walk1000");
  const LearnProblem problem(
      walk, {.algorithm = Algorithm::n_step, .features = parse_feature_spec("aggregate:d=10"), .n_steps = {1, 1000}});
  EXPECT_THAT(problem.rmse_fixed_point, Pointwise(DoubleNear(1e-6), {.116735, .054377}));
}

TEST(NStep, ALearnerApproachesTheFixedPointOfItsOwnN) {
  const Mdp walk = built_in("walk19");
  const Outcome outcome(walk, "aggregate:d=2",
                        {.algorithm = Algorithm::n_step,
                         .alphas = {1e-3},
                         .agents = 16,
                         .episodes = 15'000,
                         .points = 1,
                         .n_steps = {1, 3, 9}});
  const auto rightmost =
      std::ranges::find(outcome.problem.targets, 18, [](const Probe& probe) { return probe.site.row; });
  for (int setting = 0; setting < 3; ++setting) {
    EXPECT_NEAR(-outcome.weights(setting)[1],
                outcome.problem.fixed_points[setting][rightmost - outcome.problem.targets.begin()], 0.02);
  }
}

// One step to the end pays 1, so TV = 1. A table projects nothing away.
TEST(ProjectedBellmanError, InATableIsTheBellmanError) {
  const Mdp chain = mdp_of("reward", "0,0,2,1,0,0 2,0,2,1,1,1", 1);
  const Outcome stepped(chain, "tabular", {.alphas = {0.25}, .agents = 1, .episodes = 1, .measures_rmspbe = true});
  EXPECT_NEAR(stepped.last().rmspbe.mean, std::sqrt(0.5 * 0.25 * 0.25 + 0.5 * 0.75 * 0.75), 1e-12);
  const Outcome solved(chain, "tabular",
                       {.algorithm = Algorithm::lstd, .agents = 1, .episodes = 1, .measures_rmspbe = true});
  EXPECT_EQ(solved.last().rmspbe.count, 1);
  EXPECT_LT(solved.last().rmspbe.mean, 1e-6);
}

}  // namespace
}  // namespace qflip::testing
