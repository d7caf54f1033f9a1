// Every-visit Monte Carlo: w += α(G − V)x. Off the policy each decision is weighted as it comes: G = ρ(cost + γG′).
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

// Random numbers are addressed, so the rest of the episode can be read ahead, and need not be stored. Later returns
// follow from G′ = (G/ρ − cost)/γ, until that has magnified the rounding too much.
template <>
struct Rule<Algorithm::mc> : RuleDefaults {
  struct Notes {
    double next_return;
    double accuracy;  // one over the factor by which its rounding has grown
  };

  template <class Space>
  static QFLIP_KERNEL auto learn(Space& space, const Step<Space>& step) {
    const Experience& latest = step.experience;
    const double gamma = space.job().rules.gamma;
    Notes& notes = space.notes;
    if (notes.accuracy < 1e-4) notes = {read_ahead(space, latest), 1};
    const double present = notes.next_return;
    notes.accuracy *= gamma * smaller(latest.rho, 1.0);
    if (notes.accuracy > 0) notes.next_return = (present / latest.rho - latest.cost) / gamma;

    const auto error = static_cast<typename Space::Scalar>(present) - space.value(Weights{}, step.here);
    space.descend(Weights{}, error, step.here);
    return error;
  }

 private:
  template <class Space>
  static QFLIP_KERNEL double read_ahead(Space& space, Experience later) {
    const double gamma = space.job().rules.gamma;
    double sum = later.rho * later.cost;
    double weight = later.rho * gamma;
    for (Uint64 ahead = 1; later.next != space.job().world.states && weight > 1e-16; ++ahead) {
      later = space.look_ahead(ahead, later.next);
      weight *= later.rho;
      sum += weight * later.cost;
      weight *= gamma;
    }
    return sum;
  }
};

}  // namespace qflip
