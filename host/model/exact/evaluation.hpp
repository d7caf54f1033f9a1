// Solves x = costs + W·x, by a method that suits the graph. Every node must be able to end.
#pragma once

#include <optional>

#include "host/model/exact/fronts.hpp"
#include "host/model/exact/split_values.hpp"

namespace qflip {

enum class Accuracy : std::uint8_t {
  none,        // overflow or underflow
  partial,     // closer than before
  values,      // each is right, but episodes are too long for their differences to be
  differences  // every residual is negligible
};

// For double and Wide.
template <class Real>
Accuracy evaluate_by_elimination(const Steps& steps, const Fronts& plan, const std::vector<double>& costs,
                                 SplitValues<Real>& values);

// Remembers which method worked, for the next policy of the same MDP.
//  - Elimination suits chains and queues, and whatever mixes slowly in two dimensions.
//  - Gauss–Seidel suits a drift from later nodes toward earlier ones.
//  - BiCGSTAB suits a graph that mixes quickly, whose factors would fill in.
// Each iteration gets a short trial. Then each may spend about what elimination would, before that takes over.
class Evaluator {
 public:
  // Starts from `values`. With `may_pause`, an iteration may stop early, as in modified policy iteration.
  Accuracy evaluate(const Steps& steps, const std::vector<double>& costs, SplitValues<double>& values, bool may_pause);

  [[nodiscard]] bool eliminates() const { return stage_ == Stage::elimination; }

 private:
  enum class Stage : std::uint8_t { untried, brief_sweeps, brief_krylov, sweeps, krylov, elimination };

  std::optional<Accuracy> iterate(const Steps& steps, const std::vector<double>& costs, SplitValues<double>& values,
                                  bool may_pause);
  void advance(const Steps& steps);
  const Fronts& plan_for(const Steps& steps);

  Stage stage_ = Stage::untried;
  double allowance_ = 0;         // sweeps in all, or iterations for each solve
  double elimination_cost_ = 0;  // in sweeps
  int rough_solves_ = 0;
  bool is_above_optimum_ = false;  // as a policy's values are. From below, sweeps are slow and favour loops
  std::optional<Fronts> plan_;
  double work_when_ordered_ = 0;
};

// Solves x = costs + W·x. A value beyond the range of a double is infinite.
std::vector<double> expected_totals(const Steps& steps, const std::vector<double>& costs);

// Throws an InputError if the factors are too large to try.
Fronts plan_elimination(const Steps& steps, Int64 bytes_for_a_number = sizeof(double));

}  // namespace qflip
