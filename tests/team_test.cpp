#include <gtest/gtest.h>

#include "host/checks/doctor/doctor.hpp"
#include "host/experiments/project/random_fits.hpp"
#include "host/model/mdp/environment.hpp"
#include "kernels/backend_device.hpp"
#include "tests/support/threaded_backend.hpp"

namespace qflip::testing {
namespace {

class GpuKernelsOnThreads : public ::testing::TestWithParam<std::size_t> {};

TEST_P(GpuKernelsOnThreads, MatchTheReference) {
  BackendDevice<ThreadedBackend> device;
  const Check check = all_checks(false)[GetParam()];
  EXPECT_NO_THROW(check.run(device)) << check.name;
}

INSTANTIATE_TEST_SUITE_P(Doctor, GpuKernelsOnThreads, ::testing::Range<std::size_t>(0, all_checks(false).size()));

TEST(GpuKernelsOnThreadsLong, SplitAVectorAmongTeams) {
  BackendDevice<ThreadedBackend> device;
  const FlipJob job{.model = {.method = Method::sample, .actions = 2}, .n = span_length + 10, .dimensions = {99}};
  EXPECT_LT(verify_flips(device, job, 0, 1), 1e-12);
}

// The value of each trial's policy on the device, or nothing where the kernel left it to the host.
std::vector<std::optional<double>> resident_policy_values(const Mdp& mdp, const std::string& features, int trials) {
  BackendDevice<ThreadedBackend> device;
  const std::vector<QTable> tables = {exact_table(mdp, Weighting::uniform)};
  const RandomFits fits(mdp, tables, parse_feature_spec(features), 1, 0.3);
  const DamageMeter meter(mdp, tables[0], 0.3);
  const FitBatch batch = favourite(device.fit_engines, fits.job()).open(fits.job(), {trials})->run(0, trials, false);
  EXPECT_TRUE(batch.fits.empty());
  std::vector<std::optional<double>> values;
  for (int k = 0; k < trials; ++k) {
    const double found = fits.damage_of(batch, k, meter).policy_value;
    const double expected = meter.measure(fits.reference(k)).policy_value;
    EXPECT_TRUE(found == expected || std::abs(found / expected - 1) < 1e-9) << found << " against " << expected;
    values.push_back(batch.outcomes[k].stage == FitStage::evaluated ? std::optional(found) : std::nullopt);
  }
  return values;
}

TEST(ResidentFitsOnThreads, EvaluateATracksPoliciesWithoutTheHost) {
  const auto values =
      resident_policy_values(load_environment({.name = "racetrack", .max_speed = 1}), "rbf:d=8,width=3", 8);
  const auto infinite = std::ranges::count(values, std::optional<double>(INFINITY));
  EXPECT_EQ(std::ranges::count(values, std::optional<double>()), 0);
  EXPECT_TRUE(infinite > 0 && infinite < 8) << infinite;
}

// A corridor takes a sweep for each state. Copies of its transitions use up the kernel's work, and then its room.
TEST(ResidentFitsOnThreads, LeaveLongAndLargeChainsToTheHost) {
  const auto corridor = [](int length, int copies) {
    std::vector<MdpTransition> rows;
    for (int k = 0; k < length * copies; ++k)
      rows.push_back({k % length, 0, smaller(k % length + 1, length - 1), 1, 1, k % length + 1 == length});
    Mdp mdp = assemble_mdp(std::move(rows), false);
    mdp.starts = {0};
    return resident_policy_values(mdp, "random:d=1", 1)[0];
  };
  EXPECT_EQ(corridor(20, 1), 20);
  EXPECT_EQ(corridor(70, 450), std::nullopt);
  EXPECT_EQ(corridor(3, most_policy_edges), std::nullopt);
}

// CTest runs this alone, and expects ThreadSanitizer to object.
TEST(PlantedRace, DISABLED_MissingBarrier) {
  std::array<int, team_size> written{};
  int total = 0;
  ThreadLauncher::launch({1, team_size}, [&](auto& team, int, int) {
    team.for_each(team_size, [&](int i) { written[i] = 1; });
    const int sum = team.sum(team_size, [&](int i) { return written[(i + 1) % team_size]; });
    if (team.leads()) total = sum;
  });
  EXPECT_LE(total, team_size);
}

}  // namespace
}  // namespace qflip::testing
