#include "host/checks/bench/benchmarks.hpp"

#include "host/checks/doctor/fit_checks.hpp"
#include "host/checks/doctor/flip_checks.hpp"
#include "host/checks/doctor/learn_checks.hpp"
#include "host/experiments/learn/learning.hpp"
#include "host/experiments/project/projector.hpp"
#include "host/experiments/sweep/sweep.hpp"
#include "host/model/mdp/environment.hpp"

namespace qflip {
namespace {

Benchmark flip_benchmark(std::string name, FlipModel model, int n, const std::vector<int>& dimensions) {
  const double d = dimensions.back();
  const bool solves = model.method == Method::lstsq;
  const auto prepare = [=](Int64 trials, const Executor& executor) {
    return [=, sweep = Sweep({.model = model, .sizes = {n}, .dimensions = dimensions, .trials = trials}, executor)] {
      // A trial's flip rate has a spread below 0.5/√N. Its mean is within 0.2/N of the limit for Gaussian bases, and
      // 1/N for the others.
      const double allowed =
          3.5 / std::sqrt(static_cast<double>(n * trials)) + (model.basis == Basis::gaussian ? 0.2 : 1) / n;
      for (const SweepCell& cell : sweep.run().cells) {
        verify(std::abs(cell.flip.mean - *cell.flip_limit) < allowed, "the flip rate is {}, and should be near {}",
               cell.flip.mean, *cell.flip_limit);
      }
    };
  };
  // Sampling must write and read both q and its fit.
  return {std::move(name),
          "trials",
          1,
          solves ? Ceiling::float_gemm : Ceiling::memory,
          solves ? d * d * (n + d / 3) : 32.0 * n,
          {"flips", [job = FlipJob{model, n, dimensions}](
                        Device& device) { try_flip_engine(favourite(device.flip_engines, job), job); }},
          prepare};
}

// d/N = 1/parts, 2/parts, …
std::vector<int> even_ratios(int n, int parts) {
  std::vector<int> dimensions;
  for (int k = 1; k < parts; ++k) dimensions.push_back(n * k / parts);
  return dimensions;
}

Benchmark fit_benchmark(const std::shared_ptr<const Mdp>& track, Uint64 seed) {
  const double d = 100;
  const auto prepare = [=](Int64 trials, const Executor& executor) {
    return [=, tables = std::vector{exact_table(*track, Weighting::uniform)}] {
      const ProjectResult result =
          project(*track, tables, parse_feature_spec("rbf:d=100,width=2"), {.trials = trials, .seed = seed}, executor);
      const double error = result[Measure::rel_sq_error].mean;
      verify(result.rank_min == d && error > 0 && error < 0.5, "the fits have rank {} and error {}", result.rank_min,
             error);
    };
  };
  return {"fits", "fits", 1, Ceiling::double_gemm, d * d * (track->states + d / 3), quick_fit_check(), prepare};
}

// `work` is for a step.
Benchmark learner_benchmark(std::string name, const std::shared_ptr<const Mdp>& track, LearnSettings settings,
                            Ceiling ceiling, double work) {
  settings.points = 1;
  if (learns_control(settings.algorithm)) settings.greedy_agents = 0;
  const auto prepare = [=](Int64 agents, const Executor& executor) mutable {
    settings.agents = agents;
    return [=, problem = std::make_shared<const LearnProblem>(*track, settings)] {
      double sq_start = 0;
      for (const Probe& target : problem->targets) sq_start += target.weight * square(target.truth);
      const RunningVariance rmse = Learning(*problem, executor).run().front().points.back().rmse;
      verify(rmse.count == static_cast<double>(agents) && rmse.mean < std::sqrt(sq_start) / 2,
             "{} of {} learners finished, with an error of {} from {} at the start", rmse.count, agents, rmse.mean,
             std::sqrt(sq_start));
    };
  };
  return {std::move(name),
          "steps",
          static_cast<double>(*settings.steps * std::max<Int64>(1, std::ssize(settings.alphas))),
          ceiling,
          work,
          Check{"learning", [job = LearnProblem(*track, settings).job](
                                Device& device) { try_learn_engine(favourite(device.learn_engines, job), job); }},
          prepare};
}

}  // namespace

std::vector<Benchmark> all_benchmarks(Uint64 seed) {
  const FlipModel solved{.seed = seed};
  const FlipModel sampled{.seed = seed, .method = Method::sample};
  const auto track = std::make_shared<const Mdp>(load_environment({.name = "racetrack"}));
  const auto evaluation = [seed](Algorithm algorithm, const char* features, Int64 steps) {
    return LearnSettings{
        .algorithm = algorithm, .features = parse_feature_spec(features), .epsilon = 0.3, .steps = steps, .seed = seed};
  };
  LearnSettings step_sizes = evaluation(Algorithm::td, "tile:tilings=8,tiles=3", 50'000);
  for (int k = 20; k > 0; --k) step_sizes.alphas.push_back(0.001 * k);
  // A step reads the values of two states, or of all the next state's actions, and changes those of one.
  return {flip_benchmark("lstsq-small", solved, 32, {10}),
          flip_benchmark("lstsq-paper", solved, 400, {120}),
          flip_benchmark("lstsq-large", solved, 2000, {600}),
          flip_benchmark("grid-paper", solved, 420, even_ratios(420, 20)),
          flip_benchmark("grid-large", solved, 2000, even_ratios(2000, 10)),
          flip_benchmark("basis-rademacher", {.seed = seed, .basis = Basis::rademacher}, 400, {120}),
          flip_benchmark("basis-uniform", {.seed = seed, .basis = Basis::uniform}, 400, {120}),
          flip_benchmark("basis-sparse", {.seed = seed, .basis = Basis::sparse}, 400, {120}),
          flip_benchmark("sample-paper", sampled, 400, {120}),
          flip_benchmark("sample-large", sampled, 1'000'000, {300'000}),
          flip_benchmark("histogram", {.seed = seed, .ratio_bins = 100}, 400, {120, 320}),
          fit_benchmark(track, seed),
          learner_benchmark("tabular", track, evaluation(Algorithm::q, "tabular", 200'000), Ceiling::memory, 8 * 11),
          learner_benchmark("sparse", track, evaluation(Algorithm::td, "tile:tilings=8,tiles=3", 50'000),
                            Ceiling::memory, 8 * 3 * 8),
          learner_benchmark("step-sizes", track, step_sizes, Ceiling::memory, 8 * 3 * 8),
          learner_benchmark("dense", track, evaluation(Algorithm::td, "rbf:d=100,width=2", 50'000),
                            Ceiling::double_gemm, 6 * 100),
          learner_benchmark("lstd", track, evaluation(Algorithm::lstd, "poly:degree=3", 10'000), Ceiling::double_gemm,
                            2 * 35 * 35)};
}

}  // namespace qflip
