// The outer step of a batch rule: iterations that each build equations from the stored transitions, and solve them.
#pragma once

#include <bit>

#include "kernels/learn/action_list.hpp"
#include "kernels/learn/team_lu.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip {

// Stored transitions with the same pair and next state. A finite MDP has few such groups, however long it is sampled.
struct TransitionGroup {
  Site here;
  int pair;
  int next;
  bool ends;
  double count;
  double total_cost;
};

struct RefitProgress {
  int groups;
  bool settled;  // an iteration has left the weights as they were
};

// By learner.
struct RefitArrays {
  RefitProgress* progress = nullptr;
  Rows<TransitionGroup> groups;
  Rows<int> lookup;  // a hash table of the groups, at most half full
  Rows<double> matrices;
  Rows<double> right_sides;
  Rows<int> pivots;
  Rows<int> seen;  // whether a weight's feature is in any group

  RefitArrays() = default;

  template <class Backend>
  RefitArrays(Memory<Backend>& memory, const LearnJob& job, int learners) {
    const Int64 size = ParameterShape(job).size();
    const Int64 most_groups =
        smaller<Int64>(job.rules.replay_size, std::ssize(job.dynamics.action) * (job.dynamics.states + 1));
    progress = memory.template array<RefitProgress>(learners);
    groups = memory.template rows<TransitionGroup>(learners, most_groups);
    lookup = memory.template rows<int>(learners, static_cast<Int64>(std::bit_ceil<Uint64>(2 * most_groups)));
    matrices = memory.template rows<double>(learners, size * size);
    right_sides = memory.template rows<double>(learners, size);
    pivots = memory.template rows<int>(learners, size);
    seen = memory.template rows<int>(learners, size);
  }
};

// Calls visit(index of a weight, feature).
template <class Model, class Visit>
QFLIP_KERNEL void for_each_weight_at(const Model& model, Site site, Visit visit) {
  model.for_each_feature(site.row, [&](int j, double x) { visit(model.place(site, j), x); });
}

// What a batch rule builds Aw = b with.
template <class Team, class Model>
struct Equations {
  Team& team;
  const LearnView& job;
  Model model;
  const double* weights;  // of the iteration before
  Rows<double> matrix;    // null where A is factored already
  double* right_side;

  [[nodiscard]] QFLIP_KERNEL double gamma() const { return job.rules.gamma; }
  [[nodiscard]] QFLIP_KERNEL double least(int state) const { return actions(state).least(); }

  // A += amount·x(left)·x(right)ᵀ
  QFLIP_KERNEL void add_to_matrix(Site left, double amount, Site right) const {
    if (matrix.data == nullptr) return;
    for_each_weight_at(model, left, [&](int i, double x) { add(matrix[i], amount * x, right); });
  }

  QFLIP_KERNEL void add_to_right_side(Site site, double amount) const { add(right_side, amount, site); }

  // Calls visit(site, probability) for the greedy policy's actions.
  template <class Visit>
  QFLIP_KERNEL void for_each_greedy(int state, Visit visit) const {
    const auto values = actions(state);
    const double share = 1.0 / values.ties();
    values.for_each([&](int pair, double value) {
      if (value == values.least()) visit(pair_site<Model>(job, state, pair), share);
    });
  }

 private:
  [[nodiscard]] QFLIP_KERNEL auto actions(int state) const {
    return list_actions<Model>(job.world, state, [this, state](int pair) {
      return model.value(team, pair_site<Model>(job, state, pair), weights);
    });
  }

  QFLIP_KERNEL void add(double* target, double amount, Site site) const {
    if constexpr (Model::sparse) {
      if (team.leads()) for_each_weight_at(model, site, [&](int j, double x) { target[j] += amount * x; });
    } else {
      team.add_multiple(model.width(), target + model.place(site, 0), amount, model.row_of(site.row));
    }
  }
};

// Starts a refit.
template <class Backend, class Model>
void group_transitions(Backend& backend, LearnView job, Model model, int learners, RefitArrays arrays) {
  backend.launch({learners, job.shape.size()}, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    TransitionGroup* groups = arrays.groups[learner];
    int* lookup = arrays.lookup[learner];
    int* seen = arrays.seen[learner];
    const auto slots = static_cast<int>(arrays.lookup.stride);
    team.for_each(slots, [=](int slot) { lookup[slot] = -1; });
    team.for_each(job.shape.size(), [=](int i) { seen[i] = 0; });
    team.sync();
    if (!team.leads()) return;
    int count = 0;
    for (Int64 k = 0; k < smaller<Int64>(job.states[learner].steps, job.memory_size); ++k) {
      const Experience stored = job.memories[learner][k];
      int slot = pick_below(slots, spread_evenly(spread_evenly(stored.pair) ^ stored.next));
      while (lookup[slot] >= 0 &&
             (groups[lookup[slot]].pair != stored.pair || groups[lookup[slot]].next != stored.next))
        slot = (slot + 1) & (slots - 1);
      if (lookup[slot] < 0) {
        const Site here = pair_site<Model>(job, stored.state, stored.pair);
        groups[count] = {here, stored.pair, stored.next, stored.next == job.world.states, 0, 0};
        lookup[slot] = count++;
        for_each_weight_at(model, here, [=](int i, double x) { seen[i] |= x != 0 ? 1 : 0; });
      }
      groups[lookup[slot]].count += 1;
      groups[lookup[slot]].total_cost += stored.cost;
    }
    arrays.progress[learner] = {count, job.states[learner].diverged};
  });
}

// Adds to `unsettled` the learners whose weights have changed.
template <Algorithm A, class Backend, class Model>
void iterate_refit(Backend& backend, LearnView job, Model model, int learners, RefitArrays arrays, bool is_first,
                   Uint64* unsettled) {
  const int size = job.shape.size();
  const bool builds_matrix = is_first || Rule<A>::matrix_changes;
  backend.launch({learners, size}, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    const RefitProgress progress = arrays.progress[learner];
    if (progress.settled) return;
    const Rows<double> matrix{arrays.matrices[learner], size};
    double* weights = job.arrays[learner];
    double* solution = arrays.right_sides[learner];
    team.for_each(size, [=](int i) { solution[i] = 0; });
    for (int i = 0; i < size && builds_matrix; ++i) {
      const int column = model.column_of(i);
      const double ridge = column < job.features.columns ? job.ridge[column] : 1;  // the rest is padding
      team.for_each(size, [=, row = matrix[i]](int j) { row[j] = j == i ? ridge : 0; });
    }
    team.sync();
    Equations<std::remove_reference_t<decltype(team)>, Model> equations{
        team, job, model, weights, {builds_matrix ? matrix.data : nullptr, size}, solution};
    for (int k = 0; k < progress.groups; ++k) Rule<A>::add_equations(equations, arrays.groups[learner][k]);
    if (builds_matrix) factor_lu(team, size, matrix, arrays.pivots[learner]);
    solve_lu(team, size, matrix, arrays.pivots[learner], solution);

    // An unseen feature's weight is exactly zero. Rounding there would break ties among untried actions unevenly.
    const int* seen = arrays.seen[learner];
    const int changed = team.sum(size, [=](int i) {
      const double before = weights[i];
      weights[i] = seen[i] != 0 ? solution[i] : 0;
      return weights[i] != before ? 1 : 0;
    });
    if (!team.leads()) return;
    arrays.progress[learner].settled = changed == 0;
    if (changed > 0) team.add(unsettled, 1);
  });
}

}  // namespace qflip
