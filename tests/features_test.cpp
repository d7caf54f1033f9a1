#include "host/model/features/features.hpp"

#include <set>

#include "host/model/features/space.hpp"
#include "host/model/mdp/racetrack.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/mdps.hpp"

namespace qflip::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

FeatureTable features_of(const Mdp& mdp, const std::string& spec, Domain domain = Domain::states) {
  return make_features(mdp, parse_feature_spec(spec), domain, 0);
}

std::vector<double> row_of(const FeatureTable& table, int row) {
  std::vector<double> values(table.columns);
  for_each_feature(table, row, [&](int j, double x) { values[j] = x; });
  return values;
}

TEST(Features, MatchTheirDefinitions) {
  const Mdp boyan = built_in("boyan");
  EXPECT_THAT(row_of(features_of(boyan, "hat:d=4"), 5), ElementsAre(0, 0.75, 0.25, 0));
  EXPECT_THAT(row_of(features_of(boyan, "hat:d=4"), 12), ElementsAre(0, 0, 0, 1));
  EXPECT_THAT(row_of(features_of(boyan, "poly:degree=2"), 3), ElementsAre(1, 0.25, 0.0625));
  EXPECT_THAT(row_of(features_of(boyan, "fourier:order=3"), 4), Pointwise(DoubleNear(1e-15), {1., 0.5, -0.5, -1.}));
  EXPECT_EQ(row_of(features_of(built_in("walk1000"), "aggregate:d=10"), 100)[1], 1);
  std::vector<double> gaussians = row_of(features_of(built_in("walk5"), "rbf:d=5,width=2"), 0);
  std::ranges::sort(gaussians);
  EXPECT_THAT(gaussians,
              Pointwise(DoubleNear(1e-15), {std::exp(-2), std::exp(-9 / 8.), std::exp(-.5), std::exp(-1 / 8.), 1.}));
}

TEST(Features, HaveTheirStatedSizes) {
  const Mdp track = built_in("racetrack");
  EXPECT_EQ(features_of(track, "poly:degree=3").columns, 35);
  EXPECT_EQ(features_of(track, "fourier:order=2").columns, 81);
  EXPECT_EQ(features_of(track, "fourier:order=1", Domain::pairs).copies, 9);
  EXPECT_EQ(features_of(track, "rbf:d=7,width=1", Domain::pairs).rows, 5004);
  EXPECT_EQ(features_of(track, "tile:tilings=8,tiles=4").values.size(), 8 * 556);
  double sum = 0;
  for (const double x : features_of(track, "random:d=50").values) sum += x * x;
  EXPECT_NEAR(sum / 556, 1, 0.03);
}

TEST(Features, CentresAreDistinctPointsOfThePapersGrid) {
  const Mdp track = built_in("racetrack");
  const Space space(track, true);
  ASSERT_EQ(space.grid_size(), 29'160);
  const std::vector<GridPoint> points = space.distinct_grid_points(29'160, RandomStream(0, Purpose::features, 0));
  EXPECT_EQ(std::set(points.begin(), points.end()).size(), 29'160);
}

TEST(Features, SevenTilesAnAxisTellSevenBySevenCellsApart) {
  std::string grid = "S......F\n";
  for (int row = 1; row < 7; ++row) grid += ".......#\n";
  const Mdp mdp = racetrack_mdp(parse_track(grid, "t"), 0.1, 1);
  const FeatureTable tiles = features_of(mdp, "tile:tilings=1,tiles=7");
  std::set<int> at_rest;
  for (int state = 0; state < mdp.states; ++state) {
    if (mdp.cars[state].row_speed == 0 && mdp.cars[state].column_speed == 0) at_rest.insert(tiles.column[state]);
  }
  EXPECT_EQ(at_rest.size(), 49);
}

// States that stay where they are, at the given rows of coordinates.
FeatureTable features_at(const std::string& spec_text, int axes, const std::vector<double>& values) {
  const int states = static_cast<int>(values.size()) / axes;
  std::string rows;
  for (int state = 0; state < states; ++state) rows += fmt::format("{0},0,{0},1,1,1 ", state);
  FeatureSpec spec = parse_feature_spec(spec_text);
  spec.coordinates =
      std::make_shared<const Matrix>(Matrix{.source = "xy", .rows = states, .columns = axes, .values = values});
  return make_features(mdp_of("cost", rows, 1), spec, Domain::states, 0);
}

TEST(Coordinates, GiveEachFamilyItsDefinition) {
  const std::vector<double> places = {10, -1, 20, 0, 30, 3};
  EXPECT_THAT(row_of(features_at("poly:degree=2", 2, places), 1), ElementsAre(1, 0.25, 0.0625, 0.5, 0.125, 0.25));
  EXPECT_THAT(row_of(features_at("fourier:order=1", 2, places), 1),
              Pointwise(DoubleNear(1e-15), {1., std::sqrt(0.5), 0., -std::sqrt(0.5)}));
  std::vector<double> gaussians = row_of(features_at("rbf:d=3,width=10/2", 2, places), 0);
  std::ranges::sort(gaussians);
  EXPECT_THAT(gaussians, Pointwise(DoubleNear(1e-15), {std::exp(-4), std::exp(-5 / 8.), 1.}));
}

TEST(Coordinates, TilesDependOnNeitherTheirUnitsNorTheStatesNumbers) {
  std::vector<double> whole;
  std::vector<double> other;
  for (int state = 0; state < 49; ++state) {
    whole.insert(whole.end(), {std::floor(state / 7.0), 1.0 * (state % 7)});
    other.insert(other.begin(), {0.1 * whole[whole.size() - 2] - 0.3, 1e-9 * whole.back()});
  }
  const std::vector<int> tiles = features_at("tile:tilings=1,tiles=7", 2, other).column;
  EXPECT_EQ(std::set(tiles.begin(), tiles.end()).size(), 49);
  const FeatureTable expected = features_at("tile:tilings=4,tiles=7", 2, whole);
  const FeatureTable found = features_at("tile:tilings=4,tiles=7", 2, other);
  for (int state = 0; state < 49; ++state) EXPECT_EQ(row_of(found, 48 - state), row_of(expected, state));
}

TEST(Coordinates, BadOnesAreRefused) {
  EXPECT_THAT([] { features_at("rbf:d=3,width=1", 1, {1, 2, 2}); }, is_refused_with("from 1 to 2"));
  EXPECT_THAT([] { features_at("rbf:d=1,width=1/2/3", 2, {1, 2, 3, 4}); },
              is_refused_with("each of the 2 coordinates"));
  EXPECT_THAT([] { features_at("poly:degree=1", 1, {1, NAN}); }, is_refused_with("xy"));
  EXPECT_THAT([] { features_at("hat:d=2", 1, {1, 2}); }, is_refused_with("applies only"));
  FeatureSpec spec = parse_feature_spec("poly:degree=1");
  spec.coordinates = std::make_shared<const Matrix>(Matrix{.source = "xy", .rows = 2, .columns = 1, .values = {1, 2}});
  EXPECT_THAT([&] { make_features(built_in("walk5"), spec, Domain::states, 0); }, is_refused_with("expected 5 rows"));
  EXPECT_THAT([&] { make_features(built_in("racetrack"), spec, Domain::states, 0); }, is_refused_with("to a track"));
}

TEST(Features, BadOnesAreRefused) {
  const Mdp track = built_in("racetrack");
  const ScratchFolder folder;
  folder.write("short.csv", "a,b\n1,2\n3,4\n");
  for (const auto& [spec, cause] :
       std::vector<std::pair<std::string, std::string>>{{"rbf:d=5", "needs width="},
                                                        {"rbf:d=5,sigma=1", "takes d= and width="},
                                                        {"rbf:d=1e9,width=1", "from 1 to 3240"},
                                                        {"fourier:order=200", "too large to hold"},
                                                        {"tile:tilings=2,tiles=1000", "too large to hold"},
                                                        {"hat:d=2,3", "one value"},
                                                        {"wavelet:d=2", "there is no file"},
                                                        {folder / "short.csv", "expected 556 rows"}}) {
    EXPECT_THAT([&] { features_of(track, spec); }, is_refused_with(cause));
  }
}

}  // namespace
}  // namespace qflip::testing
