#include <Eigen/LU>

#include "host/model/exact/chain.hpp"
#include "host/model/exact/optimal.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/mdps.hpp"

namespace qflip::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

TEST(OptimalValues, OfThePapersExamples) {
  const Mdp two_state = built_in("two-state");
  for (int pair = 0; pair < 4; ++pair) EXPECT_NEAR(OptimalValues(two_state).q(pair), 2 + pair % 2, 1e-11);
  const Mdp fork = built_in("fork");
  for (int state = 0; state < 3; ++state) EXPECT_NEAR(OptimalValues(fork).value(state), 1 - state / 2.0, 1e-12);
}

TEST(OptimalValues, OfTheWalks) {
  const Mdp walk5 = built_in("walk5");
  const Mdp walk19 = built_in("walk19");
  for (int i = 1; i <= 5; ++i) EXPECT_NEAR(walk5.shown(OptimalValues(walk5).value(i - 1)), i / 6.0, 1e-12);
  for (int i = 1; i <= 19; ++i) EXPECT_NEAR(walk19.shown(OptimalValues(walk19).value(i - 1)), (i - 10) / 10.0, 1e-12);
}

TEST(OptimalValues, ADeadEndIsInfiniteAndAvoided) {
  const Mdp mdp = mdp_of("cost", "0,0,0,1,9,1 0,1,0,0.99,1,1 0,1,1,0.01,1,0 1,0,1,1,1,0", 1);
  const OptimalValues optimal(mdp);
  EXPECT_DOUBLE_EQ(optimal.start_value(), 9);
  EXPECT_EQ(optimal.value(1), INFINITY);
  EXPECT_EQ(optimal.q(1), INFINITY);
}

TEST(OptimalValues, AFreeLoopIsWorthNothingAndHidesNoReward) {
  const Mdp resting = mdp_of("cost", "0,0,0,1,0,0 0,1,0,1,5,1", 1);
  EXPECT_EQ(OptimalValues(resting).start_value(), 0);
  const Mdp waiting = mdp_of("reward", "0,0,0,1,0,0 0,1,1,1,3,0 1,0,1,1,-1,1", 1);
  const OptimalValues optimal(waiting);
  EXPECT_DOUBLE_EQ(waiting.shown(optimal.start_value()), 2);
  EXPECT_TRUE(Chain(waiting, optimal.policy()).surely_ends());
}

TEST(OptimalValues, OneActionEachLeavesAFreeLoop) {
  for (const char* rows : {"0,0,0,1,0,0 0,1,0,1,1,1", "0,0,1,1,1,0 1,0,0,1,-1,0 1,1,1,1,0,0"}) {
    const Mdp mdp = mdp_of("reward", rows, 1);
    const OptimalValues optimal(mdp);
    const Policy listed = [pairs = optimal.one_pair_each()](int state, std::vector<Choice>& choices) {
      choices.push_back({pairs[state], 1});
    };
    EXPECT_DOUBLE_EQ(Chain(mdp, listed).values()[0], -1) << rows;
    EXPECT_DOUBLE_EQ(Chain(mdp, optimal.policy()).values()[0], -1) << rows;
  }
}

TEST(OptimalValues, AHugePenaltyElsewhereChangesNothing) {
  for (const double gamma : {0.9, 1.0}) {
    const Mdp mdp = mdp_of("cost", "0,0,0,1,5,1 0,1,1,1,0,0 0,2,0,1,1e13,1 1,0,1,1,2,1 2,0,2,1,1e13,1", gamma);
    const OptimalValues optimal(mdp);
    EXPECT_DOUBLE_EQ(optimal.start_value(), 2 * gamma);
    EXPECT_DOUBLE_EQ(Chain(mdp, optimal.policy()).values()[0], 2 * gamma);
  }
}

TEST(OptimalValues, AFairBetIsFree) {
  const Mdp mdp = mdp_of("reward", "0,0,0,0.25,0.9,0 0,0,0,0.75,-0.3,0 0,1,0,1,-1,1", 1);
  EXPECT_EQ(OptimalValues(mdp).start_value(), 0);
}

TEST(Chain, AnAbsorbingStateThatCostsNothingIsAnEnd) {
  const Mdp mdp = mdp_of("reward", "0,0,1,1,1,0 1,0,1,1,0,0", 0.9);
  EXPECT_DOUBLE_EQ(Chain(mdp, random_policy(mdp)).visits().episode_length, 1);
}

TEST(OptimalValues, UnboundedOnesAreRefused) {
  for (const char* rows :
       {"0,0,0,1,1,0", "0,0,0,1,-1,0", "0,0,0,1,0,1 0,1,1,1,3,0 1,0,0,1,-2,0", "0,0,0,1,0,1 0,1,1,1,0,0 1,0,1,1,1,0"}) {
    const Mdp mdp = mdp_of("reward", rows, 1);
    EXPECT_THAT([&] { OptimalValues{mdp}; }, is_refused_with("unbounded at gamma = 1")) << rows;
  }
}

// The greedy policy is right from the first sweep, long before the values are.
TEST(OptimalValues, AreExactWhereIterationIsSlow) {
  const Mdp discounted = mdp_of("reward", "0,0,1,1,1,0 1,0,0,1,1,0", 0.99999);
  EXPECT_NEAR(OptimalValues(discounted).start_value() / -1e5, 1, 1e-9);
  const Mdp icy = load_environment({.name = "racetrack", .slip = 0.999});
  const OptimalValues optimal(icy);
  EXPECT_NEAR(Chain(icy, optimal.policy()).values()[0] / optimal.start_value(), 1,
              1e-6);  // near-ties, over thousands of steps
}

// Against every deterministic policy, each solved densely. Ending gains, and every loop costs.
TEST(OptimalValues, MatchEnumerationOnRandomMdps) {
  constexpr int states = 5;
  for (int seed = 0; seed < 60; ++seed) {
    const RandomStream stream(seed, Purpose::q_values, 0);
    std::vector<MdpTransition> rows;
    for (int k = 0; k < 4 * states; ++k) {
      const RandomBlock bits = stream[k];
      const bool ends = k % 4 == 0;
      rows.push_back({k / 4, k / 2 % 2, static_cast<int>(bits[0] % states), 1.0 + bits[1] % 9,
                      ends ? -(bits[2] % 20 / 1.0) : 1.0 + bits[2] % 5, ends});
    }
    Mdp mdp = assemble_mdp(rows, false);
    mdp.starts = {0};
    mdp.gamma = seed % 2 == 0 ? 0.95 : 1;

    Eigen::VectorXd best = Eigen::VectorXd::Constant(states, INFINITY);
    for (int policy = 0; policy < 1 << states; ++policy) {
      Eigen::MatrixXd system = Eigen::MatrixXd::Identity(states, states);
      Eigen::VectorXd cost(states);
      for (int state = 0; state < states; ++state) {
        const int pair = 2 * state + (policy >> state & 1);
        cost[state] = mdp.expected_cost(pair);
        mdp.for_each_outcome(pair, [&](double chance, int next, double) {
          if (next < states) system(state, next) -= mdp.gamma * chance;
        });
      }
      if (std::abs(system.determinant()) > 1e-12) best = best.cwiseMin(system.inverse() * cost);
    }
    const OptimalValues optimal(mdp);
    for (int state = 0; state < states; ++state)
      EXPECT_NEAR(optimal.value(state), best[state], 1e-9) << "seed " << seed;
  }
}

std::vector<double> shares_by_state(const Mdp& mdp) {
  const Chain chain(mdp, random_policy(mdp));
  const std::vector<double> by_node = chain.visits().shares;
  std::vector<double> shares(mdp.states);
  for (int node = 1; node < chain.nodes(); ++node) shares[chain.state_at(node)] = by_node[node];
  return shares;
}

TEST(Chain, VisitsOfAWalk) {
  const Mdp mdp = built_in("walk5");
  EXPECT_THAT(shares_by_state(mdp), Pointwise(DoubleNear(1e-13), {1 / 9., 2 / 9., 3 / 9., 2 / 9., 1 / 9.}));
  EXPECT_NEAR(Chain(mdp, random_policy(mdp)).visits().episode_length, 9, 1e-12);
}

// State 0 leads to a cycle of period 2 with chance 1/4, and otherwise to a class that stays put 2/3 of the time.
TEST(Chain, WithoutAnEndHasItsLongRunDistribution) {
  const Mdp mdp = mdp_of(
      "cost", "0,0,1,0.25,0,0 0,0,3,0.75,0,0 1,0,2,1,0,0 2,0,1,1,0,0 3,0,3,0.5,0,0 3,0,4,0.5,0,0 4,0,3,1,0,0", 0.9);
  EXPECT_THAT(shares_by_state(mdp), Pointwise(DoubleNear(1e-13), {0., 1 / 8., 1 / 8., 1 / 2., 1 / 4.}));
}

TEST(Chain, AnEpisodesLengthIsItsCostOnATrack) {
  const Mdp mdp = built_in("racetrack");
  const Chain chain(mdp, random_policy(mdp));
  EXPECT_NEAR(chain.values()[0] / chain.visits().episode_length, 1, 1e-11);
}

TEST(Chain, ALongWalkIsSolvedExactly) {
  constexpr int states = 4001;
  std::vector<MdpTransition> rows;
  for (int state = 0; state < states; ++state) {
    for (const int next : {state - 1, state + 1})
      rows.push_back({state, 0, std::clamp(next, 0, states - 1), 1, 1, next < 0 || next == states});
  }
  Mdp mdp = assemble_mdp(rows, false);
  mdp.starts = {states / 2};
  EXPECT_NEAR(Chain(mdp, random_policy(mdp)).values()[0] / square(2001), 1, 1e-10);
}

TEST(Chain, NeverAcceleratingNeverFinishes) {
  const Mdp mdp = built_in("racetrack");
  const Chain chain(
      mdp, [](int state, std::vector<Choice>& choices) { choices.push_back({state * track_actions + coasting, 1}); });
  EXPECT_FALSE(chain.can_end());
  EXPECT_EQ(chain.values()[0], INFINITY);
}

}  // namespace
}  // namespace qflip::testing
