// The general space: vectors in memory, which a team works on. It serves every gradient rule, model and option.
#pragma once

#include <climits>
#include <type_traits>

#include "kernels/learn/space_base.hpp"
#include "kernels/learn/traced_rows.hpp"

namespace qflip {

// What a Real with several lanes must give besides arithmetic.
QFLIP_HOST_DEVICE double first_lane(double x) { return x; }
QFLIP_HOST_DEVICE bool any_is_smaller(double x, double bound) { return std::abs(x) < bound; }

template <class Function>
QFLIP_HOST_DEVICE double map_lanes(double x, Function function) {
  return function(x);
}

// On sparse features a trace is lazy, so that a step costs its own features and not all those of the trace. The arrays
// then hold z̃ and u, where z = fade·z̃ and w = u + owed·z̃ (after Wiering and Schmidhuber, 1998). That leaves rounding
// where w should be zero, which would break ties among actions unevenly, so only evaluation may be lazy.
// Where each entry of a table has its own step, that multiplies its share of what is owed. Second weights that follow
// the trace are owed in the same way.
template <Algorithm A, class Team, class Model, class Real = double>
class TeamSpace : public SpaceBase<A, Team, Real> {
  using Base = SpaceBase<A, Team, Real>;

 public:
  using Base::job;
  using Base::now;
  using Base::setting;

  QFLIP_KERNEL TeamSpace(Learner<Team, Real>& learner, const Model& model)
      : Base(learner),
        model_(model),
        traced_(learner.job.traced_rows[learner.index], learner.job.shape.rows),
        trace_decay_(learner.job.rules.gamma * learner.setting.lambda),
        lazy_(trace_decay_ > 0 && !learner.job.rules.average && !(has_eta && by_visit())) {
    assert(!by_visit() || job().rules.counts_visits);
    // A trace is dropped once it has fallen below 2⁻⁴⁰ of what was added to it.
    if (keeps_trace() && trace_decay_ < 1) {
      const double steps = 1 - 28 / portable_log(trace_decay_);
      while (static_cast<double>(ageing_mask_) < steps) ageing_mask_ = 2 * ageing_mask_ + 1;
    } else {
      ageing_mask_ = INT64_MAX;
    }
    if (lazy_second()) settle(0);  // to find its products
  }

  [[nodiscard]] QFLIP_KERNEL Real value(Weights, Site site) const {
    const Real stored = value_of(start_of(Weights{}), site);
    return lazy() ? stored + owed_at(site.row, owed_) * value_of(start_of(Trace{}), site) : stored;
  }

  [[nodiscard]] QFLIP_KERNEL Real value(Second, Site site) const {
    Real stored = value_of(start_of(Second{}), site);
    if (lazy_second()) stored += second_.owed * value_of(start_of(Trace{}), site);
    return scales_second ? second_scale_ * stored : stored;
  }

  [[nodiscard]] QFLIP_KERNEL Real value(Second, Trace) const {
    if (!keeps_trace()) return latest_amount_ * value(Second{}, latest_site_);
    const Real* second = start_of(Second{});
    const Real* trace = start_of(Trace{});
    if constexpr (is_dense) {
      return learner_.team.dot(model_.width(), second, trace);
    } else {
      Real sum = fade_ * second_.dot_trace;
      if (!lazy_second()) for_each_traced_row([&](int row) { sum += second[row] * trace[row]; });
      return scales_second ? second_scale_ * sum : sum;
    }
  }

  // A network is left evaluated at step.here.
  [[nodiscard]] QFLIP_KERNEL Real td_error(const Step<TeamSpace>& step) const {
    if constexpr (is_dense) {
      return step.cost - model_.fall(learner_.team, step.here.row, step.next.row, step.discount, learner_.arrays);
    } else {
      if (is_network<Model> && step.ends) return step.cost - value(Weights{}, step.here);
      const Real target = step.cost + step.discount * value(Weights{}, step.next);
      return target - value(Weights{}, step.here);
    }
  }

  [[nodiscard]] QFLIP_KERNEL Real step_size(Site site) const {
    return by_visit() ? learner_.alpha * decay_of(site.row) : shared_step();
  }

  template <class Vector>
  QFLIP_KERNEL void descend(Vector vector, Real amount, Site site) {
    const Real scaled = stored_amount(vector, amount * shared_step());
    model_.gradient(site, [&](int row, auto derivative) { move(vector, row, at_row(scaled, row), derivative); });
    if (std::is_same_v<Vector, Second> && lazy_second())
      second_.dot_trace += scaled * value_of(start_of(Trace{}), site);
  }

  QFLIP_KERNEL void descend(Second, Real amount, Trace) {
    if (!keeps_trace()) return descend(Second{}, latest_amount_ * amount, latest_site_);
    const Real scaled = stored_amount(Second{}, amount * shared_step());
    if (lazy_second()) {
      second_.owed += scaled * fade_;
      second_.dot_trace += scaled * fade_ * second_.sq_trace;
      return;
    }
    for_each_traced_row([&](int row) { move(Second{}, row, at_row(scaled, row), StoredLanes<Real>{trace_of(row)}); });
  }

  QFLIP_KERNEL void shrink(Second, Real factor) {
    if constexpr (!scales_second) return scale(start_of(Second{}), job().shape.size(), factor);
    constexpr double least_scale = 0x1p-500;
    second_scale_ *= factor;
    if (!any_is_smaller(second_scale_, least_scale)) return;
    const Real applied = map_lanes(second_scale_, [](double x) { return std::abs(x) < least_scale ? x : 1; });
    scale(start_of(Second{}), job().shape.size(), applied);
    second_.owed *= applied;
    second_.dot_trace *= applied;
    second_scale_ = map_lanes(second_scale_, [](double x) { return std::abs(x) < least_scale ? 1 : x; });
  }

  QFLIP_KERNEL void copy(Second, Weights) const {
    for (int row = 0; row < job().shape.rows; ++row) copy_row(row);
  }

  QFLIP_KERNEL void copy(Second, Weights, Site site) const {
    model_.gradient(site, [&](int row, auto) { copy_row(row); });
  }

  QFLIP_KERNEL void extend_trace(Site site, Real amount, double rho) {
    if (!keeps_trace()) {
      latest_site_ = site;
      latest_amount_ = rho * amount;
    } else if (lazy()) {
      model_.gradient(site,
                      [&, owed = owed_at(site.row, owed_), unit = amount * (1 / fade_)](int row, auto derivative) {
                        const Real added = derivative(0) * unit;
                        if constexpr (has_eta) {
                          Real& second = start_of(Second{})[row];
                          second_.dot_trace += (second + second_.owed * *trace_of(row)) * added;
                          second_.sq_trace += (2 * *trace_of(row) + added) * added;
                          second -= second_.owed * added;
                        }
                        *trace_of(row) += added;
                        learner_.arrays[row] -= owed * added;
                        traced_.touch(row, lazy_lifetime);
                      });
      fade_ *= rho;
    } else if (rho == 0) {
      clear_trace();
    } else {
      model_.gradient(site, [&](int row, auto derivative) {
        add(trace_of(row), amount, derivative);
        if (Model::sparse && learner_.team.leads()) traced_.touch(row, 2);
      });
      if (rho != 1) for_each_traced_row([&](int row) { scale(trace_of(row), model_.width(), rho); });
    }
  }

  [[nodiscard]] QFLIP_KERNEL Real overlap(Site site) const {
    return keeps_trace() ? fade_ * value_of(start_of(Trace{}), site) : Real(0);
  }

  QFLIP_KERNEL void follow_trace(Real amount) {
    if (!keeps_trace()) return descend(Weights{}, latest_amount_ * amount, latest_site_);
    move_and_fade(amount * shared_step(), [&](Real scaled, int row) { return at_row(scaled, row); });
  }

  QFLIP_KERNEL void add_trace(Real amount) {
    if (keeps_trace()) return move_and_fade(amount, [](Real same, int) { return same; });
    model_.gradient(latest_site_,
                    [&](int row, auto derivative) { move(Weights{}, row, latest_amount_ * amount, derivative); });
  }

  QFLIP_KERNEL void fade_trace() {
    if (!keeps_trace()) return;
    if (lazy()) return fade_lazily();
    for_each_traced_row([&](int row) { scale(trace_of(row), model_.width(), trace_decay_); });
    age_now_and_then();
  }

  QFLIP_KERNEL void clear_trace() {
    if (lazy()) return settle(INT_MAX);
    if (keeps_trace()) age_traces(2);
  }

  QFLIP_KERNEL void count_visit(Site site) const {
    if (!std::is_same_v<Model, TabularModel> || !job().rules.counts_visits) return;
    const bool step_changes = lazy() && owes_by_visit();
    const double before = step_changes ? decay_of(site.row) : 0;
    learner_.arrays[job().layout.visits + site.row] += 1;
    if (step_changes) learner_.arrays[site.row] += (before - decay_of(site.row)) * owed_ * *trace_of(site.row);
  }

  QFLIP_KERNEL void end_episode() { clear_trace(); }

  // Makes the arrays hold w, h and z themselves.
  QFLIP_KERNEL void pause() {
    if (lazy()) settle(0);
    if (scales_second) scale(start_of(Second{}), job().shape.size(), second_scale_);
    second_scale_ = 1;
  }

 protected:
  using Base::learner_;

  [[nodiscard]] QFLIP_KERNEL bool keeps_trace() const { return rule_has<A, Trait::lambda> && trace_decay_ > 0; }
  [[nodiscard]] QFLIP_KERNEL Real* start_of(Weights) const { return learner_.arrays; }
  [[nodiscard]] QFLIP_KERNEL Real* start_of(Second) const { return learner_.arrays + job().layout.second; }
  [[nodiscard]] QFLIP_KERNEL Real* start_of(Trace) const { return learner_.arrays + job().layout.trace; }

  Model model_;

 private:
  static constexpr bool is_dense = std::is_same_v<Model, DenseModel>;
  static constexpr bool is_solo = std::is_base_of_v<SoloModel, Model>;
  static constexpr bool may_be_lazy = is_solo && rule_has<A, Trait::lambda> && !rule_has<A, Trait::controls>;
  static constexpr bool has_eta = rule_has<A, Trait::eta>;

  // Sparse second weights are stored as h/second_scale, so that shrinking them all takes one multiplication.
  static constexpr bool scales_second = is_solo && Rule<A>::shrinks_second;

  // u and owed·z̃ cancel by 1/fade, so it is settled at 2⁻⁸. Five whole such falls make 2⁻⁴⁰.
  static constexpr double least_fade = 0x1p-8;
  static constexpr int lazy_lifetime = 6;

  [[nodiscard]] QFLIP_KERNEL bool lazy() const { return may_be_lazy && lazy_; }
  [[nodiscard]] QFLIP_KERNEL bool lazy_second() const { return has_eta && lazy(); }
  [[nodiscard]] QFLIP_KERNEL bool owes_by_visit() const { return !Rule<A>::trace_holds_step && by_visit(); }
  [[nodiscard]] QFLIP_KERNEL Real owed_at(int row, Real owed) const {
    return owes_by_visit() ? at_row(owed, row) : owed;
  }

  [[nodiscard]] QFLIP_KERNEL bool by_visit() const {
    return std::is_same_v<Model, TabularModel> && setting().alpha_decay > 0 && !job().rules.decays_by_episode;
  }

  [[nodiscard]] QFLIP_KERNEL double decay_of(int row) const {
    return step_decay(setting().alpha_decay, first_lane(learner_.arrays[job().layout.visits + row]));
  }

  // A row's step size is at_row(shared_step(), row).
  [[nodiscard]] QFLIP_KERNEL Real shared_step() const { return by_visit() ? learner_.alpha : this->decayed_alpha(); }
  [[nodiscard]] QFLIP_KERNEL Real at_row(Real amount, int row) const {
    return by_visit() ? amount * decay_of(row) : amount;
  }

  template <class Vector>
  [[nodiscard]] QFLIP_KERNEL Real stored_amount(Vector, Real amount) const {
    return scales_second && std::is_same_v<Vector, Second> ? amount / second_scale_ : amount;
  }

  [[nodiscard]] QFLIP_KERNEL Real value_of(const Real* vector, Site site) const {
    return model_.value(learner_.team, site, vector);
  }

  [[nodiscard]] QFLIP_KERNEL Real* trace_of(int row) const { return start_of(Trace{}) + Int64{row} * model_.width(); }

  QFLIP_KERNEL void scale(Real* target, int count, Real factor) const {
    learner_.team.for_each(count, [=](int i) { target[i] *= factor; });
  }

  QFLIP_KERNEL void copy_row(int row) const {
    const Int64 first = Int64{row} * model_.width();
    model_.each_lane(learner_.team, [to = start_of(Second{}) + first, from = learner_.arrays + first](int lane) {
      to[lane] = from[lane];
    });
  }

  template <class Direction>
  QFLIP_KERNEL void add(Real* target, Real factor, Direction direction) const {
    if constexpr (is_dense) {
      learner_.team.add_multiple(model_.width(), target, factor, direction.values);
    } else {
      model_.each_lane(learner_.team,
                       [=](int lane) { target[lane] = multiply_add(factor, Real(direction(lane)), target[lane]); });
    }
  }

  template <class Vector, class Direction>
  QFLIP_KERNEL void move(Vector vector, int row, Real amount, Direction direction) const {
    Real* target = start_of(vector) + Int64{row} * model_.width();
    add(target, amount, direction);
    if (std::is_same_v<Vector, Weights> && job().rules.average)
      add(target + job().layout.lag, amount * static_cast<double>(now().steps), direction);
  }

  template <class AtRow>
  QFLIP_KERNEL void move_and_fade(Real amount, AtRow amount_at) {
    if (lazy()) {
      owed_ += amount * fade_;
      return fade_lazily();
    }
    for_each_traced_row([&](int row) {
      Real* trace = trace_of(row);
      move(Weights{}, row, amount_at(amount, row), StoredLanes<Real>{trace});
      model_.each_lane(learner_.team, [trace, decay = trace_decay_](int lane) { trace[lane] *= decay; });
    });
    age_now_and_then();
  }

  // Off the policy ρ may make a trace grow, and its rows then last longer.
  QFLIP_KERNEL void fade_lazily() {
    fade_ *= trace_decay_;
    if (fade_ < least_fade || fade_ > 1 / least_fade) settle(fade_ == 0 ? INT_MAX : fade_ < 1 ? 1 : -1);
  }

  QFLIP_KERNEL void settle(int ageing) {
    LazySecond settled;
    for_each_traced_row([&, owed = owed_, fade = fade_](int row) {
      Real& trace = *trace_of(row);
      learner_.arrays[row] += owed_at(row, owed) * trace;
      if constexpr (has_eta) start_of(Second{})[row] += second_.owed * trace;
      trace *= traced_.life(row) > ageing ? fade : 0.0;
      if constexpr (has_eta) {
        settled.dot_trace += start_of(Second{})[row] * trace;
        settled.sq_trace += trace * trace;
      }
    });
    second_ = settled;
    traced_.age(ageing);
    owed_ = 0;
    fade_ = 1;
  }

  template <class Visit>
  QFLIP_KERNEL void for_each_traced_row(Visit visit) const {
    if constexpr (Model::sparse) {
      learner_.team.sync();
      const int count = traced_.count();
      for (int place = 0; place < count; ++place) visit(traced_[place]);
      learner_.team.sync();
    } else {
      for (int row = 0; row < job().shape.rows; ++row) visit(row);
    }
  }

  QFLIP_KERNEL void age_now_and_then() const {
    if (Model::sparse && (now().episode_steps & ageing_mask_) == ageing_mask_) age_traces(1);
  }

  QFLIP_KERNEL void age_traces(int by) const {
    for_each_traced_row([&](int row) {
      if (Model::sparse && traced_.life(row) > by) return;
      model_.each_lane(learner_.team, [trace = trace_of(row)](int lane) { trace[lane] = 0; });
    });
    if (Model::sparse && learner_.team.leads()) traced_.age(by);
  }

  // With h̃ = the stored second weights + owed·z̃.
  struct LazySecond {
    Real owed = 0;
    Real dot_trace = 0;  // h̃ᵀz̃
    Real sq_trace = 0;   // z̃ᵀz̃
  };

  TracedRows traced_;
  double trace_decay_;
  bool lazy_;
  Int64 ageing_mask_ = 1;
  double fade_ = 1;
  Real owed_ = 0;
  LazySecond second_;
  Real second_scale_ = 1;
  Site latest_site_{0};  // with λ = 0, z is latest_amount_ times its features
  Real latest_amount_ = 0;
};

}  // namespace qflip
