#include "host/checks/doctor/primitive_checks.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>

#include "kernels/random/distributions.hpp"

namespace qflip {
namespace {

template <class T, class Convert>
std::vector<T> random_values(Int64 count, Int64 owner, Convert convert) {
  const RandomStream stream(1, Purpose::q_values, owner);
  std::vector<T> values;
  for (Int64 i = 0; i < count; ++i) values.push_back(static_cast<T>(convert(normal_doubles(stream[i])[0], i)));
  return values;
}

void check_random_blocks(Device& device) {
  const RandomStream stream(0x0123456789ABCDEFU, Purpose::basis, 77, 400);
  for (const Int64 first : {Int64{0}, (Int64{1} << 32) - 48}) {
    const std::vector<RandomBlock> blocks = device.primitives().random_blocks(stream, first, 333);
    for (Int64 i = 0; i < std::ssize(blocks); ++i)
      verify(blocks[i] == stream[first + i], "block {} differs", first + i);
  }
}

// The problems hold distinct values, heavy ties, one value, and values that crowd into a tiny part of their range.
void check_sort(Device& device, int n) {
  const int problems = n < 400 ? 601 : 4;  // CUB takes another path past 500
  const auto keys = random_values<double>(Int64{problems} * n, n, [n](double z, Int64 i) {
    return std::array{z, std::round(3 * z), 1.0, std::exp(9 * z)}[i / n % 4];
  });
  const Primitives::Sorted sorted = device.primitives().sort(problems, keys);
  for (Int64 first = 0; first < std::ssize(keys); first += n) {
    std::vector<Uint32> origin(n);
    std::iota(origin.begin(), origin.end(), 0);
    std::ranges::stable_sort(origin, {}, [&](Uint32 i) { return keys[first + i]; });
    for (int k = 0; k < n; ++k) {
      verify(sorted.origin[first + k] == origin[k] && sorted.keys[first + k] == keys[first + origin[k]],
             "length {}: place {} of problem {} differs", n, k, first / n);
    }
  }
}

Uint64 inversions_by_halves(std::span<double> values) {
  if (values.size() < 2) return 0;
  const auto left = values.first(values.size() / 2);
  const auto right = values.subspan(left.size());
  Uint64 count = inversions_by_halves(left) + inversions_by_halves(right);
  for (const double value : right) count += left.end() - std::ranges::upper_bound(left, value);
  std::ranges::inplace_merge(values, values.begin() + std::ssize(left));
  return count;
}

// The fits are random, reversed (whose count passes 2³² when long), nearly all ties, and crowded among outliers. The
// last two problems have runs of equal q.
void check_pair_counts(Device& device, int n) {
  constexpr int problems = 4;
  const auto q = random_values<double>(Int64{problems} * n, n, [n](double, Int64 i) {
    return std::array{i % n, i % n, i % n / 29, i % n * 2 / 3}[i / n];
  });
  const auto fit = random_values<double>(Int64{problems} * n, n, [n](double z, Int64 i) {
    return std::array{z, -static_cast<double>(i), std::round(z), i % 50 == 0 ? std::exp(90 * z) : 1 + 1e-13 * z}[i / n];
  });
  const std::vector<TrialOutcome> outcomes = device.primitives().count_pairs(problems, q, fit);
  for (Int64 p = 0; p < problems; ++p) {
    std::vector<std::pair<double, double>> entries;
    for (Int64 i = p * n; i < (p + 1) * n; ++i) entries.emplace_back(q[i], fit[i]);
    std::ranges::sort(entries);
    std::vector<double> fits;
    std::map<double, Uint64> seen;
    Uint64 tied = 0;
    for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
      fits.push_back(entry->second);
      tied += seen[entry->second]++ - (entry - std::ranges::lower_bound(entries, *entry));
    }
    const Uint64 flips = inversions_by_halves(fits);
    verify(outcomes[p].flips == flips && outcomes[p].tied == tied,
           "length {}: counted {} flips and {} ties, expected {} and {}", n, outcomes[p].flips, outcomes[p].tied, flips,
           tied);
  }
}

template <class T>
double relative_distance(std::span<const T> found, const std::vector<double>& expected) {
  double sq_distance = 0;
  double sq_norm = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    sq_distance += square(found[i] - expected[i]);
    sq_norm += square(expected[i]);
  }
  return std::sqrt(sq_distance / sq_norm);
}

template <class T>
std::vector<double> times(std::span<const float> basis, std::span<const T> weights) {
  std::vector<double> product(basis.size() / weights.size());
  for (std::size_t k = 0; k < basis.size(); ++k)
    product[k % product.size()] += double{basis[k]} * weights[k / product.size()];
  return product;
}

std::vector<double> transposed_times(std::span<const float> basis, std::span<const double> vector) {
  std::vector<double> product(basis.size() / vector.size());
  for (std::size_t k = 0; k < basis.size(); ++k) product[k / vector.size()] += basis[k] * vector[k % vector.size()];
  return product;
}

// The last problem has a zero column, and must be reported as failed without harming the others.
void check_linear_algebra(Device& device, int n, int d) {
  constexpr int problems = 3;
  const auto same = [](double z, Int64) { return z; };
  auto bases = random_values<float>(Int64{problems} * n * d, 0, same);
  std::fill(bases.end() - n, bases.end(), 0.0F);
  const auto weights = random_values<double>(Int64{problems} * d, 1, same);
  const auto residuals = random_values<double>(Int64{problems} * n, 2, same);
  const Primitives::Products found = device.primitives().linear_algebra(problems, bases, weights, residuals);
  for (int p = 0; p < problems; ++p) {
    const auto part = [p](const auto& all) {
      return std::span(all).subspan(all.size() / problems * p, all.size() / problems);
    };
    const auto basis = part(bases);
    const std::vector<double> gradient = transposed_times(basis, part(residuals));
    const double product_error = relative_distance(part(found.product), times(basis, part(weights)));
    const double gradient_error = relative_distance(part(found.gradient), gradient);
    const bool singular = p == problems - 1;
    verify((found.factor_failed[p] != 0) == singular, "{} x {}: factor {} has status {}", n, d, p,
           found.factor_failed[p]);
    if (singular) continue;
    const double solve_error =
        relative_distance<double>(transposed_times(basis, times(basis, part(found.solved))), gradient);
    verify(product_error < 1e-13, "{} x {}: G w is off by {:.2g}", n, d, product_error);
    verify(gradient_error < 2e-7, "{} x {}: G'r is off by {:.2g}", n, d, gradient_error);
    verify(solve_error < 2e-3, "{} x {}: the Cholesky solve is off by {:.2g}", n, d, solve_error);
  }
}

}  // namespace

std::vector<Check> primitive_checks(bool thorough) {
  std::vector<int> lengths = {1, 2, 31, 33, 77, 321, 1025, 8193};
  std::vector<std::pair<int, int>> shapes = {{3, 1}, {31, 7}, {77, 33}, {401, 67}};
  if (thorough) {
    lengths.insert(lengths.end(), {40'001, 140'003});
    shapes.emplace_back(1501, 1027);
  }
  const auto at_each_length = [lengths](void (*check)(Device&, int)) {
    return [=](Device& device) {
      for (const int length : lengths) check(device, length);
    };
  };
  return {{"random blocks", check_random_blocks},
          {"stable sort", at_each_length(check_sort)},
          {"pair count", at_each_length(check_pair_counts)},
          {"products and Cholesky", [shapes](Device& device) {
             for (const auto& [n, d] : shapes) check_linear_algebra(device, n, d);
           }}};
}

}  // namespace qflip
