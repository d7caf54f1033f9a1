// No decision of `project` depends on the values' scale, on a huge value elsewhere, or on how things are numbered.
#include <fstream>
#include <numeric>
#include <random>

#include "host/experiments/project/floating_tally.hpp"
#include "host/experiments/project/projector.hpp"
#include "host/experiments/project/svd_fit.hpp"
#include "host/model/features/features.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/mdps.hpp"
#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

constexpr int tied_states = 12;
constexpr int tied_actions = 3;

// Costs are whole tenths, and actions 0 and 1 of every third state are alike, so there are true ties of every kind.
std::vector<MdpTransition> transitions_with_ties(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<MdpTransition> rows;
  for (int state = 0; state < tied_states; ++state) {
    int next = 0;
    double cost = 0;
    for (int action = 0; action < tied_actions; ++action) {
      if (action != 1 || state % 3 != 0) {
        next = static_cast<int>(random() % tied_states);
        cost = static_cast<double>(1 + random() % 4) / 10;
      }
      rows.push_back({state, action, next, 0.5, cost});
      rows.push_back({state, action, state, 0.5, cost, true});
    }
  }
  return rows;
}

Mdp started_at(std::vector<MdpTransition> rows, int start = 0) {
  Mdp mdp = assemble_mdp(std::move(rows), /*maximises=*/false);
  mdp.starts = {start};
  return mdp;
}

ProjectResult project_exact(const Mdp& mdp, const std::string& features, double regret_threshold = 0.1) {
  return project(mdp, {exact_table(mdp, Weighting::uniform)}, parse_feature_spec(features),
                 {.trials = 30, .regret_threshold = regret_threshold}, cpu_executor());
}

// A row of features for each state, with a copy for each action.
Damage damage_by_state(const Mdp& mdp, const std::vector<Int64>& row_of_state, const Matrix& rows) {
  const QTable table = exact_table(mdp, Weighting::uniform);
  FeatureTable features = table_of_rows(rows, row_of_state);
  features.copies = mdp.actions();
  return DamageMeter(mdp, table, 0.1).measure(fit_by_svd(mdp, features, table));
}

TEST(ProjectTies, ScalingEveryCostChangesNoDecision) {
  for (const char* features : {"tabular", "aggregate:d=4", "poly:degree=11", "rbf:d=5,width=0.6", "random:d=9"}) {
    const ProjectResult plain = project_exact(started_at(transitions_with_ties(1)), features);
    for (const double scale : {1e-200, 3e-7, 7.0, 1e200}) {
      std::vector<MdpTransition> rows = transitions_with_ties(1);
      for (MdpTransition& row : rows) row.payoff *= scale;
      const ProjectResult scaled = project_exact(started_at(rows), features, 0.1 * scale);
      SCOPED_TRACE(fmt::format("{} times {}", features, scale));
      for (int k = 0; k < measure_count; ++k) EXPECT_NEAR(scaled.estimates[k].mean, plain.estimates[k].mean, 1e-8) << k;
      EXPECT_NEAR(scaled.regret.mean / scale, plain.regret.mean, 1e-9);
      EXPECT_NEAR(scaled.regret.se.value_or(0) / scale, plain.regret.se.value_or(0), 1e-9);
      EXPECT_NEAR(scaled.policy_value_median / scale, plain.policy_value_median, 1e-9);
    }
  }
}

// The new action is never chosen, and makes three more pairs in each state, none of which flips.
TEST(ProjectTies, AnActionWithAHugePenaltyChangesNoDecision) {
  for (const char* features : {"tabular", "aggregate:d=4", "hat:d=4", "tile:tilings=2,tiles=2", "rbf:d=12,width=0.6"}) {
    const ProjectResult plain = project_exact(started_at(transitions_with_ties(2)), features);
    for (const double penalty : {1e9, 3.4e38, 1e250}) {
      std::vector<MdpTransition> rows = transitions_with_ties(2);
      for (int state = 0; state < tied_states; ++state) rows.push_back({state, tied_actions, state, 1, penalty, true});
      const ProjectResult masked = project_exact(started_at(rows), features);
      SCOPED_TRACE(fmt::format("{} with {}", features, penalty));
      for (const Measure measure : {Measure::changed, Measure::regret_over, Measure::all_kept})
        EXPECT_NEAR(masked[measure].mean, plain[measure].mean, 1e-12);
      for (const Measure measure : {Measure::flip, Measure::tied})
        EXPECT_NEAR(masked[measure].mean, plain[measure].mean / 2, 1e-12);
      EXPECT_NEAR(masked.regret.mean, plain.regret.mean, 1e-9);
      EXPECT_NEAR(masked.policy_value_median, plain.policy_value_median, 1e-9);
    }
  }
}

TEST(ProjectTies, APenaltyStaysWithTheFeaturesThatCoverIt) {
  const Mdp mdp = mdp_of("cost", "0,0,0,1,0.9,1 0,1,0,1,0.1,1 1,0,1,1,1e38,1 1,1,1,1,0.5,1", 1);
  const QTable table = exact_table(mdp, Weighting::uniform);
  const Matrix indicators{.rows = 4, .columns = 3, .values = {0, 0, 1, 0, 1, 0, 1, 0, 0, 0, 1, 0}};
  const Fit fit = fit_by_svd(mdp, table_of_rows(indicators, {0, 1, 2, 3}), table);
  EXPECT_NEAR(fit.q[0], 0.9, 1e-15);
  EXPECT_NEAR(fit.q[1], 0.3, 1e-15);
  EXPECT_EQ(DamageMeter(mdp, table, 0.3).measure(fit)[Measure::all_kept], 1);
}

TEST(ProjectTies, RenumberingStatesAndActionsChangesNothing) {
  Matrix features{.rows = tied_states, .columns = 3};
  for (int state = 0; state < tied_states; ++state)
    features.values.insert(features.values.end(), {1, state % 2 * 0.7, state < 4 ? 1.0 : 0.0});
  double ties = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::vector<MdpTransition> rows = transitions_with_ties(seed);
    for (MdpTransition& row : rows) row.terminated = true;  // so that the fits are often equal
    std::vector<Int64> ids(tied_states);
    std::iota(ids.begin(), ids.end(), 0);
    const Damage plain = damage_by_state(started_at(rows), ids, features);
    const auto renumbered = [](int state) { return (5 * state + 3) % tied_states; };
    for (MdpTransition& row : rows)
      row = {renumbered(row.state), (row.action + 1) % tied_actions, renumbered(row.next), 0.5, row.payoff, true};
    for (int state = 0; state < tied_states; ++state) ids[renumbered(state)] = state;
    const Damage shuffled = damage_by_state(started_at(rows, renumbered(0)), ids, features);
    EXPECT_THAT(shuffled.shares, ::testing::Pointwise(::testing::DoubleNear(1e-12), plain.shares)) << seed;
    EXPECT_NEAR(shuffled.policy_value, plain.policy_value, 1e-12);
    ties += plain.shares[static_cast<int>(Measure::tied)];
  }
  EXPECT_GT(ties, 0);
}

TEST(ProjectTies, MeansThatCancelToZeroTie) {
  const Mdp mdp = mdp_of("cost", "0,0,0,1,.1,1 0,1,0,1,.7,1 1,0,1,1,.2,1 1,1,1,1,-.4,1 2,0,2,1,-.3,1 2,1,2,1,-.3,1", 1);
  EXPECT_NEAR(project_exact(mdp, "aggregate:d=1")[Measure::tied].mean, 2.0 / 3, 1e-12);
}

// State 0 may stop, or go on to 0.1 + 0.2 − 0.3, which rounding makes 6·10⁻¹⁷. The fit goes on.
TEST(ProjectTies, ValuesThatCancelToZeroTie) {
  const Mdp mdp = mdp_of("cost", "0,0,1,1,0,0 0,1,0,1,0,1 1,0,2,1,-.3,0 2,0,3,1,.2,0 3,0,3,1,.1,1", 1);
  const QTable table = exact_table(mdp, Weighting::uniform);
  EXPECT_EQ(DamageMeter(mdp, table, 0).measure({{-1, 0, 0, 0, 0}, std::vector<double>(5)})[Measure::changed], 0);
}

// Each action's fit is a multiple of one Gaussian, which is 10⁻¹²⁶ at the far state.
TEST(ProjectTies, TheTailOfAGaussianStillOrdersActions) {
  const Mdp mdp = mdp_of("cost", "0,0,0,1,1,1 0,1,0,1,2,1 1,0,1,1,1,1 1,1,1,1,2,1", 1);
  EXPECT_EQ(project_exact(mdp, "rbf:d=1,width=0.0415")[Measure::all_kept].mean, 1);
}

TEST(ProjectTies, APenaltyDoesNotHideThePolicysValue) {
  const Mdp mdp = mdp_of("cost", "0,0,1,1,0.1,0 0,1,1,1,0.9,0 1,0,1,1,1,1 1,1,1,1,1e9,1", 1);
  for (const char* features : {"tabular", "aggregate:d=2"})
    EXPECT_NEAR(project_exact(mdp, features).policy_value_median, 1.1, 1e-12);
}

TEST(FloatingTally, KeepsNumbersOfAnySizeInAnyOrder) {
  FloatingTally forward;
  FloatingTally backward;
  const std::array values = {0.0, 1e-250, 2e-250, 3e-250, 9e-250};
  for (std::size_t k = 0; k < values.size(); ++k) {
    forward.add(values[k]);
    backward.add(values[values.size() - 1 - k]);
  }
  EXPECT_NEAR(forward.estimate().mean / 1e-250, 3, 1e-12);
  EXPECT_NEAR(forward.estimate().se.value() / 1e-250, std::sqrt(12.5 / 5), 1e-12);
  EXPECT_EQ(pack(forward), pack(backward));
}

class ProjectFiles : public Program {
 protected:
  void write(const std::string& name, const std::string& text) { std::ofstream(folder / name) << text; }

  // The first row of results.csv.
  std::map<std::string, double> results_of(const std::string& arguments) {
    EXPECT_EQ(run("project --no-plots --overwrite --out p " + arguments), 0) << read("stderr");
    const std::string text = read("p/results.csv");
    const auto lines = split(text, '\n');
    const auto names = split(lines.at(0), ',');
    const auto cells = split(lines.at(1), ',');
    std::map<std::string, double> results;
    for (std::size_t k = 0; k < names.size(); ++k) results[std::string(names[k])] = to_number(cells[k]).value_or(NAN);
    return results;
  }
};

TEST_F(ProjectFiles, AMaskedOrUnavailableActionHidesNoDamage) {
  write("ones.csv", "f1\n1.0\n1.0\n");
  for (const char* mask : {"-1e9", "-inf", "nan", ""}) {
    write("q.csv", fmt::format("left,right,banned\n1.0,0.2,{0}\n0.2,1.0,{0}\n", mask));
    auto results = results_of("--q q.csv --features ones.csv --sense reward");
    EXPECT_EQ(results["changed_mean"], 0.5) << mask;
    EXPECT_NEAR(results["regret_mean"], 0.4, 1e-12) << mask;
  }
}

// With its gap left out, action a fits as 2 and b as 2.5, so states 0 and 2 take a. That is wrong in state 2 alone.
TEST_F(ProjectFiles, UnavailableActionsAreLeftOutOfTheFitAndOfEveryChoice) {
  write("q.csv", "a,b,c\n1,4,inf\ninf,2.5,inf\n3,1,inf\ninf,inf,inf\n");
  write("by-state.csv", "f\n1\n1\n1\n1\n");
  write("by-pair.csv", "f,g\n1,0\n0,1\n7,7\n7,7\n0,1\n7,7\n1,0\n0,1\n7,7\n7,7\n7,7\n7,7\n");
  for (const char* features : {"by-state.csv", "by-pair.csv", "aggregate:d=1"}) {
    auto results = results_of(fmt::format("--q q.csv --features {} --sense cost", features));
    EXPECT_NEAR(results["changed_mean"], 1.0 / 3, 1e-12) << features;
    EXPECT_NEAR(results["regret_mean"], 2.0 / 3, 1e-12) << features;
    EXPECT_NEAR(results["rel_sq_error_mean"], 6.5 / 33.25, 1e-12) << features;
  }
  EXPECT_EQ(results_of("--q q.csv --features random:d=5 --sense cost --trials 20")["all_kept"], 1);
  write("as-many-pairs.csv", "a,b\n1,4\nnan,nan\n3,1\nnan,nan\n");
  EXPECT_EQ(results_of("--q as-many-pairs.csv --features by-state.csv --sense cost")["d"], 2);
  expect_refusal("project --q q.csv --features tabular --sense reward", "infinitely good reward");
  write("w.csv", "w\n0\n0\n0\n1\n");
  expect_refusal("project --q q.csv --features tabular --sense cost --weights w.csv", "has an available action");
}

TEST_F(ProjectFiles, AUsersValuesAreComparedExactly) {
  write("q.csv", "a,b\n1,1.0000000000000002\n5,1\n");
  EXPECT_EQ(results_of("--q q.csv --features aggregate:d=1 --sense cost")["changed_mean"], 0.5);
  write("q.csv", "a,b\n0.5,0.8\n5,1\n");
  EXPECT_EQ(results_of("--q q.csv --features aggregate:d=1 --sense cost --regret 0.3")["regret_over_mean"], 0);
}

// The fit takes the safe 0.01 at the start, and so gives up the 0.2 that lies beyond. No regret reaches 0.3.
TEST_F(ProjectFiles, ShowsALossThatIsBelowTheThreshold) {
  write("m.csv",
        "state,action,next,probability,reward,terminated\n0,0,1,1,0,0\n0,1,0,1,0.01,1\n"
        "1,0,1,1,-0.2,1\n1,1,1,1,0.2,1\n");
  auto results = results_of("--env m.csv --gamma 1 --features aggregate:d=1");
  EXPECT_EQ(results["regret_over_mean"], 0);
  EXPECT_NEAR(results["regret_mean"], 0.095, 1e-12);
  EXPECT_NEAR(results["policy_value_median"], 0.01, 1e-12);
  EXPECT_NEAR(results["optimal_value"], 0.2, 1e-12);
  EXPECT_THAT(read("stdout"), ::testing::ContainsRegex("regret_mean.*policy_value_median +optimal_value"));
}

}  // namespace
}  // namespace qflip::testing
