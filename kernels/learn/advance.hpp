// The general way to advance a wave of learners: each is a team, and runs its rule on its own.
#pragma once

#include <stdexcept>

#include "kernels/learn/control_space.hpp"
#include "kernels/learn/least_squares_space.hpp"
#include "kernels/learn/rules/all.hpp"
#include "kernels/learn/training.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip {

// Calls use(model) with the job's value function. A network takes a table as sparse features.
template <class Use>
void with_model(const LearnJob& job, const LearnView& view, Use use) {
  const auto with_input = [&]<class Input>(Input input) {
    if (job.rules.hidden > 0) return use(NetworkModel<Input>{input, job.rules.hidden});
    use(input);
  };
  switch (job.features.kind) {
    case FeatureKind::tabular: return use(TabularModel{});
    case FeatureKind::sparse: return with_input(SparseModel{{}, view.features});
    case FeatureKind::dense: return with_input(DenseModel{view.features});
  }
}

template <Algorithm A, class Model>
inline constexpr bool rule_takes_model =
    is_network<Model> ? rule_has<A, Trait::network>
                      : !std::is_same_v<Model, TabularModel> || !rule_has<A, Trait::least_squares>;

// Calls use(AlgorithmConstant<A>{}, model).
template <class Use>
void with_kernel_types(const LearnJob& job, const LearnView& view, Use use) {
  with_rule(job.algorithm, [&]<Algorithm A>(AlgorithmConstant<A>) {
    with_model(job, view, [&]<class Model>(Model model) {
      if constexpr (rule_takes_model<A, Model>) {
        use(AlgorithmConstant<A>{}, model);
      } else {
        throw std::logic_error("this rule has no kernel for such a value function");
      }
    });
  });
}

template <Algorithm A, class Team, class Model>
using GeneralSpace = std::conditional_t<
    rule_has<A, Trait::controls>, ControlSpace<A, Team, Model>,
    std::conditional_t<rule_sums_equations<A>, LeastSquaresSpace<A, Team, Model>, TeamSpace<A, Team, Model>>>;

struct SameError {
  QFLIP_HOST_DEVICE double operator()(double error) const { return error; }
};

template <Algorithm A, class Backend, class Model>
void launch_rule(Backend& backend, LearnView job, Model model, Stretch stretch) {
  constexpr bool cooperative = Model::cooperative || rule_sums_equations<A>;
  const Wave wave = stretch.wave;
  const ResidentGrid grid{wave.learners(), rule_sums_equations<A> ? job.shape.size() : job.shape.width,
                          job.layout.size};
  backend.template launch_resident<cooperative>(grid, [=] QFLIP_KERNEL(auto& team, int index, double* fast) {
    using Team = std::remove_reference_t<decltype(team)>;

    double* home = job.arrays[index];
    const auto copy = [&](const double* from, double* to) {
      team.sync();
      if (fast != nullptr) team.for_each(static_cast<int>(job.layout.size), [&](int i) { to[i] = from[i]; });
      team.sync();
    };
    // It works on a copy, which can stay in registers because no store to an array can alias it.
    const LearnView view = job;
    const LearnerSetting setting = view.settings[wave.setting_of(index)];
    typename Team::RandomReader random(RandomStream(view.rules.seed, Purpose::experience, wave.agent_of(index)));
    Learner<Team> learner{team,
                          view,
                          random,
                          index,
                          wave.agent_of(index),
                          setting,
                          setting.alpha,
                          setting.eta,
                          fast != nullptr ? fast : home,
                          view.states[index]};
    copy(home, fast);
    GeneralSpace<A, Team, Model> space(learner, with_workspace(model, learner.arrays + view.layout.work));
    const bool more = train<A, /*MayReplay=*/true>(learner, space, stretch.target, stretch.budget, SameError{});
    learner.now.old_value = space.old_value;
    copy(fast, home);
    if (team.leads()) view.states[index] = learner.now;
    if (team.leads() && more) team.add(stretch.unfinished, 1);
  });
}

template <class Backend>
void advance_learners(Backend& backend, const LearnJob& job, const LearnView& view, Stretch stretch) {
  with_kernel_types(
      job, view, [&]<Algorithm A>(AlgorithmConstant<A>, auto model) { launch_rule<A>(backend, view, model, stretch); });
}

}  // namespace qflip
