// Moves a learner's weights along a gradient or a trace, with its step-size schedule and its running average.
#pragma once

#include <type_traits>

#include "kernels/learn/learner.hpp"

namespace qflip {

// The rows whose trace is not zero, so that sparse features never cost their full length. A team's leader edits it.
class TracedRows {
 public:
  static Int64 storage(int rows) { return 1 + 2 * Int64{rows}; }

  QFLIP_HOST_DEVICE TracedRows(int* memory, int rows) : memory_(memory), rows_(rows) {}

  [[nodiscard]] QFLIP_HOST_DEVICE int& count() const { return memory_[0]; }
  QFLIP_HOST_DEVICE int& operator[](int place) const { return memory_[1 + place]; }

  // How many more calls of age() the row will last; 0 if it is not listed.
  [[nodiscard]] QFLIP_HOST_DEVICE int& life(int row) const { return memory_[1 + Int64{rows_} + row]; }

  QFLIP_HOST_DEVICE void touch(int row, int lifetime) const {
    if (life(row) == 0) (*this)[count()++] = row;
    life(row) = lifetime;
  }

  QFLIP_HOST_DEVICE void age(int by) const {
    const int before = count();
    int kept = 0;
    for (int place = 0; place < before; ++place) {
      const int row = (*this)[place];
      life(row) = larger(0, life(row) - by);
      if (life(row) > 0) (*this)[kept++] = row;
    }
    count() = kept;
  }

 private:
  int* memory_;
  int rows_;
};

// On sparse features a trace is lazy, so that a step costs its own features and not all those of the trace. The arrays
// then hold z̃ and u, where z = fade·z̃ and w = u + owed·z̃ (after Wiering and Schmidhuber, 1998). That leaves rounding
// where w should be zero, which would break ties among actions unevenly, so only evaluation may be lazy.
template <class Team, class Model, bool MayBeLazy>
class Descent {
 public:
  QFLIP_KERNEL Descent(Learner<Team>& learner, const Model& model)
      : learner_(learner),
        model_(model),
        traced_(learner.job.traced_rows[learner.index], learner.job.shape.rows),
        trace_decay_(learner.setting.lambda == 0 ? 0.0 : learner.job.rules.gamma * learner.setting.lambda),
        lazy_(trace_decay_ > 0 && !learner.job.rules.average && !by_visit()) {
    // A trace is dropped once it has fallen below 2⁻⁴⁰ of what was added to it.
    if (trace_decay_ > 0 && trace_decay_ < 1) {
      const double steps = 1 - 28 / portable_log(trace_decay_);
      while (static_cast<double>(ageing_mask_) < steps) ageing_mask_ = 2 * ageing_mask_ + 1;
    } else {
      ageing_mask_ = INT64_MAX;
    }
  }

  [[nodiscard]] QFLIP_KERNEL double value(Site site) const {
    const double stored = model_.value(learner_.team, site, learner_.arrays);
    return lazy() ? stored + owed_ * model_.value(learner_.team, site, trace_of(0)) : stored;
  }

  // cost + γ·V(next) − V(state). A network is left evaluated at `state`.
  [[nodiscard]] QFLIP_KERNEL double td_error(int state, Transition transition) const {
    const double gamma = learner_.job.rules.gamma;
    if (transition.next == learner_.job.world.states) return transition.cost - value({state});
    if constexpr (std::is_same_v<Model, DenseModel>) {
      return transition.cost - model_.fall(learner_.team, state, transition.next, gamma, learner_.arrays);
    } else {
      const double target = transition.cost + gamma * value({transition.next});
      return target - value({state});
    }
  }

  // w += step·amount·∇V(site)
  QFLIP_KERNEL void along_gradient(Site site, double amount) const {
    const double scaled = amount * shared_step();
    model_.gradient(site, [&](int row, auto derivative) { move(row, scaled, derivative); });
  }

  // z += ∇V(site), w += step·amount·z, z ← γλz
  QFLIP_KERNEL void along_trace(Site site, double amount) {
    if (trace_decay_ == 0) return along_gradient(site, amount);
    if (lazy()) return along_lazy_trace(site, amount);
    Team& team = learner_.team;
    model_.gradient(site, [&](int row, auto derivative) {
      add(trace_of(row), 1, derivative);
      if (Model::sparse && team.leads()) traced_.touch(row, 2);
    });
    const double scaled = amount * shared_step();
    for_each_traced_row([&](int row) {
      double* trace = trace_of(row);
      move(row, scaled, StoredLanes{trace});
      model_.each_lane(team, [trace, decay = trace_decay_](int lane) { trace[lane] *= decay; });
    });
    if (Model::sparse && (learner_.now.episode_steps & ageing_mask_) == ageing_mask_) age_traces(1);
  }

  QFLIP_KERNEL void count_visit(Site site) const {
    if (std::is_same_v<Model, TabularModel> && learner_.job.rules.counts_visits)
      ++learner_.arrays[learner_.job.layout.visits + site.row];
  }

  QFLIP_KERNEL void clear_trace() {
    if (lazy()) return settle(lazy_lifetime);
    if (trace_decay_ > 0) age_traces(2);
  }

  // Makes the arrays hold z and w themselves.
  QFLIP_KERNEL void settle(int ageing = 0) {
    if (!lazy()) return;
    for_each_traced_row([&, owed = owed_, fade = fade_](int row) {
      double& trace = *trace_of(row);
      learner_.arrays[row] += owed * trace;
      trace *= traced_.life(row) > ageing ? fade : 0.0;
    });
    traced_.age(ageing);
    owed_ = 0;
    fade_ = 1;
  }

 private:
  // u and owed·z̃ cancel by 1/fade, so it is settled at 2⁻⁸. Five whole such falls make 2⁻⁴⁰.
  static constexpr double least_fade = 0x1p-8;
  static constexpr int lazy_lifetime = 6;

  [[nodiscard]] QFLIP_KERNEL bool lazy() const { return MayBeLazy && std::is_base_of_v<SoloModel, Model> && lazy_; }

  QFLIP_KERNEL void along_lazy_trace(Site site, double amount) {
    model_.gradient(site, [&, owed = owed_, unit = 1 / fade_](int row, auto derivative) {
      const double added = derivative(0) * unit;
      *trace_of(row) += added;
      learner_.arrays[row] -= owed * added;
      traced_.touch(row, lazy_lifetime);
    });
    owed_ += amount * shared_step() * fade_;
    fade_ *= trace_decay_;
    if (fade_ < least_fade) settle(1);
  }
  [[nodiscard]] QFLIP_KERNEL bool by_visit() const {
    return std::is_same_v<Model, TabularModel> && learner_.setting.alpha_decay > 0 &&
           !learner_.job.rules.decays_by_episode;
  }

  [[nodiscard]] QFLIP_KERNEL double shared_step() const {
    if (learner_.setting.alpha_decay == 0 || by_visit()) return learner_.setting.alpha;
    return learner_.setting.alpha * step_decay(learner_.setting.alpha_decay, age_of(learner_.job.rules, learner_.now));
  }

  [[nodiscard]] QFLIP_KERNEL double* trace_of(int row) const {
    return learner_.arrays + learner_.job.layout.trace + Int64{row} * model_.width();
  }

  template <class Direction>
  QFLIP_KERNEL void add(double* target, double factor, Direction direction) const {
    if constexpr (std::is_same_v<Model, DenseModel>) {
      learner_.team.add_multiple(model_.width(), target, factor, direction.values);
    } else {
      model_.each_lane(learner_.team,
                       [=](int lane) { target[lane] = multiply_add(factor, direction(lane), target[lane]); });
    }
  }

  template <class Direction>
  QFLIP_KERNEL void move(int row, double amount, Direction direction) const {
    if (by_visit())
      amount *= step_decay(learner_.setting.alpha_decay, learner_.arrays[learner_.job.layout.visits + row]);
    double* weights = learner_.arrays + Int64{row} * model_.width();
    add(weights, amount, direction);
    if (learner_.job.rules.average)
      add(weights + learner_.job.layout.lag, amount * static_cast<double>(learner_.now.steps), direction);
  }

  template <class Visit>
  QFLIP_KERNEL void for_each_traced_row(Visit visit) const {
    if constexpr (Model::sparse) {
      learner_.team.sync();
      const int count = traced_.count();
      for (int place = 0; place < count; ++place) visit(traced_[place]);
      learner_.team.sync();
    } else {
      for (int row = 0; row < learner_.job.shape.rows; ++row) visit(row);
    }
  }

  QFLIP_KERNEL void age_traces(int by) const {
    for_each_traced_row([&](int row) {
      if (Model::sparse && traced_.life(row) > by) return;
      model_.each_lane(learner_.team, [trace = trace_of(row)](int lane) { trace[lane] = 0; });
    });
    if (Model::sparse && learner_.team.leads()) traced_.age(by);
  }

  Learner<Team>& learner_;
  Model model_;
  TracedRows traced_;
  double trace_decay_;
  bool lazy_;
  Int64 ageing_mask_ = 1;
  double fade_ = 1;
  double owed_ = 0;
};

}  // namespace qflip
