// Exposes a back end's primitives to the host, one call at a time.
#pragma once

#include <algorithm>

#include "kernels/device.hpp"
#include "kernels/flips/pair_counter.hpp"
#include "kernels/parallel/basis_batch.hpp"
#include "kernels/parallel/ceiling.hpp"

namespace qflip {

template <class Backend>
void copy_random_blocks(Backend& backend, RandomStream stream, Int64 first, int count, RandomBlock* blocks) {
  backend.launch({1, count}, [=] QFLIP_KERNEL(auto& team, int, int) {
    team.for_each_random(stream, first, count, [&](Int64 i, const RandomBlock& bits) { blocks[i] = bits; });
  });
}

template <class Backend>
class BackendPrimitives final : public Primitives {
 public:
  explicit BackendPrimitives(Backend& backend) : backend_(backend) {}

  std::vector<RandomBlock> random_blocks(const RandomStream& stream, Int64 first, int count) override {
    Memory<Backend> memory;
    const int padded = round_up(count, random_tile);
    auto* blocks = memory.template array<RandomBlock>(padded);
    copy_random_blocks(backend_, stream, first, padded, blocks);
    return to_host(backend_, blocks, count);
  }

  Sorted sort(int problems, const std::vector<double>& keys) override {
    Memory<Backend> memory;
    const int n = static_cast<int>(keys.size()) / problems;
    const Rows<double> unsorted = upload(memory, problems, keys);
    const auto sorted = memory.template rows<double>(problems, unsorted.stride);
    const auto origin = memory.template rows<Uint32>(problems, unsorted.stride);
    typename Backend::Sorter(backend_, memory, n, unsorted.stride, problems, true)
        .sort(problems, unsorted, sorted, origin);
    return {download(problems, n, sorted), download(problems, n, origin)};
  }

  std::vector<TrialOutcome> count_pairs(int problems, const std::vector<double>& ascending_q,
                                        const std::vector<double>& fit) override {
    Memory<Backend> memory;
    const int n = static_cast<int>(fit.size()) / problems;
    const Comparison values{n,
                            problems,
                            upload(memory, problems, ascending_q),
                            upload(memory, problems, fit),
                            memory.copy_of(backend_, std::vector<double>(problems)),
                            memory.copy_of(backend_, std::vector<TrialOutcome>(problems))};
    PairCounter<Backend> counter(backend_, memory, FlipJob{.n = n}, problems, values.q.stride);
    if (sorts_q(n)) counter.sort_q(problems, upload(memory, problems, ascending_q), values.q);
    counter.count(values, {});
    return to_host(backend_, values.outcomes, problems);
  }

  Products linear_algebra(int problems, const std::vector<float>& bases, const std::vector<double>& weights,
                          const std::vector<double>& residuals) override {
    Memory<Backend> memory;
    const int n = static_cast<int>(residuals.size()) / problems;
    const int d = static_cast<int>(weights.size()) / problems;
    const Int64 storage = BasisBatch::storage(n, d);
    std::vector<float> padded(problems * storage, 1.0F);
    BasisBatch basis{{padded.data(), storage}, n, d, problems};
    for (int column = 0; column < problems * d; ++column) {
      std::copy_n(bases.begin() + Int64{column} * n, n, basis.column(column / d, column % d));
    }
    basis.entries.data = memory.copy_of(backend_, padded);

    const CellBatch cells{basis, 1, memory.copy_of(backend_, std::vector{d}),
                          memory.copy_of(backend_, std::vector(problems, FitStatus::active))};
    const auto product = memory.template rows<double>(problems, round_up(n, vector_padding));
    const Rows<float> gradient = upload(memory, problems, std::vector<float>(weights.size()));
    const Rows<float> solved = upload(memory, problems, std::vector<float>(weights.size()));
    int* failed = memory.template array<int>(problems);
    typename Backend::Cholesky cholesky(backend_, memory, {d, problems});
    Backend::Products::multiply(backend_, cells, upload(memory, problems, weights), product);
    Backend::Products::multiply_transposed(backend_, cells, upload(memory, problems, residuals), gradient);
    cholesky.factor(basis, 0, failed);
    cholesky.solve(cells, gradient, solved);
    return {download(problems, n, product), download(problems, d, gradient), download(problems, d, solved),
            to_host(backend_, failed, problems)};
  }

  Burst burst(Ceiling ceiling, Int64 bytes) override {
    if (ceiling == Ceiling::memory) return copy_burst(backend_, bytes);
    return ceiling == Ceiling::float_gemm ? gemm_burst<float>(backend_) : gemm_burst<double>(backend_);
  }

 private:
  template <class T>
  Rows<T> upload(Memory<Backend>& memory, int problems, const std::vector<T>& values) {
    const Int64 length = std::ssize(values) / problems;
    const Int64 stride = round_up<Int64>(length, vector_padding);
    std::vector<T> padded(problems * stride);
    for (int p = 0; p < problems; ++p) std::copy_n(values.begin() + p * length, length, padded.begin() + p * stride);
    return {memory.copy_of(backend_, padded), stride};
  }

  template <class T>
  std::vector<T> download(int problems, Int64 length, Rows<T> rows) {
    std::vector<T> values(problems * length);
    for (int p = 0; p < problems; ++p) backend_.download(rows[p], length, values.data() + p * length);
    return values;
  }

  Backend& backend_;
};

}  // namespace qflip
