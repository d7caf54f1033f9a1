#include "host/model/exact/policy_iteration.hpp"

#include <algorithm>

#include "host/interruption.hpp"
#include "host/model/exact/evaluation.hpp"
#include "host/model/exact/wide.hpp"

namespace qflip {
namespace {

enum class Verdict : std::uint8_t {
  optimal,
  doubtful,    // no gain can be seen, but some differences are at the limit of the precision
  unresolved,  // this precision cannot compare the moves
  loops        // a gain led to a loop that may gain for ever
};

// No policy can do better than the best cost for each chance of ending, unless a move gains and cannot end.
double bound_on_values(const DecisionGraph& graph) {
  double bound = INFINITY;
  for (int move = 0; move < graph.steps.rows(); ++move) {
    if (graph.steps.leak[move] > 0 || graph.cost[move] < 0)
      bound = std::min(bound, graph.cost[move] / graph.steps.leak[move]);
  }
  return bound;
}

// Whether a round in wide arithmetic takes well under a second.
bool is_small(const DecisionGraph& graph) { return graph.steps.to.size() < 30'000; }

// The nodes that a walker which cannot end returns to for ever. Flood backward from each node that cannot end. A root
// is such a node if no path from it leaves its own flood.
std::vector<int> recurrent_nodes(const Steps& steps) {
  const std::vector<int> trapped = nodes_cut_off_from(steps, steps.leak);
  if (trapped.empty()) return {};
  const Predecessors predecessors(steps, steps.rows());
  std::vector<int> root_of(steps.rows(), -1);
  std::vector<char> reached(steps.rows());
  std::vector<int> recurrent;
  for (const int root : trapped) {
    if (root_of[root] >= 0) continue;
    std::vector<int> found = {root};
    root_of[root] = root;
    for (std::size_t k = 0; k < found.size(); ++k) {
      for (const auto [row, entry] : predecessors.of(found[k])) {
        if (root_of[row] >= 0) continue;
        root_of[row] = root;
        found.push_back(row);
      }
    }
    found = {root};
    reached[root] = 1;
    bool closed = true;
    for (std::size_t k = 0; closed && k < found.size(); ++k) {
      for (const int entry : steps.entries(found[k])) {
        closed = closed && root_of[steps.to[entry]] == root;
        if (closed && std::exchange(reached[steps.to[entry]], 1) == 0) found.push_back(steps.to[entry]);
      }
    }
    if (closed) recurrent.insert(recurrent.end(), found.begin(), found.end());
  }
  return recurrent;
}

template <class Real>
class PolicyIteration {
 public:
  // Refers to the graph and the policy, which surely ends whenever a call returns.
  PolicyIteration(const DecisionGraph& graph, std::vector<int>& policy)
      : graph_(graph), policy_(policy), values_(graph.nodes()), bound_(bound_on_values(graph)) {}

  Verdict run() {
    select(policy_);
    solve(values_, /*may_pause=*/accuracy_ == Accuracy::none);
    // Where nothing costs, ever smaller gains can go on for long. They matter only if they add up to a visible one.
    const int patience = is_small(graph_) ? 30 : 3;
    int next_leap = 0;
    Int64 changes = INT32_MAX;
    bool creeps = false;
    for (int round = 0, idle = 0; idle < patience; ++round) {
      if (!can_compare()) return Verdict::unresolved;
      const bool exact = accuracy_ != Accuracy::partial;
      const std::vector<int> previous = policy_;
      const SplitValues<Real> before = values_;
      const bool leaps = exact && creeps && idle == 0 && round >= next_leap;
      const bool leapt = leaps && leap();
      if (leaps && !leapt) next_leap = 2 * round;
      if (!improve(is_wide || evaluator_.eliminates() ? 4 : 1) && exact && !leapt)
        return is_certain() ? Verdict::optimal : Verdict::doubtful;
      if (!undo_free_loops(previous)) {
        policy_ = previous;
        return Verdict::loops;
      }
      const Int64 changes_before = std::exchange(
          changes, std::ranges::count_if(all_nodes(), [&](int node) { return policy_[node] != previous[node]; }));
      creeps = leapt || 3 * changes > 2 * changes_before;
      solve(values_, /*may_pause=*/changes > 0);
      idle = accuracy_ == Accuracy::partial || accuracy_ == Accuracy::none || gained_on(before) ? 0 : idle + 1;
      if (idle > 0 && !can_compare()) {
        policy_ = previous;
        values_ = before;
        break;
      }
    }
    return Verdict::doubtful;
  }

  void evaluate() {
    select(policy_);
    solve(values_, /*may_pause=*/false);
  }

  // After Verdict::loops: a node of the loop.
  [[nodiscard]] int gaining_node() const { return gaining_node_; }

  [[nodiscard]] bool is_cheap_to_widen() const { return is_small(graph_) && Fronts(steps_).work < 1e6; }

  // Of equal moves it names the first, whichever the search came upon. Not so where steps are free, since the first may
  // then dawdle or loop.
  [[nodiscard]] Optimum optimum() {
    Optimum result{.moves = policy_, .ties = std::vector<bool>(graph_.steps.rows())};
    for (int node = 0; node < graph_.nodes(); ++node) {
      result.values.push_back(static_cast<double>(values_[node]));
      for (const int move : graph_.moves(node)) {
        const auto [sum, size] = residual(node, move);
        result.ties[move] = move == policy_[node] || sum <= least_gain * (size + size_of(values_[node]));
        const bool free = graph_.cost[move] <= 0 && graph_.steps.leak[move] == 0;
        if (!free && sum + values_.resolution(node) <= least_gain * size)
          result.moves[node] = std::min(result.moves[node], move);
      }
    }
    if (select(result.moves); !nodes_cut_off_from(steps_, steps_.leak).empty()) result.moves = policy_;
    return result;
  }

 private:
  static constexpr bool is_wide = std::is_same_v<Real, Wide>;

  [[nodiscard]] std::ranges::iota_view<int, int> all_nodes() const { return std::views::iota(0, graph_.nodes()); }

  void select(const std::vector<int>& policy) {
    steps_.assign_rows(graph_.steps, policy);
    costs_.resize(policy.size());
    std::ranges::transform(policy, costs_.begin(), [&](int move) { return graph_.cost[move]; });
  }

  void solve(SplitValues<Real>& values, bool may_pause) {
    if constexpr (is_wide) {
      accuracy_ = evaluate_by_elimination(steps_, plan_elimination(steps_, sizeof(Wide)), costs_, values);
    } else {
      accuracy_ = evaluator_.evaluate(steps_, costs_, values, may_pause);
    }
  }

  [[nodiscard]] Residual<Real> residual(int node, int move) const {
    return values_.residual(node, graph_.steps, move, graph_.cost[move]);
  }

  [[nodiscard]] bool has_choice(int node) const {
    return graph_.moves(node).size() > 1 && values_[node] - bound_ > 1e-14 * size_of(values_[node]);
  }

  [[nodiscard]] bool can_compare() const {
    if (is_wide || accuracy_ == Accuracy::partial || accuracy_ == Accuracy::differences) return true;
    return accuracy_ == Accuracy::values &&
           std::ranges::none_of(all_nodes(), [&](int node) { return has_choice(node); });
  }

  // What rounding may add to a residual, however small its terms.
  [[nodiscard]] Real noise(int node) const {
    if (accuracy_ != Accuracy::values) return 4 * values_.resolution(node);
    return 1e9 * std::numeric_limits<Real>::epsilon() * size_of(values_[node]);
  }

  // Gauss–Seidel, so that a gain travels within a pass. Values only fall. Returns whether a move changed.
  bool improve(int most_passes) {
    int passes = 0;
    for (bool changed = true; changed && passes < most_passes; passes += changed ? 1 : 0) {
      throw_if_interrupted();
      changed = false;
      for (int k = 0; k < graph_.nodes(); ++k) changed |= improve_node(passes % 2 == 0 ? k : graph_.nodes() - 1 - k);
    }
    return passes > 0;
  }

  bool improve_node(int node) {
    const int held = policy_[node];
    const Real rounding = noise(node);
    Residual<Real> best = residual(node, held);
    for (const int move : has_choice(node) ? graph_.moves(node) : std::views::iota(0, 0)) {
      if (move == held) continue;
      const Residual<Real> other = residual(node, move);
      if (!(other.sum + least_gain * other.size + rounding < std::min<Real>(best.sum, 0))) continue;
      best = other;
      policy_[node] = move;
    }
    if (best.sum + least_gain * best.size + rounding < 0) values_.add(node, best.sum);
    return policy_[node] != held;
  }

  // A loop in which no step gains can have been closed only by noise, so its nodes go back to their earlier moves.
  // Selects the policy, and returns whether it surely ends.
  bool undo_free_loops(const std::vector<int>& previous) {
    for (;;) {
      select(policy_);
      const std::vector<int> recurrent = recurrent_nodes(steps_);
      if (recurrent.empty()) return true;
      for (const int node : recurrent) {
        gaining_node_ = node;
        if (costs_[node] < 0) return false;
        policy_[node] = previous[node];
      }
    }
  }

  // Evaluates a bolder policy, and takes its move wherever its value is better. The mixture is as good as both. On a
  // chain, this finds in one round a boundary that plain rounds would approach a few states at a time.
  bool leap() {
    const auto in_range = [](const Real& x) { return std::clamp(static_cast<double>(x), -1e200, 1e200); };
    std::vector<double> values;
    std::vector<double> advantages(graph_.steps.rows());
    for (int node = 0; node < graph_.nodes(); ++node) {
      values.push_back(in_range(values_[node]));
      for (const int move : graph_.moves(node)) {
        if (move == policy_[node]) continue;
        const auto [sum, size] = residual(node, move);
        advantages[move] = in_range(sum + 1e-9 * size + noise(node));
      }
    }
    std::vector<int> bold = policy_;
    extend_gains(graph_, values, advantages, bold);
    const auto surprises = [&](int node) { return bold[node] != policy_[node] && advantages[bold[node]] >= 0; };
    if (std::ranges::none_of(all_nodes(), surprises)) return false;
    select(bold);
    for (const int node : nodes_cut_off_from(steps_, steps_.leak)) bold[node] = policy_[node];
    select(bold);
    SplitValues<Real> mixed = values_;
    const Accuracy held = accuracy_;
    solve(mixed, /*may_pause=*/false);
    if (std::exchange(accuracy_, held) == Accuracy::none) return false;
    bool helped = false;
    for (int node = 0; node < graph_.nodes(); ++node) {
      if (is_gain(node, mixed[node], values_[node])) {
        helped = helped || surprises(node);
      } else {
        bold[node] = policy_[node];
        mixed.set(node, values_[node]);
      }
    }
    if (select(bold); !helped || !nodes_cut_off_from(steps_, steps_.leak).empty()) return false;
    policy_ = std::move(bold);
    values_ = std::move(mixed);
    accuracy_ = Accuracy::values;
    return true;
  }

  [[nodiscard]] bool is_gain(int node, const Real& after, const Real& before) const {
    return before - after >
           least_gain * (size_of(before) + residual(node, policy_[node]).size) + values_.resolution(node);
  }

  [[nodiscard]] bool gained_on(const SplitValues<Real>& before) const {
    return std::ranges::any_of(all_nodes(), [&](int node) { return is_gain(node, values_[node], before[node]); });
  }

  // Whether the equation holds with no allowance for noise, which a long enough episode could multiply to any size.
  [[nodiscard]] bool is_certain() const {
    for (int node = 0; node < graph_.nodes(); ++node) {
      for (const int move : graph_.moves(node)) {
        if (graph_.steps.leak[move] > 1e-15) continue;
        const auto [sum, size] = residual(node, move);
        if (size > 0 && size < 1e-200) return false;
        if (has_choice(node) && (move == policy_[node] ? size_of(sum) : -sum) > least_gain * size) return false;
      }
    }
    return true;
  }

  const DecisionGraph& graph_;
  std::vector<int>& policy_;
  SplitValues<Real> values_;
  Accuracy accuracy_ = Accuracy::none;
  double bound_;
  Evaluator evaluator_;
  Steps steps_;  // of the policy that was selected last
  std::vector<double> costs_;
  int gaining_node_ = 0;
};

// Gives nothing if a wider type is needed.
template <class Real>
std::optional<Optimum> iterate_in(DecisionGraph& graph, std::vector<int>& policy) {
  PolicyIteration<Real> iteration(graph, policy);
  Verdict verdict = iteration.run();
  if (verdict == Verdict::loops) {
    // A loop of 0.1, 0.2 and −0.3 gains only by rounding. With a toll on every cost, only a real gain closes a loop.
    const std::vector<double> costs = graph.cost;
    for (double& cost : graph.cost) cost += 10 * least_gain * std::abs(cost);
    verdict = iteration.run();
    graph.cost = costs;
    if (verdict == Verdict::loops) return Optimum{.unbounded = iteration.gaining_node()};
    iteration.evaluate();
  }
  if (std::is_same_v<Real, Wide> || verdict == Verdict::optimal) return iteration.optimum();
  if (verdict == Verdict::unresolved || iteration.is_cheap_to_widen()) return std::nullopt;
  return iteration.optimum();
}

}  // namespace

Optimum iterate_policies(DecisionGraph& graph, bool discounted) {
  std::vector<int> policy = arrange_for_sweeps(graph, discounted);
  std::optional<Optimum> optimum = iterate_in<double>(graph, policy);
  return optimum ? std::move(*optimum) : *iterate_in<Wide>(graph, policy);
}

}  // namespace qflip
