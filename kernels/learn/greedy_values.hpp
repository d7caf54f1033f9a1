// Evaluates learners' greedy policies on the device that has their weights. One policy cannot keep a GPU busy, so the
// policies of several points wait in a queue, as a bit for each greedy action, and are then evaluated together.
#pragma once

#include "kernels/fits/policy_value.hpp"
#include "kernels/learn/action_list.hpp"

namespace qflip {

// The first `agents` of some consecutive settings, counted setting by setting, from the `skipped`th on.
struct GreedyBatch {
  Wave wave;
  int agents;
  int skipped;
  int count;

  [[nodiscard]] QFLIP_HOST_DEVICE int learner(int k) const {
    return (skipped + k) / agents * wave.agents + (skipped + k) % agents;
  }
};

template <class Backend, class Model>
void mark_greedy_actions(Backend& backend, LearnView job, Model model, Rows<double> weights, GreedyBatch batch,
                         Rows<Uint64> greedy, FitOutcome* outcomes) {
  // A network has one workspace, so one team takes all its states.
  const int states = job.world.states;
  const int span = is_network<Model> ? states : (Model::cooperative ? 16 : 256);
  const Grid grid{batch.count, Model::cooperative ? divide_up(job.shape.width, 8) : span, divide_up(states, span)};
  backend.launch(grid, [=] QFLIP_KERNEL(auto& team, int k, int part) {
    const int learner = batch.learner(k);
    const Model own = with_workspace(model, job.arrays[learner] + job.layout.work);
    const auto mark = [&](int offset) {
      const int state = part * span + offset;
      const int first = job.world.first_pair[state];
      Uint64 best = 0;
      double least = INFINITY;
      for (int pair = first; pair < job.world.first_pair[state + 1]; ++pair) {
        const double value = own.value(team, pair_site<Model>(job, state, pair), weights[learner]);
        if (value < least) best = 0;
        if (!(value > least)) best |= Uint64{1} << (pair - first);
        least = smaller(value, least);
      }
      if (!Model::cooperative || team.leads()) greedy[k][state] = best;
    };
    const int count = smaller(span, states - part * span);
    if (Model::cooperative) {
      for (int offset = 0; offset < count; ++offset) mark(offset);
    } else {
      team.for_each(count, mark);
    }
    if (part == 0 && team.leads())
      outcomes[k] = FitOutcome{job.states[learner].diverged ? FitStage::unsolved : FitStage::measured};
  });
}

template <class Backend>
class GreedyValues {
 public:
  GreedyValues(Backend& backend, Memory<Backend>& memory, const LearnJob& job, const World& world, int learners)
      : backend_(backend) {
    const auto make_room = [&](Memory<Backend>& from, int policies) {
      return make_policy_view(backend, from, job.policy_dynamics, world.first_pair,
                              from.template rows<Uint64>(policies, world.states),
                              from.template array<FitOutcome>(policies), policies);
    };
    Memory<Backend> one_policy(/*dry_run=*/true);
    make_room(one_policy, 1);
    // A default run has under 1.4 policies for each learner.
    capacity_ = static_cast<int>(std::clamp<Int64>((Int64{1} << 29) / one_policy.bytes(), 1, 2 * Int64{learners} + 14));
    view_ = make_room(memory, capacity_);
  }

  void forget() { queue_.clear(); }

  template <class Model>
  void add(const LearnView& job, Model model, Rows<double> weights, Wave wave, int point,
           const WaveObserver& observer) {
    const auto agents =
        static_cast<int>(std::clamp<Int64>(observer.judged_agents(point) - wave.first_agent, 0, wave.agents));
    for (int done = 0; done < agents * wave.settings;) {
      const auto queued = static_cast<int>(queue_.size());
      const GreedyBatch batch{wave, agents, done, smaller(capacity_ - queued, agents * wave.settings - done)};
      mark_greedy_actions(backend_, job, model, weights, batch, {view_.greedy[queued], view_.greedy.stride},
                          view_.outcomes + queued);
      for (int k = 0; k < batch.count; ++k)
        queue_.push_back({point, wave.setting_of(batch.learner(k)), wave.agent_of(batch.learner(k))});
      done += batch.count;
      if (std::ssize(queue_) == capacity_) flush(observer);
    }
  }

  void flush(const WaveObserver& observer) {
    if (queue_.empty()) return;
    const auto count = static_cast<int>(queue_.size());
    evaluate_policies(backend_, count, view_);
    const std::vector<FitOutcome> outcomes = to_host(backend_, view_.outcomes, count);
    std::vector<GreedyPolicy> policies;
    for (int k = 0; k < count; ++k) {
      if (outcomes[k].stage == FitStage::unsolved) continue;
      GreedyPolicy& policy = policies.emplace_back(queue_[k]);
      policy.outcome = outcomes[k].policy;
      if (outcomes[k].stage != FitStage::evaluated) policy.actions = to_host(backend_, view_.greedy[k], view_.states);
    }
    queue_.clear();
    observer.judge(policies);
  }

 private:
  Backend& backend_;
  int capacity_;
  PolicyView view_;
  std::vector<GreedyPolicy> queue_;
};

}  // namespace qflip
