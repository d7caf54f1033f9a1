#include "kernels/cpu/learners/interleaved.hpp"

#include <algorithm>
#include <optional>

#include "kernels/cpu/learners/direct_space.hpp"
#include "kernels/cpu/learners/tiles.hpp"
#include "kernels/learn/rules/all.hpp"
#include "kernels/learn/training.hpp"

namespace qflip::cpu {
namespace {

constexpr int most_turns = 4;

// The common rules, which are worth a second copy of their code.
constexpr std::array interleaved_rules = {Algorithm::td, Algorithm::q, Algorithm::sarsa, Algorithm::expected_sarsa,
                                          Algorithm::double_q};

constexpr bool is_interleaved(Algorithm algorithm) { return std::ranges::count(interleaved_rules, algorithm) > 0; }

// The view is a copy, so that no store to a learner can alias it.
template <Algorithm A, class Model>
[[gnu::noinline]] QFLIP_FLATTEN void take_turns(const LearnView view, const Model model, const Stretch stretch) {
  using Space = DirectSpace<A, Model>;
  constexpr bool controls = rule_has<A, Trait::controls>;
  const Goal goal(view.rules, stretch.target);
  const Uint64 explore_below = view.rules.explore_below();
  std::array<std::optional<Turn>, most_turns> slots;
  int active = 0;
  for (int waiting = 0;;) {
    for (; active < most_turns && waiting < stretch.wave.learners(); ++waiting) {
      const LearnerState& state = view.states[waiting];
      if (!goal.is_ahead_of(state)) continue;
      const LearnerSetting& setting = view.settings[stretch.wave.setting_of(waiting)];
      slots[active++] = Turn{BufferedStream({view.rules.seed, Purpose::experience, stretch.wave.agent_of(waiting)}),
                             waiting,
                             state,
                             view.arrays[waiting],
                             setting.alpha,
                             setting.alpha_decay,
                             goal.pause_for(state, stretch.budget)};
    }
    if (active == 0) return;
    const auto in_turns = [&, first = slots.data(), end = slots.data() + active](auto visit) {
      for (auto* slot = first; slot < end; ++slot) visit(**slot, Space(view, model, explore_below, **slot));
    };
    bool all_go_on = true;
    while (all_go_on) {
      in_turns([&](Turn& turn, Space space) {
        const RandomBlock bits = space.bits();
        int row = turn.now.state;
        if constexpr (controls) row = space.act(bits);
        turn.latest = view.world.take(turn.now.state, row, bits);
      });
      in_turns([&](Turn& turn, Space space) {
        Step<Space> step = step_of<A>(space, view, turn.now, turn.latest);
        step.rho = 1;
        const double error = Rule<A>::learn(space, step);
        space.count_visit(step.here);
        const bool goes_on = finish_step<controls>(view, goal, turn.now, error, {step.experience.next, step.cost}, [&] {
          turn.now.chosen_pair = -1;
          return view.world.first_state(view.rules.iid, turn.random[turn.now.steps]);
        });
        if (goes_on && turn.now.steps < turn.pause) [[likely]]
          return;
        all_go_on = false;
        turn.pause = 0;
      });
    }
    for (int k = active - 1; k >= 0; --k) {
      Turn& turn = *slots[k];
      if (turn.pause > 0) continue;
      Space(view, model, explore_below, turn).pause();
      view.states[turn.index] = turn.now;
      *stretch.unfinished += goal.is_ahead_of(turn.now) ? 1 : 0;
      turn = *slots[--active];
    }
  }
}

// In control, sparse features always have copies here.
template <Algorithm A>
void take_turns_on(FeatureKind kind, const LearnView& view, Stretch stretch) {
  constexpr bool controls = rule_has<A, Trait::controls>;
  const FeatureView features = view.features;
  const auto run = [&](auto model) { take_turns<A>(view, model, stretch); };
  switch (kind) {
    case FeatureKind::tabular: return run(SimdTable{});
    case FeatureKind::sparse:
      if (features.ones == usual_tilings) return run(SimdTiles<usual_tilings, controls>{features});
      return features.ones > 0 ? run(SimdSparse<true, controls>{features}) : run(SimdSparse<false, controls>{features});
    case FeatureKind::dense:
      return features.copies > 0 ? run(SimdDense<controls>{features}) : run(SimdDense<false>{features});
  }
}

bool is_traceless(const LearnerSetting& setting) { return setting.lambda == 0; }

}  // namespace

bool can_interleave(const LearnJob& job) {
  const LearnerRules& rules = job.rules;
  if (rules.average || rules.boltzmann || rules.replay > 0 || rules.hidden > 0 || job.dynamics.behaviour_row >= 0)
    return false;
  if (!is_interleaved(job.algorithm) || std::ranges::none_of(job.settings, is_traceless)) return false;
  if (!learns_control(job.algorithm)) return true;
  const bool side_by_side =
      job.features.copies > 0 ? !job.dynamics.skips_actions : job.features.kind != FeatureKind::sparse;
  return side_by_side && job.dynamics.most_actions <= ActionValues::most;
}

bool advance_interleaved(const LearnJob& job, const LearnView& view, Stretch stretch) {
  const Wave wave = stretch.wave;
  if (!std::ranges::all_of(std::span(job.settings).subspan(wave.first_setting, wave.settings), is_traceless))
    return advance_on_tiles(job, view, stretch);
  with_rule(job.algorithm, [&]<Algorithm A>(AlgorithmConstant<A>) {
    if constexpr (is_interleaved(A)) take_turns_on<A>(job.features.kind, view, stretch);
  });
  return true;
}

}  // namespace qflip::cpu
