#include "kernels/cpu/learners/shared_trajectory.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "kernels/cpu/learners/dense_settings_space.hpp"
#include "kernels/cpu/learners/tiles.hpp"
#include "kernels/learn/layout.hpp"
#include "kernels/learn/team_space.hpp"
#include "kernels/learn/training.hpp"

namespace qflip::cpu {
namespace {

constexpr Algorithm dense_rule = Algorithm::td;

constexpr bool steps_in_lanes(Algorithm algorithm) {
  return has_trait(algorithm, Trait::step_size) && !learns_control(algorithm);
}

// Settings that can share a register, by their place in the list.
using Bundle = std::vector<int>;

std::vector<Bundle> bundle_up(std::span<const LearnerSetting> settings) {
  std::vector<Bundle> bundles;
  std::map<std::tuple<double, double, int>, std::size_t> open;
  for (int k = 0; k < std::ssize(settings); ++k) {
    const auto [entry, fresh] = open.try_emplace({settings[k].lambda, settings[k].alpha_decay, settings[k].n_step});
    if (fresh || bundles[entry->second].size() == setting_lanes) {
      entry->second = bundles.size();
      bundles.emplace_back();
    }
    bundles[entry->second].push_back(k);
  }
  return bundles;
}

// One agent's learners under a bundle's settings. They have one clock, and the first one's traced rows and memory.
struct Companions {
  std::array<int, setting_lanes> learners;
  int count;
};

// make_space(learner) gives the space. A lane without a setting has α = 0, and one that has diverged is carried along.
template <Algorithm A, class MakeSpace>
[[gnu::noinline]] QFLIP_FLATTEN void train_together(const LearnView view, const Stretch stretch, const Companions group,
                                                    SettingLanes* arrays, MakeSpace make_space) {
  const Wave wave = stretch.wave;
  const int first = group.learners[0];
  LoopTeam team;
  BufferedStream random({view.rules.seed, Purpose::experience, wave.agent_of(first)});
  SettingLanes alpha = 0;
  SettingLanes eta = 0;
  SettingLanes old_value = 0;
  for (int k = 0; k < group.count; ++k) {
    const LearnerSetting& setting = view.settings[wave.setting_of(group.learners[k])];
    alpha.set(k, setting.alpha);
    eta.set(k, setting.eta);
    old_value.set(k, view.states[group.learners[k]].old_value);
  }
  Learner<LoopTeam, SettingLanes> learner{team,
                                          view,
                                          random,
                                          first,
                                          wave.agent_of(first),
                                          view.settings[wave.setting_of(first)],
                                          alpha,
                                          eta,
                                          arrays,
                                          view.states[first]};
  learner.now.diverged = false;
  auto space = make_space(learner);
  space.old_value = old_value;
  SettingLanes sq_errors = 0;
  const bool more =
      train<A, /*MayReplay=*/false>(learner, space, stretch.target, stretch.budget, [&](SettingLanes error) {
        sq_errors = multiply_add(error, error, sq_errors);
        return 0.0;
      });
  const SettingLanes sums = sq_errors;
  old_value = space.old_value;
  for (int k = 0; k < group.count; ++k) {
    LearnerState& state = view.states[group.learners[k]];
    const bool diverged = state.diverged || !(sums[k] < square(largest_error));
    state = learner.now;
    state.old_value = old_value[k];
    state.diverged = diverged;
    *stretch.unfinished += more && !diverged ? 1 : 0;
  }
}

// For the launch, the learners' arrays are woven into one, so that an entry of all of them is one load.
template <Algorithm A, class Model>
void train_woven(const LearnView& view, Stretch stretch, Companions group, Model model, SettingLanes* woven) {
  // A launch must be long enough to pay for that.
  stretch.budget =
      static_cast<int>(std::clamp<Int64>(4 * view.layout.size, stretch.budget, Int64{256} * stretch.budget));
  for (Int64 i = 0; i < view.layout.size; ++i) {
    std::array<double, setting_lanes> entries{};
    for (int k = 0; k < group.count; ++k) entries[k] = view.arrays[group.learners[k]][i];
    woven[i] = std::bit_cast<SettingLanes>(entries);
  }
  train_together<A>(view, stretch, group, woven,
                    [model](auto& learner) { return TeamSpace<A, LoopTeam, Model, SettingLanes>(learner, model); });
  for (Int64 i = 0; i < view.layout.size; ++i) {
    for (int k = 0; k < group.count; ++k) view.arrays[group.learners[k]][i] = woven[i][k];
  }
}

template <int Count>
void train_dense(const LearnView& view, Stretch stretch, Companions group, SettingLanes* scratch) {
  auto* spare = reinterpret_cast<double*>(scratch);
  std::array<double*, setting_lanes> weights;
  for (int k = 0; k < setting_lanes; ++k)
    weights[k] = k < group.count ? view.arrays[group.learners[k]] : spare + k * view.layout.size;
  train_together<dense_rule>(view, stretch, group, nullptr, [weights](auto& learner) {
    return DenseSettingsSpace<dense_rule, Count>(learner, weights);
  });
}

void train_companions(const LearnJob& job, const LearnView& view, Stretch stretch, Companions group,
                      SettingLanes* scratch) {
  const auto has_diverged = [&](int learner) { return view.states[learner].diverged; };
  if (std::ranges::all_of(std::span(group.learners).first(group.count), has_diverged)) return;
  if (job.features.kind == FeatureKind::dense) {
    return group.count <= setting_lanes / 2 ? train_dense<setting_lanes / 2>(view, stretch, group, scratch)
                                            : train_dense<setting_lanes>(view, stretch, group, scratch);
  }
  with_rule(job.algorithm, [&]<Algorithm A>(AlgorithmConstant<A>) {
    if constexpr (steps_in_lanes(A)) {
      if (job.features.kind == FeatureKind::tabular)
        return train_woven<A>(view, stretch, group, TabularModel{}, scratch);
      if (view.features.ones == usual_tilings)
        return train_woven<A>(view, stretch, group, TileModel(view.features), scratch);
      train_woven<A>(view, stretch, group, SparseModel{{}, view.features}, scratch);
    }
  });
}

}  // namespace

bool can_share_trajectories(const LearnJob& job) {
  if (!steps_in_lanes(job.algorithm) || job.rules.hidden > 0 || job.rules.replay > 0) return false;
  return job.features.kind != FeatureKind::dense || (job.algorithm == dense_rule && !job.rules.average);
}

// Eight lanes cost about as much as three learners alone, as long as their arrays stay in cache.
bool gains_by_sharing_trajectories(const LearnJob& job) {
  return job.settings.size() >= 3 * bundle_up(job.settings).size() && lay_out_learner(job).size <= 1 << 16;
}

bool advance_on_shared_trajectories(const LearnJob& job, const LearnView& view, Stretch stretch) {
  const Wave wave = stretch.wave;
  std::vector<SettingLanes> scratch(view.layout.size, 0.0);
  for (const Bundle& bundle : bundle_up(std::span(job.settings).subspan(wave.first_setting, wave.settings))) {
    for (int agent = 0; agent < wave.agents; ++agent) {
      Companions group{{}, static_cast<int>(bundle.size())};
      for (int k = 0; k < group.count; ++k) group.learners[k] = bundle[k] * wave.agents + agent;
      train_companions(job, view, stretch, group, scratch.data());
    }
  }
  return true;
}

}  // namespace qflip::cpu
