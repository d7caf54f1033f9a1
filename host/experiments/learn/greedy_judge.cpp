#include "host/experiments/learn/greedy_judge.hpp"

#include "host/model/exact/chain.hpp"

namespace qflip {

// A greedy policy splits evenly, and a pair belongs to one state, so the list of pairs says it all.
bool GreedyJudge::Verdict::holds_for(const Policy& policy) const {
  std::vector<Choice> choices;
  auto expected = pairs.begin();
  for (const int state : states) {
    choices.clear();
    policy(state, choices);
    for (const Choice& choice : choices) {
      if (expected == pairs.end() || *expected != choice.pair) return false;
      ++expected;
    }
  }
  return expected == pairs.end();
}

GreedyTally GreedyJudge::evaluate(std::span<const double> weights) const {
  constexpr std::size_t remembered = 16;
  const Policy greedy = greedy_policy_of(problem_, weights);
  std::unique_lock lock(mutex_);
  const auto known = latest_;
  lock.unlock();
  for (const auto& verdict : known) {
    if (verdict->holds_for(greedy)) return verdict->tally;
  }

  Verdict verdict;
  const Chain chain(problem_.mdp, [&](int state, std::vector<Choice>& choices) {
    greedy(state, choices);
    verdict.states.push_back(state);
    for (const Choice& choice : choices) verdict.pairs.push_back(choice.pair);
  });
  verdict.tally = {.evaluated = 1, .may_not_finish = chain.surely_ends() ? 0 : 1};
  if (const double value = chain.values()[0]; std::isfinite(value)) verdict.tally.value = {1, value, 0};

  lock.lock();
  ++solutions_;
  if (latest_.size() == remembered) latest_.pop_back();
  return (*latest_.insert(latest_.begin(), std::make_shared<const Verdict>(std::move(verdict))))->tally;
}

}  // namespace qflip
