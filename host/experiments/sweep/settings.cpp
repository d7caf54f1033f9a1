#include "host/experiments/sweep/settings.hpp"

#include <algorithm>
#include <set>

#include "host/errors.hpp"

namespace qflip {
namespace {

void check_model(const FlipModel& model) {
  sweep_limits::density.require("`density`", model.density);
  if (model.ratio_bins != 0) sweep_limits::bins.require("`by-ratio`", model.ratio_bins);
  if (model.actions != 0) sweep_limits::actions.require("`actions`", model.actions);
  if (model.method == Method::sample && (model.basis != Basis::gaussian || model.intercept)) {
    throw InputError("`method` sample is exact only for `basis` gaussian without `intercept`; use `method` lstsq");
  }
  if (model.ratio_bins != 0 && model.q_source == QSource::normal) {
    throw InputError("`by-ratio` needs values that are not negative; use `q` uniform, exponential or such a file");
  }
}

// Scales by a power of two, which changes no result and keeps squares within range.
std::shared_ptr<const std::vector<double>> prepare_given_q(const SweepSettings& settings) {
  if (settings.model.q_source != QSource::given) return nullptr;
  std::vector<double> q = settings.given_q;
  double largest = 0;
  for (const double value : q) {
    if (!std::isfinite(value)) throw InputError("`q`: expected finite values, but found {}", value);
    if (value < 0 && settings.model.ratio_bins != 0) {
      throw InputError("`by-ratio` needs values that are not negative, but `q` holds {}", value);
    }
    largest = std::max(largest, std::abs(value));
  }
  if (largest == 0) throw InputError("`q`: every value is zero, so there is no order to flip");
  for (double& value : q) value = std::scalbn(value, -std::ilogb(largest));
  return std::make_shared<const std::vector<double>>(std::move(q));
}

std::vector<int> dimensions_for(int n, const SweepSettings& settings) {
  std::set<int> dimensions;
  for (const int d : settings.dimensions) {
    sweep_limits::d.require("`d`", d);
    if (d > n) throw InputError("`d`: {} is more than N = {}; expected a whole number from 1 to N", d, n);
    dimensions.insert(d);
  }
  for (const double ratio : settings.ratios) {
    sweep_limits::ratio.require("`ratio`", ratio);
    // The nudge rounds a half up even where the product falls just short of it.
    const auto d = static_cast<int>(std::lround(n * ratio * (1 + 1e-14)));
    if (d == 0)
      throw InputError("`ratio`: {} leaves no basis at N = {}; it must be at least {:.3g}", ratio, n, 0.5 / n);
    dimensions.insert(d);
  }
  if (settings.model.method == Method::lstsq && *dimensions.rbegin() > sweep_limits::solved_d) {
    const double d = *dimensions.rbegin();
    throw InputError(
        "`method` lstsq takes d up to {}, and N = {}, d = {} would need {:.3g} GB of memory; for Gaussian bases, use "
        "`method` sample",
        sweep_limits::solved_d, n, d, (12.0 * n * d + 2 * d * d) / 1e9);
  }
  return {dimensions.begin(), dimensions.end()};
}

}  // namespace

std::vector<FlipJob> make_jobs(const SweepSettings& settings) {
  const FlipModel& model = settings.model;
  check_model(model);
  sweep_limits::trials.require("`trials`", static_cast<double>(settings.trials));
  sweep_limits::target_se.require("`target-se`", settings.target_se.value_or(1));
  if (settings.sizes.empty()) throw InputError("`n` is required: a list of sizes, such as 400 or 300:600:60");
  if (settings.ratios.empty() == settings.dimensions.empty()) {
    throw InputError("give one of `ratio` (a list of d/N, such as 0.3,0.8) and `d` (a list of basis counts)");
  }
  const std::set<int> sizes(settings.sizes.begin(), settings.sizes.end());
  const Int64 cells = std::ssize(sizes) * (std::ssize(settings.ratios) + std::ssize(settings.dimensions));
  if (cells > sweep_limits::cells) {
    throw InputError("`n` with `ratio` or `d` makes {} cells; a sweep takes at most {}", cells, sweep_limits::cells);
  }
  if (cells * model.ratio_bins > sweep_limits::histogram_rows) {
    throw InputError("`by-ratio`: {} bins in each of {} cells is more than {} in all", model.ratio_bins, cells,
                     sweep_limits::histogram_rows);
  }

  const auto given_q = prepare_given_q(settings);
  std::vector<FlipJob> jobs;
  for (const int n : sizes) {
    sweep_limits::n.require("`n`", n);
    if (given_q && n != std::ssize(*given_q)) {
      throw InputError("`n`: got {}, but `q` holds {} values; leave `n` out, or match it", n, given_q->size());
    }
    if (model.actions != 0 && n % model.actions != 0) {
      throw InputError("`actions`: {} does not divide N = {}; N must be a whole number of states", model.actions, n);
    }
    jobs.push_back({model, n, dimensions_for(n, settings), given_q});
  }
  return jobs;
}

}  // namespace qflip
