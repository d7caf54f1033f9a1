// What the spaces of the tuned learners share. kernels/learn/rules/rule.hpp says what a space is. In these, a learner
// is a group of lanes, which all run its rule on the same scalars and divide its vectors among them.
#pragma once

#include "kernels/cuda/learners/kernels.hpp"
#include "kernels/cuda/learners/lane_group.cuh"
#include "kernels/learn/space_base.hpp"

namespace qflip::cuda {

// w += factor·x. A float also carries what rounding took from it (Kahan), so that small steps are not lost.
template <class Real>
__device__ void add_compensated(Real& weight, Real& lost, Real factor, Real x) {
  if constexpr (std::is_same_v<Real, double>) {
    weight = multiply_add(factor, x, weight);
  } else {
    const Real change = multiply_add(factor, x, lost);
    const Real sum = weight + change;
    lost = change - (sum - weight);
    weight = sum;
  }
}

// Keeps the compiler from working a pointer out anew at each use.
template <class T>
__device__ T* kept_in_registers(T* pointer) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

// To within an ulp or two, for x from 1 to 10³⁶. Unlike a division it has no branch, so it can fill a wait for memory.
__device__ inline float quick_inverse(float x) { return __fdividef(1, x); }

__device__ inline double quick_inverse(double x) {
#ifdef __CUDA_ARCH__
  double guess;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
#else
  const auto guess = std::bit_cast<double>(std::bit_cast<Uint64>(1 / x) >> 33 << 33);  // no more accurate than that
#endif
  const double miss = std::fma(-x, guess, 1.0);
  return std::fma(guess, std::fma(miss, miss, miss), guess);
}

// All that a step takes from its random block and from the clock.
template <class Real>
struct StepDraws {
  RandomBlock bits;
  int restart;      // the state that a restart within the episode would lead to
  int first_state;  // of the next episode, should this one end
  Real step_size;
};

template <Algorithm A, class Number, int Lanes>
class LaneSpace : public SpaceBase<A, LaneGroup<Lanes>, double> {
  using Base = SpaceBase<A, LaneGroup<Lanes>, double>;

 public:
  using Group = LaneGroup<Lanes>;
  using Real = Number;
  using Scalar = Number;
  using Base::job;
  using Base::now;
  using Base::setting;

  static constexpr Algorithm algorithm = A;
  static constexpr bool sites_hold_weights = false;  // so that a Site is good for one step only
  static constexpr bool replays = false;

  Real old_value;

  // False once the learner has stopped. It then takes idle steps beside the others of its warp, and writes nothing.
  bool running = false;

  __device__ LaneSpace(Learner<Group>& learner, bool has_table)
      : Base(learner),
        old_value(static_cast<Real>(learner.now.old_value)),
        alpha_(static_cast<Real>(learner.alpha)),
        pace_(setting().alpha_decay > 0 ? static_cast<Real>(smaller(1 / setting().alpha_decay, 1e18)) : 0),
        by_visit_(has_table && !learner.job.rules.decays_by_episode),
        trace_decay_(static_cast<Real>(learner.job.rules.gamma * learner.setting.lambda)),
        step_size_(step_size_at(learner.now.episodes)) {
    draw_ahead(learner.now.steps);
  }

  [[nodiscard]] __device__ Real lambda() const { return static_cast<Real>(setting().lambda); }
  [[nodiscard]] __device__ Real eta() const { return static_cast<Real>(setting().eta); }

  // Of the first step that begin_step has not yet begun.
  [[nodiscard]] __device__ Uint32 upcoming_word(int word) const { return Group::from(turn_, drawn_.bits[word]); }

  // Returns the step's draws, with those of its bits that decide the transition.
  __device__ StepDraws<Real> begin_step() {
    StepDraws<Real> draws{};
    draws.bits[transition_word] = upcoming_word(transition_word);
    if (rule_has<A, Trait::behaviour> && job().world.behaviour_row >= 0)
      draws.bits[explore_word] = upcoming_word(explore_word);
    draws.restart = Group::from(turn_, drawn_.restart);
    draws.first_state = Group::from(turn_, drawn_.first_state);
    if (!by_visit_ && !job().rules.decays_by_episode) step_size_ = Group::from(turn_, drawn_.step_size);
    if (++turn_ == Lanes) draw_ahead(now().steps + 1);
    return draws;
  }

  __device__ void begin_episode() {
    this->notes = {};
    if (job().rules.decays_by_episode) step_size_ = step_size_at(now().episodes);
  }

  // The whole warp calls these two, with `due` set for the learners that they are meant for.
  static __device__ void clear_trace(bool /*due*/) {}
  static __device__ void pause(bool /*due*/) {}  // brings the learner's arrays up to date

  static __device__ void count_visit(const auto& /*site*/) {}

 protected:
  using Base::learner_;

  // The step size that the weights share. Where it decays by visits, an entry's is decay_at(visits) times this.
  [[nodiscard]] __device__ Real shared_step() const { return step_size_; }
  [[nodiscard]] __device__ Real decay_at(Real count) const {
    return quick_inverse(multiply_add(count, pace_, Real(1)));
  }
  [[nodiscard]] __device__ bool decays_by_visit() const { return by_visit_ && pace_ > 0; }
  [[nodiscard]] __device__ bool may_decay_by_visit() const { return by_visit_; }
  [[nodiscard]] __device__ Real trace_decay() const { return trace_decay_; }

 private:
  [[nodiscard]] __device__ Real step_size_at(Int64 age) const {
    return by_visit_ ? alpha_ : alpha_ * decay_at(static_cast<Real>(age));
  }

  // A random block costs as much as a simple step, so each member draws for one of the next `Lanes` steps.
  __device__ void draw_ahead(Int64 first_step) {
    const Int64 step = first_step + Group::member();
    const RandomBlock bits = learner_.random[step + 1];
    drawn_ = {bits, job().world.uniform_start(bits), job().world.first_state(job().rules.iid, bits),
              step_size_at(step)};
    turn_ = 0;
  }

  Real alpha_;
  Real pace_;  // 1/τ, or 0 for a constant step
  bool by_visit_;
  Real trace_decay_;
  Real step_size_;
  StepDraws<Real> drawn_;
  int turn_;
};

}  // namespace qflip::cuda
