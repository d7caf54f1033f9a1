// Let c be the cosine between q and eᵢ − eⱼ, and write the projection's Beta variable as sin²θ. The pair flips when
// U < −tan θ · c/√(1−c²), where U is one coordinate of a uniform unit vector in N − 1 dimensions.
#include "host/experiments/sweep/finite_flip_rate.hpp"

#include <array>
#include <boost/math/interpolators/cardinal_cubic_b_spline.hpp>
#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <numbers>
#include <vector>

#include "kernels/portable.hpp"

namespace qflip {
namespace {

using Gauss = boost::math::quadrature::gauss<double, 30>;

double flip_given_cosine(int n, int d, double cosine) {
  // The density of θ is sin^(d−1)·cos^(N−d−1), and its standard deviation is below 1/√N.
  const double centre = std::asin(std::sqrt(static_cast<double>(d) / n));
  const double low = std::max(0.0, centre - 5 / std::sqrt(n));
  const double high = std::min(std::numbers::pi / 2, centre + 5 / std::sqrt(n));
  const auto density = [&](double angle) {
    return std::exp((d - 1) * std::log(std::sin(angle) / std::sin(centre)) +
                    (n - d - 1) * std::log(std::cos(angle) / std::cos(centre)));
  };
  const auto flips = [&](double angle) {
    const double sq_threshold = square(std::tan(angle) * cosine) / (1 - square(cosine));
    return sq_threshold >= 1 ? 0.0 : density(angle) * boost::math::ibetac(0.5, (n - 2) / 2.0, sq_threshold) / 2;
  };
  // Flips end where the threshold reaches 1, or 8 standard deviations of U.
  const double last = std::atan(std::min(1.0, 8 / std::sqrt(n)) * std::sqrt(1 - square(cosine)) / cosine);
  return last <= low ? 0 : Gauss::integrate(flips, low, std::min(high, last)) / Gauss::integrate(density, low, high);
}

struct Node {
  double value;
  double weight;
};

// Three points that match four moments of the sum of the other N − 2 squared entries.
std::array<Node, 3> rest_of_sq_norm(int n) {
  const double terms = n - 2;
  const double sd = std::sqrt(terms * 4 / 45);
  const double skew = terms * 16 / 945 / (sd * sd * sd);
  const double kurtosis = 3 - 6 / (7 * terms);
  const double above = skew / 2 + std::sqrt(kurtosis - 0.75 * square(skew));
  const double below = skew - above;
  const double weight_above = 1 / (above * (above - below));
  const double weight_below = 1 / (below * (below - above));
  return {{{terms / 3 + sd * below, weight_below},
           {terms / 3, 1 - weight_above - weight_below},
           {terms / 3 + sd * above, weight_above}}};
}

}  // namespace

FiniteFlipRate::FiniteFlipRate(int n, int d) : n_(n) {
  // Evenly in √c, because the rate falls steeply from c = 0 when d is near N.
  constexpr int steps = 64;
  const double largest_cosine = 1 / std::sqrt(2 * (1 + rest_of_sq_norm(n)[0].value));
  const double step = std::sqrt(largest_cosine) / (steps - 1);
  std::vector<double> table = {0.5};
  for (int i = 1; i <= steps; ++i) table.push_back(flip_given_cosine(n, d, square(i * step)));
  const boost::math::interpolators::cardinal_cubic_b_spline<double> spline(table.begin(), table.end(), 0, step);
  given_cosine_ = [spline](double cosine) { return spline(std::sqrt(cosine)); };
}

double FiniteFlipRate::mean(double low, double high) const {
  double total = 0;
  for (const Node& rest : rest_of_sq_norm(n_)) {
    // r = smaller/larger is uniform, and the larger value x has density 2x.
    const auto at_ratio = [&](double r) {
      const auto at_value = [&](double x) {
        return 2 * x * given_cosine_((1 - r) * x / std::sqrt(2 * ((1 + r * r) * x * x + rest.value)));
      };
      return Gauss::integrate(at_value, 0.0, 1.0);
    };
    total += rest.weight * Gauss::integrate(at_ratio, low, high);
  }
  return total / (high - low);
}

}  // namespace qflip
