#include "host/checks/doctor/doctor.hpp"
#include "host/experiments/learn/learning.hpp"
#include "host/experiments/sweep/sweep.hpp"
#include "host/model/mdp/environment.hpp"
#include "tests/support/fixtures.hpp"

namespace qflip::testing {
namespace {

using Gpu = GpuTest;

TEST_F(Gpu, MatchesTheReference) {
  for (const Check& check : all_checks(true)) EXPECT_NO_THROW(check.run(*gpu)) << check.name;
}

// With more trials than one batch of the libraries, and than a grid's second axis would hold.
TEST_F(Gpu, SweepsAsTheCpuDoes) {
  for (const Method method : {Method::lstsq, Method::sample}) {
    const SweepSettings settings{
        .model = {.method = method}, .sizes = {20, 100}, .ratios = {0.3, 0.95}, .trials = 70'000};
    const SweepResult on_gpu = Sweep(settings, executor()).run();
    const SweepResult on_cpu = Sweep(settings, cpu_executor(usable_cores())).run();
    for (std::size_t cell = 0; cell < on_cpu.cells.size(); ++cell) {
      EXPECT_NEAR(on_gpu.cells[cell].flip.mean, on_cpu.cells[cell].flip.mean, 1e-6);
      EXPECT_NEAR(on_gpu.cells[cell].rel_sq_error.mean, on_cpu.cells[cell].rel_sq_error.mean, 1e-8);
    }
  }
}

TEST_F(Gpu, LearnsAsTheCpuDoes) {
  const Mdp track = load_environment({.name = "racetrack"});
  for (const auto& [algorithm, features, agents] : {std::tuple(Algorithm::td, "tabular", 300'000),
                                                    {Algorithm::td, "rbf:d=100,width=2", 70'000},
                                                    {Algorithm::lstd, "poly:degree=2", 20'000}}) {
    const LearnProblem problem(track, {.algorithm = algorithm,
                                       .features = parse_feature_spec(features),
                                       .lambdas = {0, 0.5},
                                       .agents = agents,
                                       .episodes = 50,
                                       .points = 2});
    const auto on_gpu = Learning(problem, executor()).run();
    const auto on_cpu = Learning(problem, cpu_executor(usable_cores())).run();
    for (int setting = 0; setting < 2; ++setting) {
      EXPECT_NEAR(on_gpu[setting].points[1].rmse.mean / on_cpu[setting].points[1].rmse.mean, 1, 1e-6) << features;
    }
  }
}

TEST_F(Gpu, SolvesOneLargeProblem) {
  const SweepCell cell = Sweep({.sizes = {20'000}, .ratios = {0.5}, .trials = 2}, executor()).run().cells.front();
  EXPECT_NEAR(cell.rel_sq_error.mean, 0.5, 0.02);
  EXPECT_NEAR(cell.flip.mean, 0.34816, 0.01);
}

TEST_F(Gpu, SamplesALongVectorAsTheCpuDoes) {
  const SweepSettings settings{
      .model = {.method = Method::sample}, .sizes = {10'000'019}, .ratios = {0.3}, .trials = 2};
  EXPECT_NEAR(Sweep(settings, executor()).run().cells[0].flip.mean,
              Sweep(settings, cpu_executor()).run().cells[0].flip.mean, 1e-11);
}

}  // namespace
}  // namespace qflip::testing
