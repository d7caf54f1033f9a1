// Draws each trial's q and basis.
#pragma once

#include "kernels/flips/job.hpp"
#include "kernels/parallel/basis_batch.hpp"
#include "kernels/parallel/launch.hpp"
#include "kernels/random/distributions.hpp"

namespace qflip {

// Block b of a trial's stream becomes elements [b·K, (b+1)·K) of its array, where `convert` returns K values.
// Writes whole random tiles, so the array must be padded.
template <class Backend, class T, class Convert>
void fill_randomly(Backend& backend, TrialBatch batch, Purpose purpose, Int64 length, Rows<T> out, Convert convert) {
  constexpr int per_block = std::tuple_size_v<decltype(convert(RandomBlock{}))>;
  const Int64 blocks = round_up<Int64>(divide_up<Int64>(length, per_block), random_tile);
  const Grid grid{batch.trials, static_cast<int>(smaller<Int64>(blocks, span_length)),
                  static_cast<int>(divide_up<Int64>(blocks, span_length))};
  backend.launch(grid, [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    const Int64 first = Int64{part} * span_length;
    T* values = out[trial] + first * per_block;
    const RandomStream stream(batch.seed, purpose, batch.number_of(trial), batch.n);
    const int count = static_cast<int>(smaller<Int64>(span_length, blocks - first));
    team.for_each_random(stream, first, count, [values, convert](Int64 block, const RandomBlock& bits) {
      const auto drawn = convert(bits);
      for (Int64 k = 0; k < std::ssize(drawn); ++k) values[block * std::ssize(drawn) + k] = drawn[k];
    });
  });
}

struct UniformValues {
  QFLIP_HOST_DEVICE std::array<double, 2> operator()(const RandomBlock& bits) const {
    return {uniform_double(bits[0], bits[1]), uniform_double(bits[2], bits[3])};
  }
};

struct NormalValues {
  QFLIP_HOST_DEVICE std::array<double, 2> operator()(const RandomBlock& bits) const { return normal_doubles(bits); }
};

struct ExponentialValues {
  QFLIP_HOST_DEVICE std::array<double, 2> operator()(const RandomBlock& bits) const {
    const auto uniform = UniformValues{}(bits);
    return {-portable_log(uniform[0]), -portable_log(uniform[1])};
  }
};

struct GaussianEntries {
  QFLIP_HOST_DEVICE std::array<float, 4> operator()(const RandomBlock& bits) const { return normal_floats(bits); }
};

struct UniformEntries {
  QFLIP_HOST_DEVICE std::array<float, 4> operator()(const RandomBlock& bits) const {
    return {uniform_float(bits[0]), uniform_float(bits[1]), uniform_float(bits[2]), uniform_float(bits[3])};
  }
};

// ±1 with the given probability, else 0.
struct SignEntries {
  Uint32 threshold;  // density · 2³¹

  explicit SignEntries(double density) : threshold(static_cast<Uint32>(std::llround(density * 0x1p31))) {}

  QFLIP_HOST_DEVICE std::array<float, 4> operator()(const RandomBlock& bits) const {
    const auto entry = [this](Uint32 word) {
      const float sign = (word & 1U) != 0 ? -1.0F : 1.0F;
      return (word >> 1) < threshold ? sign : 0.0F;
    };
    return {entry(bits[0]), entry(bits[1]), entry(bits[2]), entry(bits[3])};
  }
};

template <class Backend>
void repeat_given_q(Backend& backend, TrialBatch batch, const double* given, Rows<double> q) {
  backend.launch(grid_of_spans(batch.trials, batch.n), [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    const Span span(part, batch.n);
    team.for_each(span.length, [&](int i) { q[trial][span.first + i] = given[span.first + i]; });
  });
}

template <class Backend>
void draw_q(Backend& backend, TrialBatch batch, QSource source, const double* given, Rows<double> q) {
  const auto fill = [&](auto values) { fill_randomly(backend, batch, Purpose::q_values, batch.n, q, values); };
  switch (source) {
    case QSource::uniform: return fill(UniformValues{});
    case QSource::normal: return fill(NormalValues{});
    case QSource::exponential: return fill(ExponentialValues{});
    case QSource::given: return repeat_given_q(backend, batch, given, q);
  }
}

template <class Backend>
void set_intercept(Backend& backend, BasisBatch basis) {
  backend.launch(grid_of_spans(basis.problems, basis.rows), [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    const Span span(part, basis.rows);
    team.for_each(span.length, [&](int i) { basis.column(trial, 0)[span.first + i] = 1; });
  });
}

// A column's place in the stream does not depend on d, so a smaller basis is the first columns of a larger one.
template <class Backend>
void draw_basis(Backend& backend, TrialBatch batch, const FlipModel& model, BasisBatch basis) {
  const auto fill = [&](auto entries) {
    fill_randomly(backend, batch, Purpose::basis, basis.entries.stride, basis.entries, entries);
  };
  switch (model.basis) {
    case Basis::gaussian: fill(GaussianEntries{}); break;
    case Basis::rademacher: fill(SignEntries(1)); break;
    case Basis::uniform: fill(UniformEntries{}); break;
    case Basis::sparse: fill(SignEntries(model.density)); break;
  }
  if (model.intercept) set_intercept(backend, basis);
}

}  // namespace qflip
