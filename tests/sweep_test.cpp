#include <sstream>

#include "host/checks/reproduce/flip_figures.hpp"
#include "host/experiments/sweep/outputs.hpp"
#include "tests/support/fixtures.hpp"

namespace qflip::testing {
namespace {

SweepCell one_cell(FlipModel model, int n, int d, Int64 trials) {
  return Sweep({.model = model, .sizes = {n}, .dimensions = {d}, .trials = trials}, cpu_executor()).run().cells.front();
}

// The band is narrow enough that a bias of .005 would fail.
void expect_mean(const Estimate& estimate, double expected, double slack = 2e-5) {
  const double band = 4 * estimate.se.value() + slack;
  EXPECT_NEAR(estimate.mean, expected, band);
  EXPECT_GT(std::abs(estimate.mean + 0.005 - expected), band);
}

TEST(Sweep, BothMethodsGiveTheKnownMeans) {
  for (const Method method : {Method::lstsq, Method::sample}) {
    for (const auto& [n, d, rate] : {std::tuple(10, 3, .40384), {10, 8, .22694}, {20, 19, .10749}, {100, 30, .39736}}) {
      const SweepCell cell = one_cell({.method = method}, n, d, 2'000'000 / n);
      expect_mean(cell.flip, rate);
      expect_mean(cell.rel_sq_error, 1 - cell.ratio());
      EXPECT_EQ(cell.tied.mean, 0);
    }
  }
}

TEST(Sweep, SamplingHasTheSpreadOfSolving) {
  const SweepCell solved = one_cell({}, 60, 20, 30'000);
  const SweepCell sampled = one_cell({.method = Method::sample}, 60, 20, 30'000);
  EXPECT_NEAR(sampled.flip.sd.value() / solved.flip.sd.value(), 1, 0.025);
}

TEST(Sweep, RademacherBasesTie) {
  const SweepCell cell = one_cell({.basis = Basis::rademacher}, 10, 3, 200'000);
  expect_mean(cell.flip, 0.3420, 4e-4);  // from 400,000 trials of NumPy's pinv
  expect_mean(cell.tied, 1.0 / 8);       // two rows of three signs are equal
  EXPECT_GT(cell.rank_deficient, 0);
}

TEST(Sweep, ACompleteBasisFlipsNothing) {
  for (const Method method : {Method::lstsq, Method::sample})
    EXPECT_EQ(one_cell({.method = method}, 70, 70, 100).flip.mean, 0);
}

TEST(Sweep, AConstantBasisTiesEverything) {
  for (const int n : {9, 99}) {
    const SweepCell cell = one_cell({.intercept = true, .actions = 3}, n, 1, 10);
    EXPECT_DOUBLE_EQ(cell.tied.mean, 1);
    EXPECT_NEAR(cell.best_kept.value().mean, 1.0 / 3, 1e-12);
  }
}

TEST(Sweep, EveryModelApproachesItsLimit) {
  for (const FlipModel model : {FlipModel{.intercept = true},
                                {.basis = Basis::rademacher},
                                {.basis = Basis::sparse},
                                {.q_source = QSource::normal},
                                {.q_source = QSource::exponential},
                                {.basis = Basis::uniform, .q_source = QSource::normal}}) {
    const SweepCell cell = one_cell(model, 500, 150, 1000);
    EXPECT_NEAR(cell.flip.mean, cell.flip_limit.value(), 0.0025);
  }
}

TEST(Sweep, BestActionsAreKeptAtTheKnownRates) {
  for (const auto& [d, actions, rate] :
       {std::tuple(120, 5, .3168), {120, 10, .19}, {320, 5, .5293}, {320, 10, .3713}}) {
    expect_mean(one_cell({.method = Method::sample, .actions = actions}, 400, d, 30'000).best_kept.value(), rate, 6e-4);
  }
}

TEST(Sweep, AMillionEntriesAreCountedIn64Bits) {
  EXPECT_NEAR(one_cell({.method = Method::sample}, 1'000'000, 300'000, 2).flip.mean, .39665, 0.0015);
}

TEST(Sweep, TheUnitsOfAGivenQDoNotMatter) {
  const auto flips = [](double scale) {
    return Sweep({.model = {.q_source = QSource::given},
                  .sizes = {4},
                  .dimensions = {2},
                  .given_q = {2 * scale, 3 * scale, 2 * scale, -scale}},
                 cpu_executor())
        .run()
        .cells[0]
        .flip.mean;
  };
  EXPECT_GT(flips(1), 0.1);
  EXPECT_EQ(flips(1), flips(1e300));
  EXPECT_EQ(flips(1), flips(1e-300));
}

TEST(Sweep, OneHugeValueDoesNotTieTheRest) {
  const auto with = [](double outlier) {
    return Sweep({.model = {.basis = Basis::rademacher, .q_source = QSource::given},
                  .sizes = {8},
                  .dimensions = {3},
                  .trials = 100'000,
                  .given_q = {0.1, 0.7, 0.3, outlier, 0.9, 0.5, 0.2, 0.8}},
                 cpu_executor())
        .run()
        .cells[0];
  };
  const SweepCell cell = with(1e9);
  expect_mean(cell.flip, 0.305, 1e-3);
  EXPECT_NEAR(cell.flip.mean, with(1e4).flip.mean, 2e-4);
  EXPECT_NEAR(cell.tied.mean, with(1e4).tied.mean, 2e-4);
}

// A square basis flips nothing unless it is singular, which none of the first hundred is.
TEST(Sweep, ATargetIsNotMetByASpreadNotYetSeen) {
  const auto cell = [](Basis basis, Int64 trials) {
    return Sweep({.model = {.basis = basis}, .sizes = {24}, .dimensions = {24}, .trials = trials, .target_se = 1e-5},
                 cpu_executor())
        .run()
        .cells[0];
  };
  EXPECT_EQ(cell(Basis::rademacher, 100).flip.mean, 0);
  EXPECT_TRUE(cell(Basis::rademacher, 100).short_of_target);
  EXPECT_GT(cell(Basis::rademacher, 1'000'000).rank_deficient, 0);
  EXPECT_EQ(cell(Basis::gaussian, 1'000'000).trials, 100);
}

TEST(Sweep, AnyThreadCountGivesTheSameBytes) {
  const auto tables = [](Method method, int threads, Uint64 seed) {
    const SweepResult result = Sweep({.model = {.seed = seed, .method = method, .ratio_bins = 7, .actions = 2},
                                      .sizes = {12, 90},
                                      .ratios = {0.3, 1},
                                      .trials = 777},
                                     cpu_executor(threads))
                                   .run();
    std::ostringstream text;
    write_csv(text, collect(cell_table(result)));
    write_csv(text, collect(bin_table(result)));
    return text.str();
  };
  for (const Method method : {Method::lstsq, Method::sample}) {
    for (const int threads : {2, 7}) EXPECT_EQ(tables(method, 1, 0), tables(method, threads, 0));
    EXPECT_NE(tables(method, 1, 0), tables(method, 1, 1));
  }
}

TEST(Sweep, RatiosRoundToTheNearestAndRepeatsMerge) {
  const std::vector<FlipJob> jobs = make_jobs({.sizes = {50, 10, 10}, .ratios = {0.29, 0.25, 0.3}});
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_EQ(jobs[0].dimensions, std::vector{3});
  EXPECT_EQ(jobs[1].dimensions, (std::vector{13, 15}));
}

TEST(Sweep, MemoryIsBounded) {
  const auto bytes = [](const FlipJob& job) { return cpu_flip_engine(job).plan(job, 1'000'000'000).bytes; };
  constexpr int n = 100'000'000;
  const FlipJob sampled{.model = {.method = Method::sample}, .n = n, .dimensions = {5}};
  EXPECT_LT(bytes(sampled), Int64{26} * n);
  const FlipJob binned{.model = {.method = Method::sample, .ratio_bins = 10}, .n = n, .dimensions = {5}};
  EXPECT_LT(bytes(binned), Int64{29} * n);
  EXPECT_LT(bytes({.n = 600, .dimensions = {570}}), 10'000'000);
}

TEST(Sweep, AGpuThatFailsItsSelfCheckRunsNothing) {
  FaultyDevice device;
  device.claims_gpu = true;
  device.spoil_record = [](TrialRecord& record) { ++record.outcomes[0].flips; };
  device.spoil_tallies = [](auto&&...) { ADD_FAILURE() << "the job ran"; };
  Progress silent;
  const auto sweep = [&] { (void)Sweep({.sizes = {10}, .dimensions = {3}}, {device, 1, silent, self_checks}).run(); };
  EXPECT_THAT(sweep, ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr("self-check")));
}

// Shifts every trial's flips, so that the mean moves and the spread does not.
void plant_bias(const FlipJob& job, Int64 trials, FlipTallies& tallies) {
  const auto shift = static_cast<Uint128>(0.005 * job.n * (job.n - 1) / 2);
  for (CellTally& cell : tallies.cells) {
    cell.flips += {shift * trials, 2 * shift * cell.flips.sum + shift * shift * trials};
  }
}

TEST(Reproduce, TheCheckCatchesAPlantedBiasAtItsFewestTrials) {
  FaultyDevice device;
  device.spoil_tallies = plant_bias;
  Progress silent;
  int caught = 0;
  for (const Claim& claim :
       figure3().prepare({.trials = fewest_checked_trials}, {device, 2, silent, self_checks})().claims) {
    caught += claim.name.starts_with("fig3b") && !claim.holds() ? 1 : 0;
    EXPECT_TRUE(!claim.name.starts_with("fig3c") || claim.holds()) << claim.name;
  }
  EXPECT_GE(caught, 17);
}

TEST(Reproduce, NanIsNotAsExpected) { EXPECT_FALSE((Claim{"x", std::nullopt, NAN, 1, 0}.holds())); }

}  // namespace
}  // namespace qflip::testing
