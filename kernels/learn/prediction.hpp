// The gradient rules that evaluate a fixed policy. They differ in their target and their direction.
#pragma once

#include "kernels/learn/descent.hpp"

namespace qflip {

template <class Team, class Model>
class Prediction {
 public:
  static constexpr bool reports_returns = false;

  QFLIP_KERNEL Prediction(Learner<Team>& learner, const Model& model) : learner_(learner), descent_(learner, model) {}

  [[nodiscard]] QFLIP_KERNEL int act(const RandomBlock& /*bits*/) const { return learner_.now.state; }

  template <class Random>
  QFLIP_KERNEL double learn(int state, Transition transition, Random& random) {
    const LearnView& job = learner_.job;
    double error = 0;
    if (job.algorithm >= Algorithm::td) {
      error = descent_.td_error(state, transition);
    } else {
      error = job.algorithm == Algorithm::mc ? monte_carlo_return(transition, random) : job.true_values[state];
      error -= descent_.value({state});
    }
    descent_.along_trace({state}, error);
    if (job.algorithm == Algorithm::residual && transition.next != job.world.states) {
      descent_.along_gradient({transition.next}, -job.rules.gamma * error);
    }
    descent_.count_visit({state});
    if (job.rules.replay > 0) replay({state, transition});
    return error;
  }

  QFLIP_KERNEL void end_episode() {
    descent_.clear_trace();
    learner_.now.mc_error_growth = INFINITY;
  }

  QFLIP_KERNEL void pause() { descent_.settle(); }

 private:
  // Random numbers are addressed, so the rest of the episode can be read ahead, and need not be stored. Later returns
  // follow from G′ = (G − c)/γ, until that has magnified the rounding too much.
  template <class Random>
  QFLIP_KERNEL double monte_carlo_return(Transition transition, Random& random) {
    const LearnView& job = learner_.job;
    LearnerState& now = learner_.now;
    if (now.mc_error_growth > 1e4) {
      const RandomStream own_rollouts(job.rules.seed, Purpose::lookahead, learner_.agent);
      now.mc_error_growth = 1;
      now.mc_return = transition.cost;
      Transition later = transition;
      double discount = job.rules.gamma;
      for (Uint64 ahead = 1; later.next != job.world.states && discount > 1e-16; ++ahead) {
        // Independent samples must not share their futures.
        later = job.world.step(later.next, job.rules.iid ? own_rollouts[(static_cast<Uint64>(now.steps) << 24) + ahead]
                                                         : random[now.steps + 1 + ahead]);
        now.mc_return += discount * later.cost;
        discount *= job.rules.gamma;
      }
    }
    const double present = now.mc_return;
    now.mc_return = (present - transition.cost) / job.rules.gamma;
    now.mc_error_growth /= job.rules.gamma;
    return present;
  }

  QFLIP_KERNEL void replay(StoredTransition latest) {
    const LearnerRules& rules = learner_.job.rules;
    const Int64 step = learner_.now.steps;
    StoredTransition* memory = learner_.job.memories[learner_.index];
    if (learner_.team.leads()) memory[step % rules.replay_size] = latest;
    learner_.team.sync();
    const RandomStream stream(rules.seed, Purpose::replay, learner_.agent);
    const int stored = static_cast<int>(smaller<Int64>(step + 1, rules.replay_size));
    RandomBlock bits{};
    for (int k = 0; k < rules.replay; ++k) {
      bits = k % 4 == 0 ? stream[step * divide_up(rules.replay, 4) + k / 4] : RandomBlock{bits[1], bits[2], bits[3], 0};
      const StoredTransition old = memory[pick_below(stored, bits[0])];
      descent_.along_gradient({old.state}, descent_.td_error(old.state, old.transition));
    }
  }

  Learner<Team>& learner_;
  Descent<Team, Model, /*MayBeLazy=*/true> descent_;
};

}  // namespace qflip
