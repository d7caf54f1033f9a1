#include "host/statistics.hpp"

#include <algorithm>

namespace qflip {
namespace {

long double wide(Uint128 value) { return static_cast<long double>(value); }

// Σ(x − mean)². Centred in integers first, where nothing cancels and an overflow of Σx² undoes itself.
long double sum_of_squares(const Moments& moments, Int64 count) {
  const auto n = static_cast<Uint128>(count);
  const Uint128 centre = moments.sum / n;
  const Uint128 about_centre = moments.squares - 2 * centre * moments.sum + n * centre * centre;
  return wide(about_centre) - square(wide(moments.sum % n)) / wide(n);
}

Estimate with_spread(long double mean, long double squares, Int64 count) {
  if (count < 2) return {static_cast<double>(mean)};
  const auto sd = static_cast<double>(std::sqrt(std::max(squares, 0.0L) / (count - 1)));
  return {static_cast<double>(mean), sd, sd / std::sqrt(static_cast<double>(count))};
}

}  // namespace

std::optional<double> standard_error(const RunningVariance& spread) {
  return with_spread(spread.mean, spread.sq_deviations, static_cast<Int64>(spread.count)).se;
}

Estimate estimate_mean(const Moments& moments, Int64 count, double unit) {
  return with_spread(wide(moments.sum) / count * unit, sum_of_squares(moments, count) * unit * unit, count);
}

std::optional<Estimate> estimate_ratio(const Moments& part, const Moments& rest, const Moments& whole, Int64 count) {
  if (whole.sum == 0) return std::nullopt;
  // Σ(part − r·whole)², with the cross term eliminated through rest = whole − part.
  const long double r = wide(part.sum) / wide(whole.sum);
  const long double squares = (1 - r) * sum_of_squares(part, count) + r * sum_of_squares(rest, count) -
                              r * (1 - r) * sum_of_squares(whole, count);
  return with_spread(r, squares / square(wide(whole.sum) / count), count);
}

}  // namespace qflip
