#include "host/checks/doctor/doctor.hpp"
#include "kernels/cpu/dispatch.hpp"
#include "tests/support/fixtures.hpp"

namespace qflip::testing {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool thorough = false;  // the large cases would take minutes
#else
constexpr bool thorough = true;
#endif

class EveryInstructionSet : public ::testing::TestWithParam<std::size_t> {};

TEST_P(EveryInstructionSet, MatchesTheReference) {
  const Check check = all_checks(thorough)[GetParam()];
  for (const auto& device : cpu::open_devices()) {
    EXPECT_NO_THROW(check.run(*device)) << check.name << " on " << device->info().name;
  }
}

INSTANTIATE_TEST_SUITE_P(Doctor, EveryInstructionSet, ::testing::Range<std::size_t>(0, all_checks(thorough).size()));

TEST(LeastSquares, IsAccurateForRandomShapesAndModels) {
  const RandomStream stream(11, Purpose::q_values, 0);
  for (Uint64 round = 0; round < 200; ++round) {
    const RandomBlock bits = stream[round];
    const int n = static_cast<int>(2 + bits[0] % 130);
    const int widest =
        bits[1] % 2 == 0 ? std::max(2, n - static_cast<int>(bits[2] % 4)) : static_cast<int>(2 + bits[2] % (n - 1));
    const FlipJob job{.model = {.seed = round,
                                .basis = static_cast<Basis>(bits[3] % 4),
                                .density = bits[3] / 4 % 2 == 0 ? 0.03 : 0.3,
                                .intercept = bits[3] / 8 % 3 == 0,
                                .q_source = static_cast<QSource>(bits[3] / 24 % 3)},
                      .n = n,
                      .dimensions = {widest / 2, widest}};
    EXPECT_NO_THROW(verify_flips(cpu_executor().device, job, 0, 3)) << "round " << round;
  }
}

// One square Gaussian matrix in a thousand has a condition number beyond float32.
TEST(LeastSquares, IsAccurateInTheIllConditionedTail) {
  for (const Basis basis : {Basis::gaussian, Basis::uniform}) {
    const FlipJob job{.model = {.basis = basis}, .n = 16, .dimensions = {15, 16}};
    EXPECT_LT(verify_flips(cpu_executor().device, job, 0, 10'000), 1e-8);
  }
}

// The last correction is predicted and not measured, so it is held to the reference where convergence is slowest.
TEST(LeastSquares, StopsEarlyOnlyWhereThatIsAccurate) {
  for (const Basis basis : {Basis::gaussian, Basis::uniform}) {
    for (const FlipJob& job : {FlipJob{{.basis = basis}, 40, {26, 32}}, {{.basis = basis}, 74, {40, 60, 66}}})
      EXPECT_LT(verify_flips(cpu_flip_engine(job), job, 0, thorough ? 1000 : 20), 6e-9);
  }
}

TEST(Sorting, SplitsValuesOfEveryMagnitude) {
  std::vector<double> q;
  for (int i = 0; i < 5000; ++i) q.push_back(i % 3 == 0 ? 0.5 : std::exp2(-(i * 37 % 1009) / 4.0));
  const FlipJob job{{.method = Method::sample, .q_source = QSource::given},
                    5000,
                    {4999},
                    std::make_shared<const std::vector<double>>(q)};
  for (const auto& device : cpu::open_devices()) EXPECT_NO_THROW(verify_flips(*device, job, 0, 1));
}

TEST(LeastSquares, SeldomNeedsTheStableSolver) {
  const FlipJob job{.n = 150, .dimensions = {45, 149, 150}};
  for (const CellTally& cell : cpu_flip_engine(job).open(job, {1})->run(0, 200).cells) {
    EXPECT_LE(static_cast<int>(cell.stable_solves.sum), 2);
  }
}

TEST(LeastSquares, ABasisIsTheFirstColumnsOfAWiderOne) {
  const auto basis = [](int d) {
    const FlipJob job{.n = 37, .dimensions = {d}};
    return cpu_flip_engine(job).open(job, {1})->inspect(9, 1).front().basis;
  };
  std::vector<float> wide = basis(20);
  wide.resize(std::size_t{37} * 6);
  EXPECT_EQ(basis(6), wide);
}

TEST(Doctor, CatchesEachKindOfFault) {
  const std::vector<std::function<void(TrialRecord&)>> faults = {
      [](TrialRecord& record) { record.q[3] += 1e-15; },       [](TrialRecord& record) { record.basis[9] *= -1; },
      [](TrialRecord& record) { record.fits[0][1] = NAN; },    [](TrialRecord& record) { record.fits[1][1] += 1e-6; },
      [](TrialRecord& record) { ++record.outcomes[0].flips; }, [](TrialRecord& record) { ++record.bins[2].pairs; }};
  FaultyDevice device;
  const auto check = [&] { try_flip_engine(device.flip_engines.front(), {{.ratio_bins = 4}, 30, {5, 9}}); };
  EXPECT_NO_THROW(check());
  for (const auto& fault : faults) {
    device.spoil_record = fault;
    EXPECT_THROW(check(), std::runtime_error);
  }
}

}  // namespace
}  // namespace qflip::testing
