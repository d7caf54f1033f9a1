// Optimal values where double precision, or a careless method, goes wrong.
#include <Eigen/SparseLU>
#include <boost/multiprecision/cpp_int.hpp>
#include <numeric>
#include <random>

#include "host/model/exact/chain.hpp"
#include "host/model/exact/optimal.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/mdps.hpp"

namespace qflip::testing {
namespace {

using Fraction =
    boost::multiprecision::number<boost::multiprecision::cpp_rational_backend, boost::multiprecision::et_off>;
using Transitions = std::vector<MdpTransition>;

Mdp with_costs(Transitions rows, double gamma) {
  Mdp mdp = assemble_mdp(std::move(rows), false);
  mdp.gamma = gamma;
  mdp.starts = {0};
  return mdp;
}

// Policy iteration without rounding. Action 0 must surely end, and no loop may be free.
class ExactSolver {
 public:
  explicit ExactSolver(const Mdp& mdp) : mdp_(mdp) {}

  [[nodiscard]] std::vector<Fraction> values(const std::vector<int>& pairs, bool of_sizes = false) const {
    std::vector<std::vector<Fraction>> rows;
    for (int state = 0; state < mdp_.states; ++state) rows.push_back(equation(state, pairs[state], of_sizes));
    for (int pivot = 0; pivot < mdp_.states; ++pivot) {
      for (int state = 0; state < mdp_.states; ++state) {
        const Fraction share = state == pivot ? 0 : rows[state][pivot] / rows[pivot][pivot];
        for (int k = pivot; share != 0 && k <= mdp_.states; ++k) rows[state][k] -= share * rows[pivot][k];
      }
    }
    std::vector<Fraction> result;
    for (int state = 0; state < mdp_.states; ++state) result.push_back(rows[state].back() / rows[state][state]);
    return result;
  }

  [[nodiscard]] std::vector<int> best_pairs() const {
    std::vector<int> pairs = mdp_.first_pair;
    for (std::vector<int> before; before != pairs;) {
      const std::vector<Fraction> held = values(before = pairs);
      for (int pair = 0; pair < mdp_.pairs(); ++pair) {
        const std::vector<Fraction> row = equation(mdp_.state_of(pair), pair, false);
        if (row.back() < std::inner_product(held.begin(), held.end(), row.begin(), Fraction(0)))
          pairs[mdp_.state_of(pair)] = pair;
      }
    }
    return pairs;
  }

 private:
  // The row of I − γP, and then the cost, both times the sum of the probabilities.
  [[nodiscard]] std::vector<Fraction> equation(int state, int pair, bool of_sizes) const {
    std::vector<Fraction> row(mdp_.states + 1);
    mdp_.for_each_outcome(pair, [&](double chance, int next, double cost) {
      row[state] += Fraction(chance);
      row.back() += Fraction(chance) * Fraction(of_sizes ? std::abs(cost) : cost);
      if (next != mdp_.end()) row[next] -= Fraction(chance) * Fraction(mdp_.gamma);
    });
    return row;
  }

  const Mdp& mdp_;
};

// Every action advances rarely or gives up, and otherwise falls back. So episodes take up to 10¹⁵⁰ steps.
Transitions random_lock(std::mt19937& random, bool steps_cost) {
  const auto pick = [&](std::initializer_list<double> list) { return list.begin()[random() % list.size()]; };
  const int states = 2 + static_cast<int>(random() % 4);
  const double rare = pick({0.1, 1e-3, 1e-6, 1e-12, 1e-30});
  Transitions rows;
  for (int state = 0; state < states; ++state) {
    for (int action = 0; action < 3; ++action) {
      const double cost = steps_cost ? pick({1, 1, 1 + 1e-7, 2, 1e9}) : 0;
      const bool gives_up = !steps_cost && action == 2;
      const bool ends = gives_up || state == states - 1;
      rows.push_back({state, action, ends ? 0 : state + 1, rare * pick({1, 1.000001, 2}),
                      ends ? pick({0.3, -1, -2}) : cost, ends});
      for (int k = 0; k < 2; ++k)
        rows.push_back({state, action, static_cast<int>(random() % (state + 1)), pick({1, 0.3, rare}), cost});
    }
  }
  return rows;
}

TEST(Solve, MatchesExactArithmeticHoweverLongEpisodesLast) {
  for (int seed = 0; seed < 48; ++seed) {
    std::mt19937 random(seed);
    const Mdp mdp =
        with_costs(random_lock(random, seed % 2 == 0), std::array{1., 1., 1 - 1e-15, 0.999999}[seed / 2 % 4]);
    const ExactSolver exact(mdp);
    const std::vector<int> best = exact.best_pairs();
    const std::vector<Fraction> values = exact.values(best);
    const std::vector<Fraction> sizes = exact.values(best, true);
    const OptimalValues optimal(mdp);
    const std::vector<Fraction> of_named = exact.values(optimal.one_pair_each());
    for (int state = 0; state < mdp.states; ++state) {
      const auto error = [&](const Fraction& value) {
        return static_cast<double>((value - values[state]) / sizes[state]);
      };
      EXPECT_NEAR(error(Fraction(optimal.value(state))), 0, 1e-11) << "seed " << seed;
      EXPECT_NEAR(error(of_named[state]), 0, 1e-11) << "seed " << seed;
    }
  }
}

// Each step advances or goes back to the start, and the last one costs −1.
Transitions plain_lock(int states, double chance, double step_cost) {
  Transitions rows;
  for (int state = 0; state < states; ++state) {
    rows.push_back({state, 0, state + 1, chance, state == states - 1 ? -1 : step_cost});
    rows.push_back({state, 0, 0, 1 - chance, step_cost});
  }
  return rows;
}

TEST(Solve, OpensALock) {
  for (const auto& [states, chance] : {std::pair(3, 1e-6), {11, 1e-3}, {400, 0.1}}) {
    const Mdp mdp = with_costs(plain_lock(states, chance, 0), 1);
    EXPECT_NEAR(OptimalValues(mdp).start_value(), -1, 1e-13) << states;
    const Chain chain(mdp, random_policy(mdp));
    EXPECT_NEAR(chain.values()[0], -1, 1e-13) << states;
    EXPECT_NEAR(chain.visits().shares[1], 1 - chance, 1e-13) << states;
  }
  const Mdp mdp = with_costs(plain_lock(11, 1e-3, 0), 1);
  EXPECT_NEAR(Chain(mdp, random_policy(mdp)).visits().episode_length * 0.999, 1e33, 1e20);
}

TEST(Solve, PrefersALockToALesserPrizeAtOnce) {
  for (const int states : {11, 150}) {
    Transitions rows = plain_lock(states, 1e-3, 0);
    rows.push_back({0, 1, 0, 1, -0.9, true});
    const Mdp mdp = with_costs(rows, 1);
    const OptimalValues optimal(mdp);
    EXPECT_NEAR(optimal.start_value(), -1, 1e-13) << states;
    EXPECT_NEAR(Chain(mdp, optimal.policy()).values()[0], -1, 1e-13) << states;
  }
}

// Free loops between rare steps give gains that are only noise. They must not end the search in the other parts.
TEST(Solve, SolvesManyLocksInOneFile) {
  std::mt19937 random(3);
  std::vector<Mdp> parts;
  Transitions all;
  int offset = 0;
  for (int part = 0; part < 40; ++part) {
    Transitions rows = random_lock(random, part % 2 == 0);
    const int states = rows.back().state + 1;
    for (int state = 0; part % 2 == 1 && state < states; ++state) {
      for (const double chance : {1.0, 1e-30})
        rows.push_back({state, 3, static_cast<int>(random() % states), chance, 0});
    }
    parts.push_back(with_costs(rows, 1));
    for (const MdpTransition& row : rows)
      all.push_back({offset + row.state, row.action, offset + row.next, row.probability, row.payoff, row.terminated});
    offset += states;
  }
  const Mdp whole = with_costs(all, 1);
  const OptimalValues together(whole);
  offset = 0;
  for (const Mdp& part : parts) {
    const double alone = OptimalValues(part).start_value();
    EXPECT_NEAR(together.value(offset), alone, 1e-11 * std::abs(alone)) << offset;
    offset += part.states;
  }
}

TEST(Solve, RefusesOnlyWhatOverflows) {
  EXPECT_NEAR(OptimalValues(with_costs(plain_lock(100, 1e-3, 1), 1)).start_value() * 0.999, 1e300, 1e288);
  EXPECT_THAT([] { OptimalValues{with_costs(plain_lock(103, 1e-3, 1), 1)}; }, is_refused_with("beyond the range"));
}

TEST(Solve, NamesTheBetterOfTwoCloseActions) {
  for (const double gamma : {0.999999, 1 - 1e-15}) {
    for (const char* rows : {"0,0,0,1,1.0009,0 0,1,0,1,1,0", "0,0,1,1,1.0009,0 0,1,1,1,1,0 1,0,0,1,1,0"}) {
      const Mdp mdp = mdp_of("cost", rows, gamma);
      const OptimalValues optimal(mdp);
      EXPECT_EQ(optimal.one_pair_each()[0], 1);
      EXPECT_NEAR(Chain(mdp, optimal.policy()).values()[0] * (1 - gamma), 1, 1e-12);
    }
  }
}

TEST(Solve, ALoopThatGainsOnlyByRoundingIsFree) {
  const Mdp mdp = mdp_of("reward", "0,0,1,1,1000.1,0 1,0,2,1,0.2,0 2,0,3,1,-1000.3,0 3,0,0,1,0,0 3,1,3,1,0.001,1", 1);
  EXPECT_NEAR(OptimalValues(mdp).value(3), -0.001, 1e-12);
}

// An action goes its own way with the first chance, and otherwise turns right, back or left. The far corner ends.
Transitions slippery_grid(int side, std::array<double, 4> chances, double step_cost, double last_cost) {
  Transitions rows;
  for (int state = 0; state < side * side - 1; ++state) {
    for (int k = 0; k < 16; ++k) {
      const int way = (k / 4 + k) % 4;
      const auto moved = [&](int at, int more, int less) {
        return std::clamp(at + (way == more) - (way == less), 0, side - 1);
      };
      const int next = moved(state / side, 1, 3) * side + moved(state % side, 0, 2);
      rows.push_back({state, k / 4, next, chances[k % 4], next == side * side - 1 ? last_cost : step_cost});
    }
  }
  return rows;
}

// Left or right, with an exit at each end. Steps cost more in the first third.
Transitions two_way_chain(int states, double chance) {
  Transitions rows;
  for (int state = 0; state < states; ++state) {
    for (int k = 0; k < 4; ++k) {
      const int next = state + (k % 3 == 0 ? -1 : 1);
      rows.push_back(
          {state, k / 2, next < 0 ? states : next, k % 2 == 0 ? chance : 1 - chance, state < states / 3 ? 2. : 1.});
    }
  }
  return rows;
}

Transitions two_rate_queue(int states) {
  Transitions rows;
  for (int state = 0; state < states; ++state) {
    for (const int fast : {0, 1}) {
      const double service = fast == 1 ? 0.6 : 0.35;
      for (const auto& [step, chance] : {std::pair(1, 0.38), {-1, service}, {0, 0.62 - service}})
        rows.push_back({state, fast, std::clamp(state + step, 0, states - 1), chance, 0.01 * state + 5 * fast});
    }
  }
  return rows;
}

Transitions well_mixed(int states) {
  std::mt19937 random(1);
  Transitions rows;
  for (int k = 0; k < 12 * states; ++k)
    rows.push_back({k / 12, k / 4 % 3, static_cast<int>(random() % states), 1. + random() % 9, 1. + random() % 99});
  return rows;
}

// Between them, these use every method of evaluation.
std::vector<std::pair<Transitions, double>> solver_families() {
  return {{slippery_grid(9, {0.8, 0.1, 0, 0.1}, 1, 1), 1},
          {slippery_grid(30, {0.8, 0.1, 0, 0.1}, 1, 1), 1},
          {slippery_grid(30, {0.31, 0.23, 0.23, 0.23}, 1, 1), 0.9999},
          {slippery_grid(30, {1, 1, 0, 1}, 0, -1), 0.5},
          {two_way_chain(2000, 0.7), 1},
          {two_way_chain(2000, 1), 0.9999},
          {two_rate_queue(2000), 0.9999},
          {well_mixed(250), 0.999}};
}

TEST(Solve, MeetsBellmansEquationOnGridsChainsAndQueues) {
  for (const auto& [rows, gamma] : solver_families()) {
    const Mdp mdp = with_costs(rows, gamma);
    const OptimalValues optimal(mdp);
    const std::vector<int> pairs = optimal.one_pair_each();
    std::vector<Eigen::Triplet<long double>> entries;
    Eigen::VectorX<long double> costs = Eigen::VectorX<long double>::Zero(mdp.states);
    for (int state = 0; state < mdp.states; ++state) {
      if (mdp.is_terminal(state)) entries.emplace_back(state, state, 1);
      if (mdp.is_terminal(state)) continue;
      mdp.for_each_outcome(pairs[state], [&](long double chance, int next, double cost) {
        costs[state] += chance * cost;
        entries.emplace_back(state, state, chance);
        if (next != mdp.end()) entries.emplace_back(state, next, -chance * mdp.gamma);
      });
    }
    Eigen::SparseMatrix<long double> system(mdp.states, mdp.states);
    system.setFromTriplets(entries.begin(), entries.end());
    const Eigen::VectorX<long double> values = Eigen::SparseLU<decltype(system)>(system).solve(costs);
    for (int pair = 0; pair < mdp.pairs(); ++pair) {
      const auto value = static_cast<double>(values[mdp.state_of(pair)]);
      ASSERT_NEAR(optimal.value(mdp.state_of(pair)), value, 1e-12 * std::abs(value)) << mdp.states << " at " << gamma;
      ASSERT_GE(optimal.q(pair), value - 1e-12 * std::abs(value)) << mdp.states << " at " << gamma;
    }
  }
}

TEST(Solve, DoesNotDependOnUnitsPenaltiesOrIds) {
  std::mt19937 random(2);
  for (const auto& [rows, gamma] : solver_families()) {
    const Mdp mdp = with_costs(rows, gamma);
    const OptimalValues optimal(mdp);
    std::vector<int> id(mdp.states);
    std::iota(id.begin(), id.end(), 0);
    std::ranges::shuffle(id, random);
    const double scale = random() % 2 == 0 ? 1e-30 : 3e30;
    Transitions disguised = {{id[0], 0, id[0], 1, 1e25 * scale, true}};
    for (const MdpTransition& row : rows)
      disguised.push_back({id[row.state], 9 - row.action, id[row.next], row.probability, row.payoff * scale});
    Mdp other = with_costs(disguised, gamma);
    other.starts = {id[0]};
    const OptimalValues again(other);
    const std::vector<int> pairs = again.one_pair_each();
    for (int state = 0; state < mdp.states; ++state) {
      if (mdp.is_terminal(state)) continue;
      const double value = optimal.value(state);
      ASSERT_NEAR(again.value(id[state]) / scale, value, 1e-11 * std::abs(value)) << mdp.states << " at " << gamma;
      ASSERT_NE(other.action_of(pairs[id[state]]), 0);
      ASSERT_NEAR(optimal.q(mdp.first_pair[state] + 9 - other.action_of(pairs[id[state]])), value,
                  1e-11 * std::abs(value));
    }
  }
}

TEST(Solve, SplitsEvenlyAmongTrueTiesAndNamesTheFirst) {
  const Mdp mdp = with_costs(slippery_grid(20, {0.8, 0.1, 0, 0.1}, 1, 1), 1);
  const OptimalValues optimal(mdp);
  const Policy even = optimal.policy();
  for (int diagonal = 0; diagonal < 399; diagonal += 21) {
    std::vector<Choice> choices;
    even(diagonal, choices);
    EXPECT_EQ(choices.size(), 2);
    EXPECT_EQ(mdp.action_of(optimal.one_pair_each()[diagonal]), 0);
  }
}

TEST(Solve, HeadsForTheGoalWhereEveryActionTies) {
  const Mdp mdp = with_costs(slippery_grid(30, {0.7, 0.1, 0.1, 0.1}, 0, -10), 1);
  const OptimalValues optimal(mdp);
  EXPECT_NEAR(optimal.start_value(), -10, 1e-12);
  const Policy named = [pairs = optimal.one_pair_each()](int state, std::vector<Choice>& choices) {
    choices.push_back({pairs[state], 1});
  };
  EXPECT_LT(Chain(mdp, named).visits().episode_length, 2 * 58 / 0.6);
}

TEST(Solve, CrossesACorridorWhoseWorseActionOnlySlips) {
  Transitions rows;
  for (int k = 0; k < 60; ++k) {
    const int next = k % 2 == 0 ? k / 4 + 1 : std::max(k / 4 - 1, 0);
    rows.push_back({k / 4, k / 2 % 2, next, k % 4 % 3 == 0 ? 0.9 : 0.1, next == 15 ? -10. : 1.});
  }
  EXPECT_NEAR(OptimalValues(with_costs(rows, 1)).start_value(), 7.59375, 1e-12);
}

// The far end is visited once in 10⁴⁰⁰ steps.
TEST(Chain, ALongQueueHasItsGeometricDistribution) {
  const Mdp mdp = with_costs(two_rate_queue(2000), 0.9);
  const Chain chain(mdp, [](int state, std::vector<Choice>& choices) { choices.push_back({2 * state + 1, 1}); });
  const std::vector<double> shares = chain.visits().shares;
  const double load = 0.38 / 0.6;
  for (int state = 0; state < 100; ++state) EXPECT_NEAR(shares[state + 1] / std::pow(load, state), 1 - load, 1e-12);
}

}  // namespace
}  // namespace qflip::testing
