// The mean flip rate at finite N, for uniform q and Gaussian bases, by quadrature. It shares no code with the engine.
#pragma once

#include <functional>

namespace qflip {

class FiniteFlipRate {
 public:
  // The result is good to this, for N ≥ 10.
  static constexpr double accuracy = 2e-5;

  // 10 ≤ n and 1 ≤ d < n.
  FiniteFlipRate(int n, int d);

  // Among the pairs whose smaller value is between `low` and `high` times the larger.
  [[nodiscard]] double mean(double low = 0, double high = 1) const;

 private:
  int n_;
  std::function<double(double)> given_cosine_;
};

}  // namespace qflip
