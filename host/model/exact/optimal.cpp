#include "host/model/exact/optimal.hpp"

#include <algorithm>
#include <utility>

#include "host/errors.hpp"
#include "host/interruption.hpp"
#include "host/model/exact/chain.hpp"
#include "host/model/exact/policy_iteration.hpp"
#include "host/model/exact/track_sweep.hpp"

namespace qflip {
namespace {

double mean_over_starts(const Mdp& mdp, const std::vector<double>& values) {
  double mean = 0;
  for (std::size_t k = 0; k < mdp.starts.size(); ++k)
    mean += mdp.start_weight(k) * values[mdp.starts[k]] / static_cast<double>(mdp.starts.size());
  return mean;
}

[[noreturn]] void refuse_gaining_loop(const Mdp& mdp, int state) {
  throw InputError(
      "{}: values are unbounded at gamma = 1, since state {} reaches a loop that gains for ever; use a `gamma` below 1",
      mdp.name, state + mdp.first_id);
}

Optimum bounded_optimum(const Mdp& mdp, DecisionGraph& graph) {
  Optimum optimum = iterate_policies(graph, mdp.gamma < 1);
  if (optimum.unbounded) refuse_gaining_loop(mdp, graph.state_at[*optimum.unbounded]);
  return optimum;
}

// Refuses what policy iteration would not see, since its graph has no pairs that stay put or risk a dead end.
Endings checked_endings(const Mdp& mdp) {
  const std::vector<bool> nowhere(mdp.states);
  if (mdp.gamma < 1) return {nowhere, nowhere, std::vector<int>(mdp.states, stop_here)};
  bool gains = false;
  for (int state = 0; state < mdp.states; ++state) {
    for (int pair = mdp.first_pair[state]; pair < mdp.first_pair[state + 1]; ++pair) {
      if (mdp.expected_cost(pair) >= 0) continue;
      gains = true;
      if (stays_put(mdp, state, pair)) refuse_gaining_loop(mdp, state);
    }
  }
  Endings endings = find_endings(mdp);
  if (gains && endings.dead != nowhere) {
    DecisionGraph free_to_stop = decision_graph(mdp, std::vector<bool>(mdp.states, true), nowhere);
    bounded_optimum(mdp, free_to_stop);
  }
  for (const int start : mdp.starts) {
    if (!endings.dead[start]) continue;
    throw InputError(
        "{}: values are unbounded at gamma = 1, since no policy is sure to end from start state {}; use a `gamma` "
        "below 1",
        mdp.name, start + mdp.first_id);
  }
  return endings;
}

// Replaces each stop by a way to go on for nothing. The states on that way must rest too, or their ties could close a
// loop whose gains and losses cancel.
void spell_out_rests(const Mdp& mdp, const Endings& endings, std::vector<int>& pairs) {
  std::vector<bool> rests(mdp.states);
  std::vector<int> waiting;
  for (int state = 0; state < mdp.states; ++state) {
    if (pairs[state] == stop_here && !mdp.is_terminal(state)) waiting.push_back(state);
  }
  while (!waiting.empty()) {
    const int state = waiting.back();
    waiting.pop_back();
    if (rests[state]) continue;
    rests[state] = true;
    pairs[state] = endings.dead[state] ? mdp.first_pair[state] : endings.resting_pair[state];
    if (!endings.dead[state]) mdp.for_each_successor(pairs[state], [&](double, int next) { waiting.push_back(next); });
  }
}

}  // namespace

OptimalValues::OptimalValues(const Mdp& mdp) : mdp_(mdp), values_(mdp.states + 2) {
  if (!mdp.track || !iterate_on_track()) solve_graph();
}

// Every step costs 1, so a sweep that changes no value by more than δ leaves an error of at most δ times the largest.
bool OptimalValues::iterate_on_track() {
  // From above, good routes spread at once. From below, every loop would have to be priced out step by step.
  constexpr double above = 1e4;
  std::ranges::fill(values_, above);
  values_[mdp_.end()] = 0;
  TrackSweeper sweeper(mdp_);
  for (int number = 0; number < 2000; ++number) {
    throw_if_interrupted();
    const auto [change, largest] = sweeper.sweep(number, values_);
    const double restart_before = std::exchange(values_[mdp_.restart()], mean_over_starts(mdp_, values_));
    track_error_ = larger(change, std::abs(values_[mdp_.restart()] - restart_before)) * largest;
    if (track_error_ <= 1e-11) return largest < above;
  }
  return false;
}

void OptimalValues::solve_graph() {
  const Endings endings = checked_endings(mdp_);
  DecisionGraph graph = decision_graph(mdp_, endings.can_rest, endings.dead);
  const Optimum optimum = bounded_optimum(mdp_, graph);
  best_.resize(mdp_.states);
  ties_.resize(mdp_.pairs());
  for (int node = 0; node < graph.nodes(); ++node) {
    const int state = graph.state_at[node];
    if (state == mdp_.restart()) continue;
    if (!std::isfinite(optimum.values[node])) {
      throw InputError("{}: the value of state {} is beyond the range of double precision; lower `gamma`", mdp_.name,
                       state + mdp_.first_id);
    }
    values_[state] = endings.dead[state] ? INFINITY : optimum.values[node];
    best_[state] = graph.pair[optimum.moves[node]];
    for (const int move : graph.moves(node)) {
      if (optimum.ties[move] && graph.pair[move] != stop_here) ties_[graph.pair[move]] = true;
    }
  }
  for (const int state : mdp_.blocked) values_[state] = INFINITY;
  values_[mdp_.restart()] = mean_over_starts(mdp_, values_);
  spell_out_rests(mdp_, endings, best_);
  // The graph has no pairs that stay put. One that is free ties, and in a dead end all do.
  for (int state = 0; mdp_.gamma == 1 && state < mdp_.states; ++state) {
    for (int pair = mdp_.first_pair[state]; pair < mdp_.first_pair[state + 1]; ++pair) {
      const bool idles = stays_put(mdp_, state, pair) && mdp_.expected_cost(pair) == 0;
      if (idles || pair == best_[state] || endings.dead[state]) ties_[pair] = true;
    }
  }
}

double OptimalValues::q(int pair) const {
  double sum = 0;
  mdp_.for_each_outcome(
      pair, [&](double chance, int next, double cost) { sum += chance * (cost + mdp_.gamma * values_[next]); });
  return sum;
}

double OptimalValues::largest_finite_q() const {
  double largest = 0;
  for (int state = 0; state < mdp_.states; ++state) {
    mdp_.for_each_q(state, values_.data(),
                    [&](int, double q) { largest = std::isfinite(q) ? larger(largest, std::abs(q)) : largest; });
  }
  return largest;
}

double OptimalValues::tied_q(int pair) const {
  return !ties_.empty() && ties_[pair] ? value(mdp_.state_of(pair)) : q(pair);
}

void OptimalValues::find_optimal_pairs(int state, double track_error, std::vector<Choice>& choices) const {
  double least = INFINITY;
  if (ties_.empty()) mdp_.for_each_q(state, values_.data(), [&](int, double q) { least = smaller(least, q); });
  mdp_.for_each_q(state, values_.data(), [&](int pair, double q) {
    if (ties_.empty() ? q - least <= track_error + least_gain * least : ties_[pair]) choices.push_back({pair, 0});
  });
  for (Choice& choice : choices) choice.probability = 1.0 / static_cast<double>(choices.size());
}

std::vector<int> OptimalValues::one_pair_each() const {
  std::vector<int> pairs = best_;
  std::vector<Choice> choices;
  for (int state = 0; best_.empty() && state < mdp_.states; ++state) {
    choices.clear();
    find_optimal_pairs(state, 0, choices);
    pairs.push_back(choices.front().pair);
  }
  return pairs;
}

// Ties can close a loop whose gains and losses cancel, or add up over a long episode.
bool OptimalValues::loses_nothing(const Policy& policy) const {
  if (best_.empty() ||
      std::ranges::count(ties_, true) == std::ranges::count_if(best_, [](int pair) { return pair >= 0; }))
    return true;
  const Chain chain(mdp_, policy);
  const std::vector<double> values = chain.values();
  return std::ranges::all_of(std::views::iota(1, chain.nodes()), [&](int node) {
    double terms = 0;
    mdp_.for_each_outcome(best_[chain.state_at(node)], [&](double chance, int next, double cost) {
      terms += chance * (std::abs(cost) + std::abs(values_[next]));
    });
    return values[node] - values_[chain.state_at(node)] <= 1e-10 * terms;
  });
}

Policy OptimalValues::policy() const {
  Policy even = [this](int state, std::vector<Choice>& choices) { find_optimal_pairs(state, track_error_, choices); };
  if (loses_nothing(even)) return even;
  return [this](int state, std::vector<Choice>& choices) {
    if (best_[state] != stop_here) choices.push_back({best_[state], 1});
  };
}

}  // namespace qflip
