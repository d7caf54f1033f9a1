// The environment as a learner meets it. Step t reads block t + 1 of its agent's stream, and block 0 starts it off.
#pragma once

#include "kernels/learn/job.hpp"
#include "kernels/random/philox.hpp"

namespace qflip {

// What each word of a step's block decides.
inline constexpr int explore_word = 0;
inline constexpr int action_word = 1;
inline constexpr int transition_word = 2;
inline constexpr int start_word = 3;

QFLIP_HOST_DEVICE int pick_below(int count, Uint32 word) {
  return static_cast<int>(Uint64{word} * static_cast<Uint32>(count) >> 32);
}

// Multiplying by 2³²/φ spreads any interval of words evenly over all of them.
QFLIP_HOST_DEVICE Uint32 spread_evenly(Uint32 word) { return word * 0x9E3779B9U; }

struct Transition {
  int next;
  double cost;
};

// One step, as rules take it and as it is stored.
struct Experience {
  int state;
  int pair;  // in control
  int next;
  double cost;
  double rho;
};

struct World {
  int states;  // also the state that ends an episode
  int start_count;
  const int* starts;
  int iid_row;
  const Outcomes* rows;
  const AliasSlot* slots;
  const int* first_pair;
  const int* action;
  int start_row = -1;
  int behaviour_row = -1;

  [[nodiscard]] QFLIP_HOST_DEVICE Transition draw(int row, Uint32 word) const {
    const Outcomes& outcomes = rows[row];
    if (word < outcomes.usual_below) [[likely]]
      return {outcomes.usual_next, outcomes.usual_cost};
    const Uint64 scaled = Uint64{spread_evenly(word)} * static_cast<Uint32>(outcomes.slots);
    const AliasSlot& slot = slots[outcomes.first_slot + static_cast<Int64>(scaled >> 32)];
    const int side = static_cast<Uint32>(scaled) >= slot.threshold ? 1 : 0;
    return {slot.next[side], slot.cost[side]};
  }

  [[nodiscard]] QFLIP_HOST_DEVICE Transition step(int row, const RandomBlock& bits) const {
    Transition transition = draw(row, bits[transition_word]);
    // A restart is drawn regardless, and taken by a mask, since a branch on it would often be guessed wrong.
    transition.next += (uniform_start(bits) - transition.next) & ((states - transition.next) >> 31);
    return transition;
  }

  [[nodiscard]] QFLIP_HOST_DEVICE Experience take(int state, int row, const RandomBlock& bits, double rho = 1) const {
    const Transition transition = step(row, bits);
    return {state, row, transition.next, transition.cost, rho};
  }

  // A step of evaluation, in which the policy or the behaviour acts.
  [[nodiscard]] QFLIP_HOST_DEVICE Experience follow(int state, const RandomBlock& bits) const {
    const Transition choice =
        behaviour_row < 0 ? Transition{state, 1} : draw(behaviour_row + state, bits[explore_word]);
    return take(state, choice.next, bits, choice.cost);
  }

  // Independent sampling draws with a word that evaluation leaves free, so that a restart does not fix the draw.
  [[nodiscard]] QFLIP_HOST_DEVICE int first_state(bool iid, const RandomBlock& bits) const {
    if (iid) return draw(iid_row, bits[action_word]).next;
    return start_row < 0 ? uniform_start(bits) : draw(start_row, bits[start_word]).next;
  }

  [[nodiscard]] QFLIP_HOST_DEVICE int uniform_start(const RandomBlock& bits) const {
    return starts[pick_below(start_count, bits[start_word])];
  }
};

}  // namespace qflip
