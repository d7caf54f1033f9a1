#include "host/experiments/sweep/flip_limit.hpp"

#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <numbers>

namespace qflip {
namespace {

double normal_tail(double x) { return std::erfc(x / std::numbers::sqrt2) / 2; }

// ∫ density(x)·Φ(−slope·x) dx from 0 to `end`. Past 9/slope nothing is left.
template <class Density>
double integrate_tail(double slope, double end, Density density) {
  return boost::math::quadrature::gauss<double, 30>::integrate(
      [&](double x) { return density(x) * normal_tail(slope * x); }, 0.0, std::min(end, 9 / slope));
}

constexpr double exponential_end = 40;

// A pair with gap Δ flips with probability Φ(−kΔ). The noise comes from the part of q that the basis must catch by
// chance, and a basis that spans the constant catches the mean for certain. Entries of non-zero mean do so too.
double gap_scale(const FlipModel& model, double ratio) {
  const bool centred = model.intercept || model.basis == Basis::uniform;
  double mean_square = 1;
  if (model.q_source == QSource::uniform) mean_square = centred ? 1.0 / 12 : 1.0 / 3;
  if (model.q_source == QSource::exponential) mean_square = centred ? 1 : 2;
  return std::sqrt(ratio / (2 * mean_square * (1 - ratio)));
}

}  // namespace

std::optional<double> flip_limit(const FlipModel& model, double ratio) {
  if (model.q_source == QSource::given) return std::nullopt;
  if (ratio >= 1) return 0;
  if (model.q_source == QSource::normal) return std::acos(std::sqrt(ratio)) / std::numbers::pi;
  const double k = gap_scale(model, ratio);
  if (model.q_source == QSource::uniform) return integrate_tail(k, 1, [](double gap) { return 2 * (1 - gap); });
  return integrate_tail(k, exponential_end, [](double gap) { return std::exp(-gap); });
}

std::optional<double> flip_limit_in_bin(const FlipModel& model, double ratio, double low, double high) {
  const bool uniform = model.q_source == QSource::uniform;
  if (!uniform && model.q_source != QSource::exponential) return std::nullopt;
  if (ratio >= 1) return 0;
  const double k = gap_scale(model, ratio);
  // The joint density of the larger value x and r = smaller/larger is 2x·f(x)·f(rx).
  const auto flips_at = [&](double r) {
    return integrate_tail(k * (1 - r), uniform ? 1 : exponential_end,
                          [&](double x) { return uniform ? 2 * x : 2 * x * std::exp(-(1 + r) * x); });
  };
  const double share = uniform ? high - low : 2 / (1 + low) - 2 / (1 + high);
  return boost::math::quadrature::gauss_kronrod<double, 15>::integrate(flips_at, low, high, 12, 1e-8) / share;
}

}  // namespace qflip
