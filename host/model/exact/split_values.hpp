// Decisions rest on differences of values, which are a step's cost in size while the values are an episode's. So each
// value is kept as the sum of two numbers, and Bellman's equation is written in differences.
#pragma once

#include <cmath>
#include <limits>

#include "host/model/exact/steps.hpp"

namespace qflip {

template <class Real>
Real size_of(const Real& x) {
  using std::abs;
  return abs(x);
}

// b + W·x − x in one row, and the total size of its terms. If |sum| ≤ η·size in every row, then x is the exact answer
// to a problem whose costs and chances each differ by the share η at most (Oettli and Prager, 1964).
template <class Real>
struct Residual {
  Real sum;
  Real size;
};

template <class Real>
class SplitValues {
 public:
  explicit SplitValues(int nodes) : parts_(nodes) {}

  [[nodiscard]] const Real& operator[](int node) const { return parts_[node].high; }
  void set(int node, const Real& value) { parts_[node] = {value, 0}; }

  // Knuth's two-sum.
  void add(int node, const Real& change) {
    auto& [high, low] = parts_[node];
    const Real sum = high + change;
    const Real taken = sum - high;
    low += (high - (sum - taken)) + (change - taken);
    high = sum + low;
    low -= high - sum;
  }

  [[nodiscard]] Residual<Real> residual(int node, const Steps& steps, int row, double cost) const {
    const auto& [high, low] = parts_[node];
    const Real lost = steps.leak[row] * high;
    Residual<Real> result{cost - lost, std::abs(cost) + size_of(lost)};
    for (const int k : steps.entries(row)) {
      const Parts& next = parts_[steps.to[k]];
      const Real term = steps.weight[k] * ((next.high - high) + (next.low - low));
      result.sum += term;
      result.size += size_of(term);
    }
    return result;
  }

  // A difference from the node's value that is smaller than this may be rounding, or underflow.
  [[nodiscard]] Real resolution(int node) const {
    using Limits = std::numeric_limits<Real>;
    return 1024 * Limits::epsilon() * Limits::epsilon() * size_of(parts_[node].high) + 1024 * Limits::min();
  }

 private:
  struct Parts {
    Real high = 0;
    Real low = 0;
  };

  std::vector<Parts> parts_;
};

}  // namespace qflip
