// Every environment, as one kind of finite MDP. Costs are minimised, so a reward is stored negated.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/model/mdp/track.hpp"
#include "kernels/portable.hpp"

namespace qflip {

struct Car {
  std::int16_t row;
  std::int16_t column;
  std::int16_t row_speed;
  std::int16_t column_speed;
};

// Action a on a track accelerates by (a / 3 − 1, a % 3 − 1).
inline constexpr int track_actions = 9;
inline constexpr int coasting = 4;

inline std::array<int, 2> acceleration_of(int action) { return {action / 3 - 1, action % 3 - 1}; }

// Probabilities in a file must sum to 1 within this, so that six digits are enough.
inline constexpr double probability_tolerance = 1e-5;

// A sum that cancels to within rounding is zero, so that a fair bet counts as free.
class CostSum {
 public:
  void add(double term) {
    sum_ += term;
    magnitude_ += std::abs(term);
  }

  [[nodiscard]] double value() const { return std::abs(sum_) <= 1e-14 * magnitude_ ? 0 : sum_; }

 private:
  double sum_ = 0;
  double magnitude_ = 0;
};

struct Mdp {
  std::string name;
  int states = 0;
  int first_id = 0;  // what users call state 0
  double gamma = 1;
  bool maximises = false;
  std::vector<int> starts;
  std::vector<double> start_weights;  // by start, with a mean of 1; empty if they are equally likely, as on any track

  // A state's pairs are consecutive, in ascending order of action. A state with none is terminal, and never entered.
  std::vector<int> first_pair = {0};
  std::vector<int> action;
  int table_columns = 0;  // of the Q-table that this stands for, whose last actions may be available nowhere
  std::vector<int> first_outcome = {0};
  std::vector<int> next;
  std::vector<double> probability;
  std::vector<double> cost;
  std::vector<int> blocked;    // states that have no pairs since none is available. Their value is infinite
  std::vector<int> absorbing;  // ascending: states that have pairs, but only as a way to write an end

  // On a track a step costs 1, and a slip leads where coasting does. `next` is by move, which is a cell and the
  // velocity after accelerating, so a state's nine are the 3 × 3 around its coasting move.
  std::vector<int> coasting_move;
  int moves_per_row = 0;
  std::optional<Track> track;
  std::vector<Car> cars;
  double slip = 0;
  int speed_limit = 0;
  int top_speed = 0;  // the limit or, if there is none, the fastest that a car can go

  // Two more values of `next`: the episode ends, or goes on from a start state.
  [[nodiscard]] int end() const { return states; }
  [[nodiscard]] int restart() const { return states + 1; }

  // The probability of starts[k], times their number.
  [[nodiscard]] double start_weight(std::size_t k) const { return start_weights.empty() ? 1 : start_weights[k]; }
  [[nodiscard]] double start_probability(std::size_t k) const {
    return start_weight(k) / static_cast<double>(starts.size());
  }

  [[nodiscard]] int pairs() const { return first_pair.back(); }
  [[nodiscard]] bool is_terminal(int state) const { return first_pair[state] == first_pair[state + 1]; }
  [[nodiscard]] bool has_decision(int state) const;  // it is neither terminal nor absorbing
  [[nodiscard]] int action_of(int pair) const { return track ? pair % track_actions : action[pair]; }

  // One more than the largest action.
  [[nodiscard]] int actions() const;
  [[nodiscard]] int state_of(int pair) const;
  [[nodiscard]] bool can_end() const;

  // In the sense that the user gave, as cost or as reward. Adding zero turns −0 into 0.
  [[nodiscard]] double shown(double as_cost) const { return (maximises ? -as_cost : as_cost) + 0.0; }

  // On a track, without a slip.
  [[nodiscard]] int landing(int state, int taken) const {
    const auto [down, across] = acceleration_of(taken);
    return next[coasting_move[state] + down * moves_per_row + across];
  }

  // Calls visit(probability, next, cost) for each outcome that can happen.
  template <class Visit>
  void for_each_outcome(int pair, Visit visit) const {
    if (!track) {
      for (int k = first_outcome[pair]; k < first_outcome[pair + 1]; ++k) visit(probability[k], next[k], cost[k]);
      return;
    }
    visit(1 - slip, landing(pair / track_actions, pair % track_actions), 1.0);
    if (slip > 0) visit(slip, landing(pair / track_actions, coasting), 1.0);
  }

  // Calls visit(probability, state) for each state that can follow, with a restart spelled out.
  template <class Visit>
  void for_each_successor(int pair, Visit visit) const {
    for_each_outcome(pair, [&](double chance, int to, double) {
      if (to < states) visit(chance, to);
      for (std::size_t k = 0; to == restart() && k < starts.size(); ++k)
        visit(chance / static_cast<double>(starts.size()), starts[k]);
    });
  }

  [[nodiscard]] double expected_cost(int pair) const {
    CostSum sum;
    for_each_outcome(pair, [&](double chance, int, double paid) { sum.add(chance * paid); });
    return sum.value();
  }

  // Calls visit(pair, Q) for each of a state's actions. `values` has entries for end() and restart() too.
  template <class Visit>
  void for_each_q(int state, const double* values, Visit visit) const {
    const int first = first_pair[state];
    if (track) {
      const double if_slips = 1 + gamma * slip * values[landing(state, coasting)];
      const double weight = gamma * (1 - slip);
      for (int k = 0; k < track_actions; ++k) visit(first + k, if_slips + weight * values[landing(state, k)]);
      return;
    }
    for (int pair = first; pair < first_pair[state + 1]; ++pair) {
      double q = 0;
      for_each_outcome(pair, [&](double chance, int to, double paid) { q += chance * (paid + gamma * values[to]); });
      visit(pair, q);
    }
  }
};

struct MdpTransition {
  int state;
  int action;
  int next;
  double probability;
  double payoff;  // a cost or a reward
  bool terminated = false;
};

inline std::pair<int, int> pair_of(const MdpTransition& row) { return {row.state, row.action}; }

// Keeps the order within a pair.
void sort_by_pair(std::vector<MdpTransition>& transitions);

// Of sorted transitions, of which there is at least one.
std::span<MdpTransition> rows_of_first_pair(std::span<MdpTransition> transitions);

// The probabilities of each pair are scaled to sum to exactly 1. Leaves the name, the discount and the starts unset.
Mdp assemble_mdp(std::vector<MdpTransition> transitions, bool maximises, int least_states = 0);

}  // namespace qflip
