#include "host/experiments/landscape/minima.hpp"

#include <algorithm>
#include <utility>

#include "host/interruption.hpp"
#include "host/model/exact/chain.hpp"
#include "host/runs/self_check.hpp"
#include "host/runs/workload.hpp"

namespace qflip {
namespace {

struct DescentWork final : Workload {
  const LandscapeEngineType& type;
  const LandscapeJob& job;
  Descents all;

  DescentWork(const LandscapeEngineType& engine, const LandscapeJob& asked, Int64 starts) : type(engine), job(asked) {
    tasks = {{starts, descent_cost(job), type.plan(job, starts)}};
    all.errors.resize(starts);
    all.weights.resize(starts * job.columns);
  }

  Worker open(Int64 /*task*/) override {
    const int capacity = tasks[0].plan.capacity;
    return [capacity, engine = std::shared_ptr(type.open(job, {capacity}))](Chunk chunk, auto&) {
      Descents ends;
      for (Int64 done = 0; done < chunk.count; done += capacity) {
        const int starts = static_cast<int>(std::min<Int64>(capacity, chunk.count - done));
        const Descents batch = engine->run(chunk.first + done, starts, throw_if_interrupted);
        ends.errors.insert(ends.errors.end(), batch.errors.begin(), batch.errors.end());
        ends.weights.insert(ends.weights.end(), batch.weights.begin(), batch.weights.end());
      }
      return pack(ends.errors, ends.weights);
    };
  }

  void merge(Chunk chunk, std::string_view tallies) override {
    Descents ends;
    unpack(tallies, ends.errors, ends.weights);
    std::ranges::copy(ends.errors, all.errors.begin() + chunk.first);
    std::ranges::copy(ends.weights, all.weights.begin() + chunk.first * job.columns);
  }

  void transfer_tallies(Archive& archive) override { archive("errors", all.errors)("weights", all.weights); }
};

std::vector<LocalMinimum> descend_from_each(const ErrorSurface& surface, Int64 starts, const Executor& executor) {
  DescentWork work(choose_engine(executor, "descents", executor.device.landscape_engines, surface.job(),
                                 executor.self_checks.descents),
                   surface.job(), starts);
  require_memory(executor, work.tasks[0].plan.bytes, "one descent", "use fewer features");
  executor.progress.expect(work.pending_cost());
  carry_out(work, executor, "descents");
  const int columns = surface.job().columns;
  std::vector<LocalMinimum> ends;
  for (Int64 k = 0; k < starts; ++k)
    ends.push_back(
        {work.all.errors[k], 1, 0, surface.from_engine(std::span(work.all.weights).subspan(k * columns, columns))});
  return ends;
}

// On the edge between two cones a descent stops a little to one side, so ties need a wider margin than usual.
double greedy_value(const ErrorSurface& surface, const std::vector<double>& weights) {
  const std::vector<double> q = surface.q_values(weights);
  const double typical =
      surface.job().start_scale * std::sqrt(static_cast<double>(surface.size()) / static_cast<double>(q.size()));
  return Chain(surface.mdp(), greedy_policy(surface.mdp(), q, 1e-6 * typical)).values()[0];
}

}  // namespace

Landscape find_minima(const ErrorSurface& surface, Int64 starts, const Executor& executor) {
  landscape_starts.require("`starts`", static_cast<double>(starts));
  std::vector<LocalMinimum> ends = descend_from_each(surface, starts, executor);
  Landscape landscape{
      starts, static_cast<Int64>(std::erase_if(ends, [](const LocalMinimum& end) { return std::isnan(end.error); }))};
  std::ranges::stable_sort(ends, {}, &LocalMinimum::error);

  // Two ends are one minimum if they are equally deep and no ridge lies between them. A flat valley then counts once.
  std::vector<LocalMinimum>& minima = landscape.minima;
  for (LocalMinimum& end : ends) {
    throw_if_interrupted();
    const double slack = 1e-7 * end.error + 1e-18 * square(surface.job().start_scale) * surface.size();
    auto known = minima.rbegin();
    for (; known != minima.rend() && known->error >= end.error - slack; ++known) {
      std::vector<double> between(end.weights.size());
      std::ranges::transform(end.weights, known->weights, between.begin(),
                             [](double a, double b) { return (a + b) / 2; });
      if (std::abs(surface.error(between) - end.error) > 2 * slack) continue;
      known->starts += std::exchange(end.starts, 0);
      break;
    }
    if (end.starts == 0) continue;
    end.policy_value = greedy_value(surface, end.weights);
    minima.push_back(std::move(end));
  }
  return landscape;
}

}  // namespace qflip
