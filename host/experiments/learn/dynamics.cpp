#include "host/experiments/learn/dynamics.hpp"

#include <algorithm>

namespace qflip {
namespace {

// Vose's method: each outcome below the mean fills up its slot from one above the mean.
class AliasBuilder {
 public:
  explicit AliasBuilder(Dynamics& dynamics) : dynamics_(dynamics) {}

  void add(double probability, int next, double cost) { outcomes_.push_back({next, probability, cost}); }

  // Returns the row's index.
  int finish_row() {
    Outcomes row{.first_slot = static_cast<int>(dynamics_.slots.size())};
    const auto usual = std::ranges::max_element(outcomes_, {}, &Chain::Edge::probability);
    if (usual != outcomes_.end() && usual->probability > 0.75) {
      row.usual_below = static_cast<Uint32>(smaller(usual->probability * 0x1p32, 0x1p32 - 1));
      row.usual_next = usual->to;
      row.usual_cost = usual->cost;
      if (outcomes_.size() > 1) outcomes_.erase(usual);
    }
    row.slots = static_cast<int>(outcomes_.size());
    fill_slots();
    outcomes_.clear();
    // A track's actions all slip alike, and sharing their slots keeps the table in cache.
    const std::span slots(dynamics_.slots);
    if (!dynamics_.rows.empty() &&
        std::ranges::equal(slots.last(row.slots),
                           slots.subspan(dynamics_.rows.back().first_slot, dynamics_.rows.back().slots))) {
      dynamics_.slots.resize(row.first_slot);
      row.first_slot = dynamics_.rows.back().first_slot;
    }
    dynamics_.rows.push_back(row);
    return static_cast<int>(dynamics_.rows.size()) - 1;
  }

 private:
  void fill_slots() {
    double total = 0;
    for (const auto& [next, probability, cost] : outcomes_) {
      total += probability;
      dynamics_.slots.push_back({UINT32_MAX, {next, next}, {cost, cost}});
    }
    const std::span slots = std::span(dynamics_.slots).last(outcomes_.size());
    for (int k = 0; k < std::ssize(outcomes_); ++k) {
      masses_.push_back(outcomes_[k].probability / total * static_cast<double>(outcomes_.size()));
      (masses_[k] < 1 ? light_ : heavy_).push_back(k);
    }
    while (!light_.empty() && !heavy_.empty()) {
      const int taker = light_.back();
      const int giver = heavy_.back();
      light_.pop_back();
      slots[taker].threshold = static_cast<Uint32>(larger(0.0, masses_[taker]) * 0x1p32);
      slots[taker].next[1] = slots[giver].next[0];
      slots[taker].cost[1] = slots[giver].cost[0];
      masses_[giver] -= 1 - masses_[taker];
      if (masses_[giver] >= 1) continue;
      heavy_.pop_back();
      light_.push_back(giver);
    }
    masses_.clear();
    light_.clear();
    heavy_.clear();
  }

  Dynamics& dynamics_;
  std::vector<Chain::Edge> outcomes_;
  std::vector<double> masses_;
  std::vector<int> light_;
  std::vector<int> heavy_;
};

int add_start_row(const Mdp& mdp, AliasBuilder& builder) {
  if (mdp.start_weights.empty()) return -1;
  for (std::size_t k = 0; k < mdp.starts.size(); ++k) builder.add(mdp.start_probability(k), mdp.starts[k], 0);
  return builder.finish_row();
}

int add_row_of_pair(const Mdp& mdp, int pair, AliasBuilder& builder) {
  mdp.for_each_outcome(pair, [&](double probability, int next, double cost) { builder.add(probability, next, cost); });
  return builder.finish_row();
}

// A row for each action that the behaviour takes, then one for each state that picks among those. Returns the first of
// the latter.
int add_behaviour_rows(const Mdp& mdp, const Policies& policies, const std::vector<int>& node_of,
                       AliasBuilder& builder) {
  const auto choices_at = [&](int state) {
    return node_of[state] == 0 ? std::vector<WeightedChoice>()
                               : weigh_choices(mdp, policies.target, policies.behaviour, state);
  };
  std::vector<int> row_of(mdp.pairs());
  for (int state = 0; state < mdp.states; ++state) {
    for (const auto [choice, ratio] : choices_at(state))
      row_of[choice.pair] = add_row_of_pair(mdp, choice.pair, builder);
  }
  int last = 0;
  for (int state = 0; state < mdp.states; ++state) {
    for (const auto [choice, ratio] : choices_at(state)) builder.add(choice.probability, row_of[choice.pair], ratio);
    last = builder.finish_row();
  }
  return last + 1 - mdp.states;
}

}  // namespace

Dynamics dynamics_of_policies(const Mdp& mdp, const Policies& policies) {
  const Chain& chain = policies.acting;
  const std::vector<double>& shares = policies.visits.shares;
  Dynamics dynamics{.states = mdp.states, .starts = mdp.starts};
  AliasBuilder builder(dynamics);
  std::vector<int> node_of(mdp.states);
  for (int node = 1; node < chain.nodes(); ++node) node_of[chain.state_at(node)] = node;
  for (const int node : node_of) {
    for (const Chain::Edge& edge : node == 0 ? std::span<const Chain::Edge>() : chain.edges(node)) {
      builder.add(edge.probability, edge.to == Chain::ends ? mdp.end() : chain.state_at(edge.to), edge.cost);
    }
    builder.finish_row();
  }

  for (int node = 1; node < chain.nodes(); ++node) {
    if (shares[node] > 0) builder.add(shares[node], chain.state_at(node), 0);
  }
  dynamics.iid_row = builder.finish_row();
  dynamics.start_row = add_start_row(mdp, builder);
  if (policies.off_policy) dynamics.behaviour_row = add_behaviour_rows(mdp, policies, node_of, builder);
  return dynamics;
}

Dynamics dynamics_of_pairs(const Mdp& mdp) {
  Dynamics dynamics{.states = mdp.states, .starts = mdp.starts, .first_pair = mdp.first_pair};
  AliasBuilder builder(dynamics);
  for (int pair = 0; pair < mdp.pairs(); ++pair) {
    add_row_of_pair(mdp, pair, builder);
    dynamics.action.push_back(mdp.action_of(pair));
  }
  for (int state = 0; state < mdp.states; ++state) {
    dynamics.most_actions = larger(dynamics.most_actions, mdp.first_pair[state + 1] - mdp.first_pair[state]);
    for (int pair = mdp.first_pair[state]; pair < mdp.first_pair[state + 1]; ++pair)
      dynamics.skips_actions = dynamics.skips_actions || dynamics.action[pair] != pair - mdp.first_pair[state];
  }
  dynamics.start_row = add_start_row(mdp, builder);
  return dynamics;
}

}  // namespace qflip
