#include "host/experiments/learn/learning.hpp"

#include "host/experiments/learn/learn_work.hpp"
#include "host/model/features/features.hpp"
#include "host/runs/forecast.hpp"

namespace qflip {

void SettingResult::append(SettingResult later) {
  const auto add = [](auto& sums, const auto& terms) {
    sums.resize(std::max(sums.size(), terms.size()));
    for (std::size_t i = 0; i < terms.size(); ++i) sums[i] += terms[i];
  };
  agents += later.agents;
  add(points, later.points);
  add(greedy, later.greedy);
  add(weights, later.weights);
  add(weight_curves, later.weight_curves);
  add(values, later.values);
  start += later.start;
  std::ranges::move(later.scores, std::back_inserter(scores));
  std::ranges::move(later.tables, std::back_inserter(tables));
}

Learning::Learning(const LearnProblem& problem, const Executor& executor) : problem_(problem), executor_(executor) {
  const LearnWork work(problem, executor);
  require_memory(executor, work.tasks[0].plan.bytes, "one learner", "use fewer features");
  executor.progress.expect(work.pending_cost());
  gains_from_mixed_ = work.gains_from_mixed();
}

std::vector<SettingResult> Learning::run() const {
  LearnWork work(problem_, executor_);
  carry_out(work, executor_, "learners");
  return work.take_results();
}

Forecast Learning::forecast() const {
  LearnWork work(problem_, executor_);
  return qflip::forecast(work, executor_);
}

}  // namespace qflip
