// What a learning rule is written in. A rule sees one step of experience at a time, and reaches its learner's vectors
// only through a `space`. The space decides where they live (in memory, in SIMD registers, across the lanes of a warp),
// in what precision, and what the step size α is at the moment. A space needs only the operations of the rules that it
// runs.
//
// Types
//   Real      a value, a weight or an error; it may hold one for each of several settings
//   Scalar    a cost, γ, λ or ρ
//   Site      a state or a pair, standing for its features x
//
// Vectors v are named by the tags below. A direction d is a Site, or Trace{} for the eligibility trace z.
//   value(v, d)                        vᵀd, or a network's value at a site; its gradient there is then the site's x
//   td_error(step)                     cost + discount·V(next) − V(here)
//   descend(v, amount, d)              v += α·amount·d
//   step_size(site)                    α; in a table it may differ from entry to entry
//   shrink(Second{}, factor)           h *= factor
//   copy(to, from), copy(to, from, site)   all the entries, or at least those where x is not zero
//
// The trace is zero when an episode starts. A step extends it, uses it, and ends with one of the three calls that fade
// it. With λ = 0 it is only a multiple of the latest x, so a space need not store it.
//   extend_trace(site, amount, rho)    z ← ρ·(z + amount·x)
//   overlap(site)                      zᵀx, before the trace is extended
//   follow_trace(amount)               w += α·amount·z, then z ← γλ·z
//   add_trace(amount)                  w += amount·z, then z ← γλ·z
//   fade_trace()                       z ← γλ·z
//   clear_trace()
//
// In control, where the least value is the best:
//   least(v, state)                    the least of the state's action values
//   greedy(v, state, word)             the Site of such an action; the random word breaks ties
//   expected(state)                    the mean action value under the policy that acts
//   choose_next(state)                 settles on the next step's action, and returns its value
//   cut_trace_unless_greedy(step)      clears the trace if another action had a lower value than the one taken
//
// And besides:
//   lambda(), eta(), job(), now(), setting(), agent(), site_of(state)
//   bits()                             this step's random block
//   look_ahead(k, state)               the Experience of the step k later, from that state
//   remember(slot, experience), recall(slot)   a memory of Rule::memory(job) slots
//   notes                              the rule's Notes
//   old_value                          a Real that lasts from one step to the next
#pragma once

#include <cassert>

#include "kernels/learn/world.hpp"

namespace qflip {

struct Weights {};  // w
struct Second {};   // h, or another copy of the weights
struct Average {};  // of those two; read only
struct Target {};   // Second if there is a target network, and else Weights; read only
struct Trace {};

template <class Space>
struct Step {
  typename Space::Site here;  // the state, or in control the pair
  typename Space::Site next;  // in evaluation; any site if the episode ends
  typename Space::Scalar cost;
  typename Space::Scalar discount;  // γ, or 0 if the episode ends
  typename Space::Scalar rho;       // π(a|s)/b(a|s); 1 on the policy
  Experience experience;
  bool ends;
  bool is_last;  // the episode ends here, or is cut
};

enum class SecondWeights : std::uint8_t { none, start_at_zero, start_as_copy };

// What a rule has unless it says otherwise.
struct RuleDefaults {
  struct Notes {};           // kept from step to step; every episode starts with all their bytes zero
  using Estimate = Weights;  // what is measured, and acted on
  static constexpr SecondWeights second = SecondWeights::none;
  static constexpr bool shrinks_second = false;
  static constexpr bool trace_holds_step = false;  // it uses add_trace, and not follow_trace
  static constexpr bool keeps_inverse = false;     // of least squares' matrix
  static int memory(const LearnJob& job) { return job.rules.replay_size; }
};

// Each derives from RuleDefaults, and gives learn(space, step). That returns the error that it corrected, by whose size
// divergence is noticed.
template <Algorithm>
struct Rule;

// As a constant, which device code can read.
template <Algorithm A, Trait T>
inline constexpr bool rule_has = has_trait(A, T);

}  // namespace qflip
