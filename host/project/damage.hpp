// What a fit does to a table's decisions.
#pragma once

#include "host/project/target.hpp"

namespace qflip {

// A fitted greedy policy splits evenly among its ties, so the last three are means over those.
struct StateDamage {
  double flip;  // shares of the state's pairs of actions
  double tied;
  double changed;
  double regret_over;
  double regret;
};

enum class Measure : std::uint8_t {
  rel_sq_error,
  rel_rmse,
  flip,
  tied,
  changed,
  regret_over,
  all_kept,
  never_finish,
  may_not_finish
};
inline constexpr int measure_count = 9;

struct Damage {
  std::array<double, measure_count> shares{};
  double policy_value = 0;

  double& operator[](Measure measure) { return shares[static_cast<int>(measure)]; }
};

// Refers to the MDP and the table.
class DamageMeter {
 public:
  // Throws an InputError if the table is zero wherever it has weight.
  DamageMeter(const Mdp& mdp, const QTable& table, double regret_threshold);

  [[nodiscard]] StateDamage at_state(int state, const std::vector<double>& fit) const {
    return at_states(state, state, fit)[0];
  }

  // Also evaluates the fitted policy, if the MDP has start states.
  [[nodiscard]] Damage measure(const std::vector<double>& fit) const;

 private:
  [[nodiscard]] std::array<StateDamage, 2> at_states(int first, int second, const std::vector<double>& fit) const;
  const Mdp& mdp_;
  const QTable& table_;
  double regret_threshold_;
  double largest_ = 0;
  double tie_width_;
  double sq_norm_ = 0;  // in units of the largest value
};

}  // namespace qflip
