#include "host/checks/doctor/flip_reference.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <numeric>

#include "kernels/flips/pair_counter.hpp"
#include "kernels/flips/sampler.hpp"

namespace qflip {
namespace {

using Vector = Eigen::VectorXd;

Eigen::Map<const Vector> view(const std::vector<double>& values) { return {values.data(), std::ssize(values)}; }

template <class T, class Convert>
std::vector<T> draw(const FlipJob& job, Purpose purpose, Int64 trial, Int64 count, Convert convert) {
  const RandomStream stream(job.model.seed, purpose, trial, job.n);
  std::vector<T> values;
  for (Uint64 block = 0; std::ssize(values) < count; ++block) {
    for (const auto value : convert(stream[block])) values.push_back(value);
  }
  values.resize(count);
  return values;
}

double share_keeping_best(const std::vector<double>& q, const std::vector<double>& fit, const FlipModel& model,
                          double width) {
  const int actions = model.actions;
  double kept = 0;
  for (Int64 first = 0; first < std::ssize(q); first += actions) {
    const auto is_best = [&](const std::vector<double>& values, double within) {
      const Eigen::ArrayXd state = view(values).segment(first, actions);
      const double best = model.maximises ? state.maxCoeff() : state.minCoeff();
      return ((state - best).abs() <= within).eval();
    };
    kept += static_cast<double>((is_best(fit, width) && is_best(q, 0)).count()) /
            static_cast<double>(is_best(fit, width).count());
  }
  return kept * actions / static_cast<double>(q.size());
}

}  // namespace

std::vector<double> reference_q(const FlipJob& job, Int64 trial) {
  const auto with = [&](auto convert) { return draw<double>(job, Purpose::q_values, trial, job.n, convert); };
  switch (job.model.q_source) {
    case QSource::uniform: return with(UniformValues{});
    case QSource::normal: return with(NormalValues{});
    case QSource::exponential: return with(ExponentialValues{});
    default: return *job.given_q;
  }
}

std::vector<float> reference_basis(const FlipJob& job, Int64 trial) {
  const FlipModel& model = job.model;
  const Int64 stride = round_up(job.n, 4);
  const auto with = [&](auto convert) {
    return draw<float>(job, Purpose::basis, trial, stride * job.dimensions.back(), convert);
  };
  std::vector<float> drawn;
  if (model.basis == Basis::gaussian) drawn = with(GaussianEntries{});
  if (model.basis == Basis::uniform) drawn = with(UniformEntries{});
  if (model.discrete()) drawn = with(SignEntries(model.basis == Basis::sparse ? model.density : 1));
  std::vector<float> basis;
  for (Int64 k = 0; k < std::ssize(drawn); ++k) {
    if (k % stride < job.n) basis.push_back(model.intercept && k < stride ? 1 : drawn[k]);
  }
  return basis;
}

ReferenceFit reference_projection(const std::vector<float>& basis, int d, const std::vector<double>& q) {
  const Int64 n = std::ssize(q);
  Eigen::ColPivHouseholderQR<Eigen::MatrixXd> qr(n, d);
  qr.setThreshold(1e-11);
  qr.compute(Eigen::Map<const Eigen::MatrixXf>(basis.data(), n, d).cast<double>());
  Vector rotated = qr.householderQ().transpose() * view(q);
  rotated.tail(n - qr.rank()).setZero();
  const Vector fit = qr.householderQ() * rotated;
  return {{fit.begin(), fit.end()}, qr.rank() < d};
}

ReferenceFit reference_sample(const FlipJob& job, Int64 trial, int d, const std::vector<double>& q) {
  // The engine deals out the normals in the order in which it holds the entries.
  std::vector<int> order(job.n);
  std::iota(order.begin(), order.end(), 0);
  if (sorts_q(job.n)) std::ranges::stable_sort(order, {}, [&](int i) { return q[i]; });
  const auto normals = draw<double>(job, Purpose::sample_direction, trial, job.n, GaussianEntries{});
  Vector across(job.n);
  for (int k = 0; k < job.n; ++k) across[order[k]] = normals[k];
  across -= view(q) * (across.dot(view(q)) / view(q).squaredNorm());

  const auto [inside, outside] = draw_beta({job.model.seed, job.n, trial, 1}, 0, d);
  const Vector fit = inside * view(q) + std::sqrt(inside * outside) * view(q).norm() * across.normalized();
  return {{fit.begin(), fit.end()}};
}

ReferenceMeasures reference_measures(const FlipModel& model, const std::vector<double>& q,
                                     const std::vector<double>& fit) {
  const double width = model.discrete() ? discrete_tie_width * view(q).norm() : 0;
  const auto order = [](double a, double b, double within) {
    return static_cast<int>(a - b > within) - static_cast<int>(b - a > within);
  };
  const int bins = model.ratio_bins;
  ReferenceMeasures measures{.rel_sq_error = (view(fit) - view(q)).squaredNorm() / view(q).squaredNorm(),
                             .best_kept = model.actions > 0 ? share_keeping_best(q, fit, model, width) : 0,
                             .bins = std::vector<BinOutcome>(bins)};
  for (std::size_t i = 0; i < q.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const int before = order(q[i], q[j], 0);
      const int after = order(fit[i], fit[j], width);
      const Uint64 flipped = before * after < 0 ? 1 : 0;
      measures.flips += flipped;
      measures.tied += before != 0 && after == 0 ? 1 : 0;
      if (bins == 0) continue;
      const auto [low, high] = std::minmax(q[i], q[j]);
      BinOutcome& bin = measures.bins[low == high ? bins - 1 : std::min(bins - 1, static_cast<int>(bins * low / high))];
      ++bin.pairs;
      bin.flips += flipped;
    }
  }
  return measures;
}

}  // namespace qflip
