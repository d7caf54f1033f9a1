// Sparse features, or a table, with or without traces. The vectors stay in memory, and each lane takes one of a state's
// features.
//
// Traces are lazy, as in kernels/learn/team_space.hpp: memory holds z̃ and u, where z = fade·z̃ and w = u + owed·z̃. Now
// and then the lanes settle those over a list of the entries that have a trace. An eager trace, which control and a
// decay by visits need, is one that is settled after every step.
#pragma once

#include "kernels/cuda/learners/lane_training.cuh"

namespace qflip::cuda {

// A row has at most `Lanes` features, all different, and a state at most `Lanes` actions.
template <Algorithm A, class Real, int Lanes>
class SparseSpace : public LaneSpace<A, Real, Lanes> {
  using Base = LaneSpace<A, Real, Lanes>;

 public:
  using Base::job;
  using Group = typename Base::Group;
  using Actions = LaneActions<Real, Lanes>;

  // This lane's feature.
  struct Site {
    int entry;  // of the weights; negative if it has none
    Real x;
  };

  static constexpr bool changes_one_state = false;

  __device__ SparseSpace(Learner<Group>& learner, const LaneJob& lanes)
      : Base(learner, lanes.tabular),
        is_table_(lanes.tabular),
        traced_(rule_has<A, Trait::lambda> && lanes.traced),
        weights_(learner.arrays),
        trace_(kept_in_registers(reinterpret_cast<Real*>(learner.arrays + learner.job.layout.trace))),
        list_(learner.job.traced_rows[learner.index]),
        listed_(traced_ ? list_[0] : 0) {}

  [[nodiscard]] __device__ Site site_of(int row) const { return feature(qflip::Site{row}, Group::member()); }
  [[nodiscard]] __device__ Site site_of(int state, int pair) const {
    return feature(pair_site<SparseModel>(job(), state, pair), Group::member());
  }

  // A lane adds up its action's value alone, and so equal actions get equal bits.
  [[nodiscard]] __device__ Actions actions_at(auto /*vector*/, int state) const {
    return Actions::read(job().world, state, [&](int pair) {
      if (is_table_) return static_cast<Real>(weights_[pair]);
      const qflip::Site site = pair_site<SparseModel>(job(), state, pair);
      Real sum = 0;
#pragma unroll 4
      for (int k = first_of(site.row), end = first_of(site.row + 1); k < end; ++k) {
        const Site own = stored_feature(site, k);
        sum += static_cast<Real>(weights_[own.entry]) * own.x;
      }
      return sum;
    });
  }

  [[nodiscard]] __device__ Real value(Weights, Site site) const { return Group::sum(term(site)); }

  [[nodiscard]] __device__ Real td_error(const auto& step) const {
    return step.cost + Group::sum(step.discount * term(step.next) - term(step.here));
  }

  [[nodiscard]] __device__ Real step_size(Site site) const {
    return this->shared_step() * decay_of(is_table_ ? Group::from(0, site.entry) : 0);
  }

  __device__ void descend(Weights, Real amount, Site site) { add(amount * this->shared_step(), site, /*decays=*/true); }

  __device__ void extend_trace(Site site, Real amount, Real rho) {
    if (!traced_) {
      latest_ = {site.entry, rho * amount * site.x};
      return;
    }
    const Real added = amount * site.x / fade_;
    bool is_new = false;
    if (this->running && site.entry >= 0) {
      const Real before = trace_[site.entry];
      // Only an entry that is not listed has a trace of +0.
      is_new = before == 0 && !std::signbit(before);
      trace_[site.entry] = before + added == 0 ? Real(-0.0) : before + added;
      if (owed_ != 0) weights_[site.entry] -= owed_ * added;
    }
    const int place = Group::append(is_new, listed_);
    if (is_new) list(place, site.entry, magnitude(Real(0x1p-40) * amount * site.x));
    fade_ *= rho;
    Group::sync();
  }

  [[nodiscard]] __device__ Real overlap(Site site) const {
    return traced_ ? fade_ * Group::sum(site.entry >= 0 ? trace_[site.entry] * site.x : 0) : 0;
  }

  __device__ void follow_trace(Real amount) { move_and_fade(amount * this->shared_step(), /*decays=*/true); }
  __device__ void add_trace(Real amount) { move_and_fade(amount, /*decays=*/false); }

  __device__ void clear_trace(bool due) {
    if (!traced_) return;
    fade_ = due ? 0 : fade_;
    settle(due, /*decays=*/false);
  }

  __device__ void count_visit(Site site) {
    if (!job().rules.counts_visits) return;
    Group::sync();
    if (this->running && site.entry >= 0) weights_[job().layout.visits + site.entry] += 1;
    Group::sync();
  }

  __device__ void pause(bool due) {
    if (!traced_) return;
    settle(due, /*decays=*/false);
    if (due && Group::leads()) list_[0] = listed_;
  }

 private:
  [[nodiscard]] __device__ int first_of(int row) const {
    return job().features.ones > 0 ? row * job().features.ones : job().features.first_entry[row];
  }

  [[nodiscard]] __device__ Site stored_feature(qflip::Site site, int k) const {
    const FeatureView& features = job().features;
    return {SparseModel{{}, features}.place(site, features.column[k]),
            features.ones > 0 ? 1 : static_cast<Real>(features.values[k])};
  }

  [[nodiscard]] __device__ Site feature(qflip::Site site, int member) const {
    if (is_table_) return {member == 0 ? site.row : -1, 1};
    const int k = first_of(site.row) + member;
    return k < first_of(site.row + 1) ? stored_feature(site, k) : Site{-1, 0};
  }

  [[nodiscard]] __device__ Real term(Site site) const {
    if (site.entry < 0) return 0;
    const Real stored = static_cast<Real>(weights_[site.entry]);
    return site.x * (owed_ == 0 ? stored : multiply_add(owed_, trace_[site.entry], stored));
  }

  [[nodiscard]] __device__ Real decay_of(int entry) const {
    return this->decays_by_visit() ? this->decay_at(static_cast<Real>(weights_[job().layout.visits + entry])) : 1;
  }

  // Where it `decays`, the amount is subject to each entry's own decay by visits.
  __device__ void add(Real amount, Site site, bool decays) {
    if (this->running && site.entry >= 0) weights_[site.entry] += amount * site.x * (decays ? decay_of(site.entry) : 1);
    Group::sync();
  }

  __device__ void move_and_fade(Real amount, bool decays) {
    if (!traced_) return add(amount, latest_, decays);
    owed_ += amount * fade_;
    fade_ *= this->trace_decay();
    // u and owed·z̃ cancel by 1/fade. Off the policy a trace may also grow.
    constexpr Real least_fade = std::is_same_v<Real, double> ? 0x1p-8 : 0x1p-3;
    const bool is_eager = rule_has<A, Trait::controls> || this->decays_by_visit();
    settle(is_eager || fade_ < least_fade || fade_ > 1 / least_fade, decays);
  }

  // An integer that grows with |x|.
  static __device__ int magnitude(Real x) {
    if constexpr (std::is_same_v<Real, double>) {
      return static_cast<int>(std::bit_cast<Uint64>(x) >> 32 & INT32_MAX);
    } else {
      return std::bit_cast<int>(x) & INT32_MAX;
    }
  }

  // After its length, the list has two numbers for each entry: which it is, and the magnitude at which its trace is
  // dropped, 2⁻⁴⁰ of what it began with.
  __device__ void list(int place, int entry, int negligible) {
    list_[1 + 2 * Int64{place}] = entry;
    list_[2 + 2 * Int64{place}] = negligible;
  }

  // Makes memory hold w and z themselves.
  __device__ void settle(bool due, bool decays) {
    if (!Group::any_learner(due)) return;
    const int length = due && this->running ? listed_ : 0;
    int kept = 0;
#pragma unroll 1
    for (int first = 0; Group::any_learner(first < length); first += Lanes) {
      int entry = 0;
      int negligible = 0;
      bool stays = false;
      if (const Int64 place = first + Group::member(); place < length) {
        entry = list_[1 + 2 * place];
        negligible = list_[2 + 2 * place];
        const Real trace = trace_[entry];
        weights_[entry] += owed_ * trace * (decays ? decay_of(entry) : 1);
        stays = magnitude(fade_ * trace) > negligible;
        trace_[entry] = stays ? fade_ * trace : 0;
      }
      const int place = Group::append(stays, kept);
      if (stays && place != first + Group::member()) list(place, entry, negligible);
    }
    Group::sync();
    if (!due) return;
    listed_ = kept;
    owed_ = 0;
    fade_ = 1;
  }

  bool is_table_;
  bool traced_;
  double* weights_;  // float64 in any precision, so that small steps are not lost
  Real* trace_;
  int* list_;
  int listed_;
  Real fade_ = 1;
  Real owed_ = 0;
  Site latest_{};  // z, if no trace is kept
};

template <Algorithm A, class Real, int Lanes>
__global__ void __launch_bounds__(learner_block_threads) learn_sparse(const __grid_constant__ LaneJob job) {
  train_on_lanes<SparseSpace<A, Real, Lanes>>(job);
}

}  // namespace qflip::cuda
