#include "kernels/cpu/plain_learners.hpp"

#include <algorithm>
#include <optional>

#include "kernels/cpu/plain_models.hpp"

namespace qflip::cpu {
namespace {

constexpr int most_lanes = 4;

// A learner while it runs.
struct Lane {
  BufferedStream random;
  int index;
  LearnerState now;
  double* weights;
  double alpha;
  double tau;
  Int64 pause;
  int planned = -1;  // the next pair, where Q-learning could choose it early
  int row = 0;       // of the dynamics
  Transition transition{};
  double error = 0;
  int owed_row = 0;  // dense TD puts off each update until its next pass over the weights
  double owed = 0;
};

template <class Model>
struct PlainRule {
  const LearnView& job;
  Model model;

  // The step size, for an update of that row.
  double take_step(Lane& lane, int row) const {
    double count = age_of(job.rules, lane.now);
    if (std::is_same_v<Model, PlainTable> && job.rules.counts_visits) {
      const double visits = lane.weights[job.layout.visits + row]++;
      if (!job.rules.decays_by_episode) count = visits;
    }
    return lane.tau == 0 ? lane.alpha : lane.alpha * step_decay(lane.tau, count);
  }

  static void leave(Lane& /*lane*/) {}
};

template <class Model>
struct PlainTd : PlainRule<Model> {
  static constexpr bool reports_returns = false;
  static constexpr bool dense = std::is_same_v<Model, PlainDense<false>>;
  using PlainRule<Model>::job;
  using PlainRule<Model>::model;

  static int act(const Lane& lane, const RandomBlock& /*bits*/) { return lane.now.state; }

  double find_error(Lane& lane) const {
    const bool ends = lane.transition.next == job.world.states;
    const int next = ends ? lane.row : lane.transition.next;
    const double gamma = ends ? 0 : job.rules.gamma;
    if constexpr (dense) {
      return lane.transition.cost - pay_and_find_fall(lane, next, gamma);
    } else {
      return lane.transition.cost + gamma * model.value(next, lane.weights) - model.value(lane.row, lane.weights);
    }
  }

  void correct(Lane& lane) const {
    const double amount = lane.error * this->take_step(lane, lane.row);
    if (!dense) return model.add(lane.row, amount, lane.weights);
    lane.owed_row = lane.row;
    lane.owed = amount;
  }

  void leave(Lane& lane) const {
    if constexpr (dense) model.add(lane.owed_row, lane.owed, lane.weights);
  }

 private:
  // V(state) − γ·V(next), under the weights that the owed update gives.
  double pay_and_find_fall(Lane& lane, int next, double gamma) const {
    return LoopTeam::dot_of(
        model.features.stride,
        [w = lane.weights, owed = broadcast<Doubles>(lane.owed), discount = broadcast<Doubles>(-gamma),
         before = model.row_of(lane.owed_row), here = model.row_of(lane.row), there = model.row_of(next)](Int64 i) {
          const Doubles weights = fused(owed, load<Doubles>(before + i), load<Doubles>(w + i));
          store(w + i, weights);
          return std::pair(weights, fused(discount, load<Doubles>(there + i), load<Doubles>(here + i)));
        });
  }
};

template <class Model>
struct PlainControl : PlainRule<Model> {
  static constexpr bool reports_returns = true;
  using PlainRule<Model>::job;
  using PlainRule<Model>::model;

  Uint64 explore_below = job.rules.explore_below();

  [[nodiscard]] int act(const Lane& lane, const RandomBlock& bits) const {
    const int known = larger(lane.now.chosen_pair, lane.planned);
    return known >= 0 ? known : choose(lane, lane.now.state, bits).index;
  }

  double find_error(Lane& lane) const {
    const int next = lane.transition.next;
    double future = 0;
    if (next != job.world.states && job.algorithm == Algorithm::sarsa) {
      const Chosen chosen = choose(lane, next, lane.random[lane.now.steps + 2]);
      lane.now.chosen_pair = chosen.index;
      future = chosen.value;
    } else if (next != job.world.states && std::is_same_v<Model, PlainTable>) {
      // One look at the next state's values serves its choice too, unless this update is about to change them.
      const Chosen chosen = choose(lane, next, lane.random[lane.now.steps + 2]);
      lane.planned = next == lane.now.state ? -1 : chosen.index;
      future = chosen.least;
    } else if (next != job.world.states) {
      future = actions(lane, next).least_of(count_at(next))[0];
    }
    return lane.transition.cost + job.rules.gamma * future - value(lane, lane.now.state, lane.row);
  }

  void correct(Lane& lane) const {
    const int state = lane.now.state;
    model.add(Model::has_copies ? state : lane.row, lane.error * this->take_step(lane, lane.row),
              copy_for(lane, state, lane.row));
  }

 private:
  [[nodiscard]] int count_at(int state) const { return job.world.first_pair[state + 1] - job.world.first_pair[state]; }

  [[nodiscard]] double* copy_for(const Lane& lane, int state, int pair) const {
    if constexpr (Model::has_copies) return lane.weights + model.copy_offset(pair - job.world.first_pair[state]);
    return lane.weights;
  }

  [[nodiscard]] double value(const Lane& lane, int state, int pair) const {
    return model.value(Model::has_copies ? state : pair, copy_for(lane, state, pair));
  }

  [[nodiscard]] ActionValues actions(const Lane& lane, int state) const {
    return model.actions(Model::has_copies ? state : job.world.first_pair[state], count_at(state), lane.weights);
  }

  [[nodiscard]] Chosen choose(const Lane& lane, int state, const RandomBlock& bits) const {
    const bool explores = bits[explore_word] < explore_below;
    const int first = job.world.first_pair[state];
    if (Model::skips_values_to_explore && explores) {
      const int pair = first + pick_below(count_at(state), bits[action_word]);
      return {pair, value(lane, state, pair)};
    }
    const Chosen action = actions(lane, state).choose(count_at(state), explores, bits[action_word]);
    return {first + action.index, action.value, action.least};
  }
};

struct Launch {
  Wave wave;
  Int64 target;
  int budget;
  Uint64* unfinished;
};

// The view is a copy, so that no store to a learner can alias it.
template <template <class> class Rule, class Model>
[[gnu::noinline]] QFLIP_FLATTEN void take_turns(const LearnView view, const Model model, const Launch launch) {
  const Rule<Model> rule{{view, model}};
  const Goal goal(view.rules, launch.target);
  std::array<std::optional<Lane>, most_lanes> slots;
  int active = 0;
  for (int waiting = 0;;) {
    for (; active < most_lanes && waiting < launch.wave.learners(); ++waiting) {
      const LearnerState& state = view.states[waiting];
      if (!goal.is_ahead_of(state)) continue;
      slots[active++] = Lane{BufferedStream({view.rules.seed, Purpose::experience, launch.wave.agent_of(waiting)}),
                             waiting,
                             state,
                             view.arrays[waiting],
                             view.settings[launch.wave.setting_of(waiting)].alpha,
                             view.settings[launch.wave.setting_of(waiting)].alpha_decay,
                             goal.pause_for(state, launch.budget)};
    }
    if (active == 0) return;
    const auto each_lane = [&, first = slots.data(), end = slots.data() + active](auto visit) {
      for (auto* slot = first; slot < end; ++slot) visit(**slot);
    };
    bool all_go_on = true;
    while (all_go_on) {
      each_lane([&](Lane& lane) {
        const RandomBlock bits = lane.random[lane.now.steps + 1];
        lane.row = rule.act(lane, bits);
        lane.transition = view.world.step(lane.row, bits);
      });
      each_lane([&](Lane& lane) { lane.error = rule.find_error(lane); });
      each_lane([&](Lane& lane) {
        rule.correct(lane);
        const bool goes_on =
            finish_step<Rule<Model>::reports_returns>(view, goal, lane.now, lane.error, lane.transition, [&] {
              lane.now.chosen_pair = lane.planned = -1;
              return view.world.first_state(view.rules.iid, lane.random[lane.now.steps]);
            });
        if (goes_on && lane.now.steps < lane.pause) [[likely]]
          return;
        all_go_on = false;
        lane.pause = 0;
      });
    }
    for (int k = active - 1; k >= 0; --k) {
      Lane& lane = *slots[k];
      if (lane.pause > 0) continue;
      rule.leave(lane);
      view.states[lane.index] = lane.now;
      *launch.unfinished += goal.is_ahead_of(lane.now) ? 1 : 0;
      lane = *slots[--active];
    }
  }
}

bool is_traceless(const LearnerSetting& setting) { return setting.lambda == 0; }

}  // namespace

bool has_plain_learners(const LearnJob& job) {
  const LearnerRules& rules = job.rules;
  if (rules.average || rules.boltzmann || rules.replay > 0 || rules.hidden > 0) return false;
  if (std::ranges::none_of(job.settings, is_traceless)) return false;
  if (job.algorithm != Algorithm::q && job.algorithm != Algorithm::sarsa) return job.algorithm == Algorithm::td;
  const bool side_by_side =
      job.features.copies > 0 ? !job.dynamics.skips_actions : job.features.kind != FeatureKind::sparse;
  return side_by_side && job.dynamics.most_actions <= ActionValues::most;
}

bool advance_plain_learners(const LearnJob& job, const LearnView& view, Wave wave, Int64 target, int budget,
                            Uint64* unfinished) {
  if (!std::ranges::all_of(std::span(job.settings).subspan(wave.first_setting, wave.settings), is_traceless))
    return false;
  const Launch launch{wave, target, budget, unfinished};
  const FeatureView features = view.features;
  const FeatureKind kind = job.features.kind;
  const auto predict = [&](auto model) { take_turns<PlainTd>(view, model, launch); };
  const auto control = [&](auto model) { take_turns<PlainControl>(view, model, launch); };
  if (kind == FeatureKind::tabular) {
    job.algorithm == Algorithm::td ? predict(PlainTable{}) : control(PlainTable{});
  } else if (job.algorithm == Algorithm::td) {
    if (kind == FeatureKind::dense) predict(PlainDense<false>{features});
    if (kind == FeatureKind::sparse)
      features.ones > 0 ? predict(PlainSparse<true, false>{features}) : predict(PlainSparse<false, false>{features});
  } else if (kind == FeatureKind::dense) {
    features.copies > 0 ? control(PlainDense<true>{features}) : control(PlainDense<false>{features});
  } else {
    features.ones > 0 ? control(PlainSparse<true, true>{features}) : control(PlainSparse<false, true>{features});
  }
  return true;
}

}  // namespace qflip::cpu
