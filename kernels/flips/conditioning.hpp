// How far low precision can be trusted with a job's bases.
#pragma once

#include "kernels/flips/job.hpp"

namespace qflip {

// Eigenvalues of GᵀG are in units of a column's variance × N.
class Conditioning {
 public:
  explicit Conditioning(const FlipJob& job)
      : n_(job.n), widest_(job.dimensions.back()), model_(job.model), unit_(job.n) {
    if (model_.basis == Basis::sparse) unit_ = larger(1.0, model_.density * n_);
    noise_ = 1e-6 * larger(1.0, std::sqrt(widest_) / 16);
    if (model_.basis == Basis::uniform) {
      unit_ /= 12;
      noise_ *= 4 * std::sqrt(widest_);  // every entry of GᵀG is large, so every entry carries rounding
    }
  }

  [[nodiscard]] double unit() const { return unit_; }

  // What float32 rounding does to an eigenvalue.
  [[nodiscard]] double noise() const { return noise_; }

  // Whether every basis of d columns is well within float32's reach.
  [[nodiscard]] bool comfortable(int d) const { return !model_.discrete() && smallest_eigenvalue(d) > 100 * noise_; }

  // Added to the diagonal where rounding could otherwise break the factorisation.
  [[nodiscard]] float shift() const { return comfortable(widest_) ? 0.0F : static_cast<float>(noise_ * unit_); }

  // The estimated distance to the projection is sharp only where M is close to GᵀG. Elsewhere, leave a margin.
  [[nodiscard]] double tolerance(int d) const { return comfortable(d) ? 2e-9 : 1e-12; }

  [[nodiscard]] double smallest_trusted_eigenvalue() const { return 50 * noise_ * unit_; }

  // Tensor cores round G to 11 bits, which keeps whole numbers exact. They also truncate their sums, which lowers the
  // diagonal by up to 2⁻²⁴ of itself for every 8 rows.
  [[nodiscard]] bool allows_tensor_gram() const {
    if (model_.discrete()) return n_ < 1 << 22;
    const double mean_square = model_.basis == Basis::uniform ? 4 : 1;
    return comfortable(widest_) && smallest_eigenvalue(widest_) > 2e-7 * mean_square * n_;
  }

  // Rounding GᵀG itself to 11 bits squares the condition number that the rounding meets.
  [[nodiscard]] bool allows_tensor_factor() const {
    return model_.basis == Basis::gaussian && allows_tensor_gram() && smallest_eigenvalue(widest_) > 2e-3;
  }

 private:
  // Near (1 − √(d/N))² (Marchenko–Pastur), unless d is within a few of N.
  [[nodiscard]] double smallest_eigenvalue(int d) const {
    return n_ - d < 8 ? 0 : square(1 - std::sqrt(static_cast<double>(d) / n_));
  }

  int n_;
  int widest_;
  FlipModel model_;
  double unit_;
  double noise_;
};

// Each correction of a fit shrinks its error by about the ratio of the last two, but is never counted on for more than
// this.
inline constexpr float least_sq_shrink = 1e-7F;

// A float32 correction is mostly rounding once its square is below this share of the fit's.
inline constexpr float float_sq_floor = 1e-9F;

}  // namespace qflip
