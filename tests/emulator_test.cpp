// The tuned CUDA kernels' own source, against the float64 references.
#include <gtest/gtest.h>

#include "host/checks/doctor/flip_checks.hpp"
#include "tests/support/emulated_backend.hpp"

namespace qflip::testing {
namespace {

const std::vector<FlipEngineType>& emulated_engines() {
  static EmulatedBackend backend;
  static const std::vector<FlipEngineType> engines = cuda::fast_flip_engines(backend);
  return engines;
}

const FlipEngineType& emulated(const std::string& name) {
  return *std::ranges::find(emulated_engines(), name, &FlipEngineType::name);
}

void expect_right(const std::string& engine, const FlipJob& job, int trials = 3) {
  ASSERT_TRUE(emulated(engine).suits(job)) << engine << ", N = " << job.n;
  EXPECT_NO_THROW(verify_flips(emulated(engine), job, 2, trials)) << engine;
}

int stable_solves(const std::string& engine, const FlipJob& job, int trials) {
  int count = 0;
  for (const CellTally& cell : emulated(engine).open(job, {trials})->run(0, trials).cells)
    count += static_cast<int>(cell.stable_solves.sum);
  return count;
}

class EmulatedEngine : public ::testing::TestWithParam<std::size_t> {};

// These are the cases that `doctor` gives a GPU.
TEST_P(EmulatedEngine, MatchesTheReferenceOnBothSidesOfEachBoundary) {
  const FlipCase group = flip_cases(/*thorough=*/false)[GetParam()];
  for (const FlipJob& job : group.jobs) {
    for (const FlipEngineType& engine : emulated_engines()) {
      if (engine.suits(job)) expect_right(engine.name, job);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Doctor, EmulatedEngine, ::testing::Range<std::size_t>(0, flip_cases(false).size()));

TEST(Emulated, EachJobTakesTheEngineThatSuitsIt) {
  std::vector<FlipEngineType> engines = emulated_engines();
  engines.push_back({general_engine});
  const auto choice = [&](FlipModel model, int n, std::vector<int> dimensions) {
    return favourite(engines, FlipJob{model, n, std::move(dimensions)}).name;
  };
  EXPECT_EQ(choice({.method = Method::sample}, 1024, {5}), "warp-sample");
  EXPECT_EQ(choice({.method = Method::sample}, 1025, {5}), "long-sample");
  EXPECT_EQ(choice({.basis = Basis::sparse}, 2048, {128}), "block-fit");
  EXPECT_EQ(choice({}, 2049, {128}), "grid");
  EXPECT_EQ(choice({}, 420, {21, 399}), "grid");
  EXPECT_EQ(choice({}, 5000, {500, 4500}), "grid-tf32");
  EXPECT_EQ(choice({}, 10'000, {9900}), "grid-cusolver");
  EXPECT_EQ(choice({}, 1'000'000, {3000}), general_engine);
}

TEST(Emulated, TheSelfCheckRunsTheJobsOwnInstance) {
  for (const FlipJob& job : {FlipJob{{.method = Method::sample, .actions = 3}, 600, {5, 300}},
                             {{.method = Method::sample}, 10'000'000, {5}},
                             {{}, 2000, {100}},
                             {{}, 5000, {500, 4500}},
                             {{.basis = Basis::uniform}, 9000, {9000}}}) {
    FlipEngineType engine = favourite(emulated_engines(), job);
    std::optional<FlipJob> tried;
    engine.open = [&, open = engine.open](const FlipJob& small, BatchPlan plan) {
      return open(tried.emplace(small), plan);
    };
    try_flip_engine(engine, job);
    EXPECT_EQ(engine.instance(tried.value()), engine.instance(job));
    EXPECT_LE(Int64{tried->n} * tried->dimensions.back(), 150'000) << "N = " << job.n;
  }
}

// One value far from the rest gives them all the same code.
TEST(Emulated, ValuesThatShareCodesAreComparedInFull) {
  for (const int n : {90, 1100}) {
    std::vector<double> q(n, 1.0);
    for (int i = 1; i < n; ++i) q[i] = 1e-14 * (i * 37 % (n / 2));
    const auto given = std::make_shared<const std::vector<double>>(q);
    expect_right(n == 90 ? "warp-sample" : "long-sample",
                 {{.method = Method::sample, .q_source = QSource::given, .ratio_bins = 3}, n, {1, n - 1, n}, given});
    expect_right("block-fit", {{.basis = Basis::rademacher, .q_source = QSource::given}, n, {1, 4}, given});
  }
}

TEST(Emulated, ALongArrayIsMergedInSeveralPasses) {
  for (const int n : {2 * 8704, 4 * 8704 + 1}) {
    EmulatedBackend backend;
    Memory<EmulatedBackend> memory;
    std::vector<Uint32> values;
    Uint64 expected = 0;
    std::array<Uint64, 500> seen{};
    for (int i = 0; i < n; ++i) {
      values.push_back(RandomStream(1, Purpose::q_values, 0)[i][0] % seen.size());
      expected += std::accumulate(seen.begin() + values.back() + 1, seen.end(), Uint64{0});
      ++seen[values.back()];
    }
    Uint64 found = 0;
    cuda::BlockMerge(backend, memory, n, 1)
        .count(1, {memory.copy_of(backend, values), n}, memory.rows<Uint32>(1, n), {&found, 1});
    EXPECT_EQ(found, expected);
  }
}

TEST(Emulated, AWideGramMatrixGoesInStrips) { expect_right("grid-tf32", {{}, 602, {40, 515}}, 1); }

// The stopping rule predicts, so it is held to the reference where convergence is slowest.
TEST(Emulated, NearlySquareBasesAreFittedOrGivenUp) {
  for (const Basis basis : {Basis::gaussian, Basis::uniform, Basis::rademacher})
    expect_right("block-fit", {{.basis = basis}, 16, {14, 15, 16}}, 300);
  expect_right("grid-tf32", {{}, 100, {80, 91}}, 20);
}

TEST(Emulated, FastEnginesSeldomGiveUp) {
  for (const Basis basis : {Basis::gaussian, Basis::uniform, Basis::rademacher, Basis::sparse}) {
    for (const char* engine : {"block-fit", "grid"})
      EXPECT_EQ(stable_solves(engine, {{.basis = basis, .density = 0.3, .intercept = true}, 60, {1, 18, 45}}, 8), 0)
          << engine;
  }
  EXPECT_GT(stable_solves("block-fit", {{.basis = Basis::sparse, .density = 0.01}, 60, {18}}, 8), 6);
}

TEST(Emulated, CatchesEachMissingBarrier) {
  const std::vector<std::pair<std::string, FlipJob>> cases = {
      {"block-fit", {{.ratio_bins = 40}, 70, {20, 50}}},
      {"grid", {{}, 40, {9, 20, 33}}},
      {"long-sample", {{.method = Method::sample}, 1100, {300}}}};
  std::set<std::string> tried;
  for (const auto& named : cases) {
    const std::string& engine = named.first;
    const FlipJob& job = named.second;
    std::set<std::string> met;
    emulator::barriers_met = &met;
    expect_right(engine, job);
    for (const std::string& barrier : std::set(met)) {
      if (!tried.insert(barrier).second) continue;
      // A wrong index may stop the program, so each try is a process. Giving up on a fit would hide a wrong one.
      const auto run = [&] {
        emulator::skipped_barrier = barrier;
        verify_flips(emulated(engine), job, 0, 9);
        if (job.solves() && stable_solves(engine, job, 9) > 0) std::abort();
      };
      EXPECT_DEATH([&]() noexcept { run(); }(), "") << barrier;
    }
  }
  emulator::barriers_met = nullptr;
  EXPECT_GE(tried.size(), 14);
}

}  // namespace
}  // namespace qflip::testing
