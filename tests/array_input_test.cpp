#include "host/experiments/project/projector.hpp"
#include "host/input/file.hpp"
#include "host/input/inputs.hpp"
#include "host/model/features/features.hpp"
#include "tests/support/learners.hpp"

namespace qflip::testing {
namespace {

using ::testing::ElementsAre;

class Arrays : public ::testing::Test {
 protected:
  std::string give(const std::string& field, Array array) {
    const std::string name = "<" + field + ">";
    inputs.arrays[name] = std::move(array);
    inputs.checksums.erase(name);
    return name;
  }

  // Each of three states ends the episode at once. Their values are 1, 10 and 100.
  Mdp three_exits(const std::string& start) {
    Array table = Array::dense({0, 0, 3, 1, 1, 0, 1, 3, 1, 2, 1, 0, 3, 1, 10, 1, 1, 3, 1, 20, 2, 0, 3, 1, 100}, 5);
    table.header = {"State", "action", "next", "probability", "cost"};
    return load_environment({.name = give("env", table), .gamma = 1, .start = start});
  }

  Inputs inputs;
};

TEST_F(Arrays, AreReadAlikeInEitherOrderAndNothingIsTakenForAnIndex) {
  Array by_column = Array::dense({0, 1, 2, .5, .25, 7}, 2);
  by_column.row_stride = 1;
  by_column.column_stride = 3;
  for (const std::string& name : {give("a", Array::dense({0, .5, 1, .25, 2, 7}, 2)), give("b", by_column)})
    EXPECT_THAT(read_expected_matrix(name, {}).values, ElementsAre(0, .5, 1, .25, 2, 7));
  EXPECT_EQ(checksum_when_read("<a>").value(), checksum_when_read("<b>").value());
  (void)read_expected_matrix(give("b", Array::dense({0, .5, 1, .25, 2, 8}, 2)), {});
  EXPECT_NE(checksum_when_read("<a>"), checksum_when_read("<b>"));
  EXPECT_EQ(read_expected_matrix("<a>", {.takes_view = true}).borrowed, inputs.arrays["<a>"].values);
}

TEST_F(Arrays, MayBeSparse) {
  Array sparse = Array::dense({4, 5});
  sparse.rows = sparse.columns = 3;
  sparse.first_entry = {0, 1, 1, 2};
  sparse.column_of = {2, 0};
  EXPECT_THAT(read_expected_matrix(give("a", sparse), {}).values, ElementsAre(0, 0, 4, 0, 0, 0, 5, 0, 0));
  const FeatureTable table = make_features(built_in("fork"), parse_feature_spec("<a>"), Domain::states, 0);
  const std::vector<double> weights = {1, 10, 100, 0, 0, 0, 0, 0};
  EXPECT_EQ(linear_value(table, {0}, weights), 400);
  EXPECT_EQ(linear_value(table, {2}, weights), 5);
  sparse.column_of[1] = 3;
  EXPECT_THAT([&] { read_expected_matrix(give("a", sparse), {}); }, is_refused_with("<a>: expected a CSR matrix"));
}

TEST_F(Arrays, AreCheckedAsFilesAre) {
  EXPECT_THAT([] { Array::dense({1, 2, 3}, 2); }, is_refused_with("whole rows"));
  EXPECT_THAT([&] { read_vector(give("a", Array::dense({})), 1); }, is_refused_with("<a>: expected from 1"));
  EXPECT_THAT([&] { read_vector(give("a", Array::dense({1, NAN})), 2); },
              is_refused_with("<a>, row 1: expected a finite"));
  Array table = Array::dense({0, 0, 0, 1, 1, 1, 0, 0, .5, 1}, 5);
  EXPECT_THAT([&] { load_environment({.name = give("env", table)}); }, is_refused_with("<env>: expected a header"));
  table.header = {"state", "action", "next", "probability", "cost"};
  EXPECT_THAT([&] { load_environment({.name = give("env", table)}); },
              is_refused_with("<env>, row 1: the probabilities of state 1, action 0 sum to 0.5"));
}

TEST_F(Arrays, GiveStartProbabilitiesToSolversFitsAndLearners) {
  const Mdp mdp = three_exits(give("start", Array::dense({.7, .2, .1, 0})));
  const double value = .7 * 1 + .2 * 10 + .1 * 100;
  EXPECT_NEAR(OptimalValues(mdp).start_value(), value, 1e-12);
  const QTable table = exact_table(mdp, Weighting::visits);
  EXPECT_NEAR(start_value(mdp, table), value, 1e-12);
  EXPECT_NEAR(table.weights[1], .2, 1e-12);
  for (const bool by_svd : {false, true}) {
    const ProjectResult fits =
        project(mdp, {table}, parse_feature_spec("random:d=5"), {.trials = 9, .by_svd = by_svd}, cpu_executor());
    EXPECT_NEAR(fits.policy_value_median, value, 1e-12);
  }
  // An episode's cost has a standard deviation of 29. Uniform starts would give a mean of 37.
  for (const Algorithm algorithm : {Algorithm::td, Algorithm::q}) {
    LearnSettings settings;
    settings.algorithm = algorithm;
    settings.epsilon = 0;
    settings.agents = 200;
    settings.episodes = 500;
    const Outcome learned(mdp, algorithm == Algorithm::q ? "tabular" : "aggregate:d=1", settings);
    EXPECT_NEAR(algorithm == Algorithm::q ? learned.last().episode_cost.mean : learned.weights()[0], value, 1.5);
  }
}

TEST_F(Arrays, EqualStartProbabilitiesAreTheListOfTheirStates) {
  const Mdp mdp = three_exits(give("start", Array::dense({.5, 0, .5, 0})));
  EXPECT_THAT(mdp.starts, ElementsAre(0, 2));
  EXPECT_TRUE(mdp.start_weights.empty());
}

TEST_F(Arrays, BadStartProbabilitiesAreRefused) {
  for (const auto& [numbers, message] : {std::pair<std::vector<double>, std::string>{{.5, .5}, "each of the 4 states"},
                                         {{.5, .4, 0, 0}, "sum to 0.9"},
                                         {{1.5, -.5, 0, 0}, "the least is -0.5"},
                                         {{.5, 0, 0, .5}, "state 3 of <env> has no actions"}}) {
    const std::string start = give("start", Array::dense(numbers));
    EXPECT_THAT([&] { three_exits(start); }, is_refused_with(message));
  }
  EXPECT_THAT([&] { three_exits("absent.csv"); }, is_refused_with("there is no file"));
}

}  // namespace
}  // namespace qflip::testing
