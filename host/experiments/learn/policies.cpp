#include "host/experiments/learn/policies.hpp"

#include <algorithm>
#include <utility>

#include "host/errors.hpp"
#include "host/experiments/learn/baird.hpp"
#include "host/input/file.hpp"

namespace qflip {
namespace {

Policy named_policy(const Mdp& mdp, const char* field, const std::string& name,
                    std::shared_ptr<const OptimalValues>& optimal) {
  if (lowercase(name) == "random") return random_policy(mdp);
  if (lowercase(name) == "optimal") {
    if (!optimal) optimal = std::make_shared<const OptimalValues>(mdp);
    return optimal->policy();
  }
  if (input_exists(name)) return read_policy(mdp, name);
  throw InputError("`{}`: expected optimal, random or a file, but there is no file {}", field, quote(name));
}

// Pairs that risk a dead end have no finite Q* to be measured against.
Policy avoiding_dead_ends(Policy exploring, const OptimalValues& optimal) {
  return [exploring = std::move(exploring), &optimal](int state, std::vector<Choice>& choices) {
    exploring(state, choices);
    std::erase_if(choices, [&](const Choice& choice) { return !std::isfinite(optimal.q(choice.pair)); });
    double total = 0;
    for (const Choice& choice : choices) total += choice.probability;
    for (Choice& choice : choices) choice.probability /= total;
  };
}

Policy choose_target(const Mdp& mdp, const LearnSettings& settings, std::shared_ptr<const OptimalValues>& optimal) {
  const bool controls = learns_control(settings.algorithm);
  const Policy intended = is_baird(mdp) && !controls && !settings.policy
                              ? baird_target(mdp)
                              : named_policy(mdp, "policy", settings.policy.value_or("optimal"), optimal);
  const Policy exploring = with_exploration(mdp, intended, settings.epsilon.value_or(controls ? usual_epsilon : 0));
  return controls ? avoiding_dead_ends(exploring, *optimal) : exploring;
}

Policy choose_behaviour(const Mdp& mdp, const LearnSettings& settings, const Policy& target,
                        std::shared_ptr<const OptimalValues>& optimal) {
  const auto exploring = [&](const Policy& intended) {
    return with_exploration(mdp, intended, settings.behaviour_epsilon.value_or(0));
  };
  if (settings.behaviour) return exploring(named_policy(mdp, "behaviour", *settings.behaviour, optimal));
  if (is_baird(mdp) && !learns_control(settings.algorithm)) return exploring(baird_behaviour(mdp));
  return settings.behaviour_epsilon ? exploring(target) : Policy();
}

// A behaviour that turns out to be the target is dropped.
void compare_policies(const Mdp& mdp, Policies& policies) {
  const Chain& acting = policies.acting;
  std::vector<char> reached(mdp.states);
  bool differ = false;
  policies.mean_sq_ratio = 0;
  for (int node = 1; node < acting.nodes(); ++node) {
    reached[acting.state_at(node)] = 1;
    for (const auto [choice, ratio] : weigh_choices(mdp, policies.target, policies.behaviour, acting.state_at(node))) {
      differ = differ || std::abs(ratio - 1) > 1e-14;
      policies.largest_ratio = std::max(policies.largest_ratio, ratio);
      policies.mean_sq_ratio += policies.visits.shares[node] * choice.probability * square(ratio);
    }
  }
  if (!differ) {
    policies.behaviour = nullptr;
    policies.largest_ratio = policies.mean_sq_ratio = 1;
    return;
  }
  const Policy where_reached = [&](int state, std::vector<Choice>& choices) {
    if (reached[state] != 0) policies.target(state, choices);
  };
  policies.off_policy.emplace(mdp, where_reached, true);
}

void find_true_values(const Mdp& mdp, Policies& policies) {
  const Chain& chain = policies.evaluated();
  const std::vector<double> values = chain.values();
  if (!std::isfinite(values[0])) {
    throw InputError(
        "`policy`: on {} it {}, so its {} is infinite at gamma = 1; use a `gamma` below 1, or another policy", mdp.name,
        chain.can_end() ? "may never finish" : "never finishes", mdp.maximises ? "total reward" : "cost");
  }
  policies.start_value = values[0];
  policies.true_values.resize(mdp.states);
  for (int node = 1; node < chain.nodes(); ++node) {
    policies.true_values[chain.state_at(node)] = values[node];
    if (std::isfinite(values[node])) continue;
    throw InputError(
        "`behaviour`: it reaches state {}, where the value of `policy` is infinite; use a `gamma` below 1, or "
        "another behaviour",
        chain.state_at(node) + mdp.first_id);
  }
}

double root_mean_sq_cost(const Chain& chain) {
  double norm = 0;
  for (int node = 1; node < chain.nodes(); ++node) {
    for (const Chain::Edge& edge : chain.edges(node)) {
      if (edge.cost != 0) norm = std::hypot(norm, std::sqrt(edge.probability) * edge.cost);
    }
  }
  return norm / std::sqrt(chain.nodes() - 1);
}

}  // namespace

std::vector<WeightedChoice> weigh_choices(const Mdp& mdp, const Policy& target, const Policy& behaviour, int state) {
  const int first = mdp.first_pair[state];
  std::vector<WeightedChoice> weighted(mdp.first_pair[state + 1] - first);
  std::vector<Choice> choices;
  behaviour(state, choices);
  for (const Choice& choice : choices) weighted[choice.pair - first].choice = choice;
  choices.clear();
  target(state, choices);
  for (const auto [pair, probability] : choices) {
    if (probability == 0) continue;
    WeightedChoice& own = weighted[pair - first];
    if (own.choice.probability == 0) {
      throw InputError(
          "`behaviour`: it never takes action {} in state {}, and the evaluated policy does; `behaviour-epsilon` mixes "
          "in every action",
          mdp.action_of(pair), state + mdp.first_id);
    }
    own.ratio = probability / own.choice.probability;
  }
  std::erase_if(weighted, [](const WeightedChoice& own) { return own.choice.probability == 0; });
  return weighted;
}

Policies::Policies(const Mdp& mdp, const LearnSettings& settings)
    : target(choose_target(mdp, settings, optimal)),
      behaviour(choose_behaviour(mdp, settings, target, optimal)),
      acting(mdp, behaviour ? behaviour : target),
      visits(acting.visits()),
      state_shares(mdp.states) {
  for (int node = 1; node < acting.nodes(); ++node) state_shares[acting.state_at(node)] = visits.shares[node];
  if (behaviour) compare_policies(mdp, *this);
  if (learns_control(settings.algorithm)) {
    start_value = optimal->start_value();
    typical_cost = root_mean_sq_cost(Chain(mdp, random_policy(mdp)));
  } else {
    find_true_values(mdp, *this);
    typical_cost = root_mean_sq_cost(acting);
  }
  if (typical_cost > 0 && typical_cost < 1e-120)
    throw InputError("{}: its payoffs are too small for double precision to square; scale them up", mdp.name);
}

std::vector<double> Policies::evaluated_shares() const {
  const Chain& chain = evaluated();
  std::vector<double> shares(chain.nodes());
  for (int node = 1; node < chain.nodes(); ++node) shares[node] = state_shares[chain.state_at(node)];
  return shares;
}

bool Policies::one_walk_covers() const {
  std::vector<double> unreached = visits.shares;
  std::vector<int> reached = {static_cast<int>(std::ranges::max_element(unreached) - unreached.begin())};
  std::vector<char> seen(acting.nodes());
  for (std::size_t k = 0; k < reached.size(); ++k) {
    for (const Chain::Edge& edge : acting.edges(reached[k])) {
      if (edge.to == Chain::ends || std::exchange(seen[edge.to], 1) != 0) continue;
      reached.push_back(edge.to);
      unreached[edge.to] = 0;
    }
  }
  return std::ranges::max(unreached) == 0;
}

}  // namespace qflip
