// A GPU's flip engines on the emulator. Plain loops, and the CPU's factorisation, stand in for cuBLAS, CUB and
// cuSOLVER.
#pragma once

#include "tests/support/emulated_gpu.hpp"
// The emulator must come first.
#include "kernels/cpu/cholesky.hpp"
#include "kernels/cpu/sorter.hpp"
#include "kernels/cuda/tuned/flip_engines.cuh"

namespace qflip::testing {

struct PlainRadixSort {
  PlainRadixSort(auto& /*backend*/, auto& /*memory*/, Int64 /*most*/) {}

  static cuda::CodedEntries sort(int count, const std::array<cuda::CodedEntries, 2>& buffers) {
    const auto [from, to] = buffers;
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [codes = from.codes](int i) { return codes[i]; });
    for (int k = 0; k < count; ++k)
      std::tie(to.codes[k], to.origin[k]) = std::pair(from.codes[order[k]], from.origin[order[k]]);
    return to;
  }
};

struct EmulatedBackend : EmulatedGpu {
  using Cholesky = cpu::PanelCholesky;
  using FullSort = cpu::NetworkSorter;
  using RadixSort = PlainRadixSort;

  static constexpr int most_solves = 5;
  static constexpr int most_samples = 50;
  static constexpr int trials_per_stable_slot = 2;
  static constexpr int walkers_per_trial = 3;
  static constexpr int trials_side_by_side = 1;
  static constexpr int rank_set_fanout = 4;

  static void start_blas() {}

  // So few that a block takes several trials.
  static int resident_blocks(auto /*kernel*/, cuda::LaunchShape /*shape*/) { return 1; }

  static void multiply_matrices(const cuda::MatrixProduct& product) {
    const int depth = round_up(product.depth, 8);
    for (int trial = 0; trial < product.trials; ++trial) {
      // The rows of a matrix, as the hardware reads them.
      const auto rows_of = [&](cuda::Matrices matrix, bool transposed, int rows) {
        std::vector<float> entries(Int64{rows} * depth);
        for (int k = 0; k < rows * product.depth; ++k) {
          const auto [i, j] = std::div(k, product.depth);
          const float entry = transposed ? matrix.at(trial, j, i) : matrix.at(trial, i, j);
          entries[i * depth + j] = product.on_tensor_cores ? emulator::round_to_eleven_bits(entry) : entry;
        }
        return entries;
      };
      const std::vector<float> a = rows_of(product.a, product.a.transposed, product.rows);
      const std::vector<float> b = rows_of(product.b, !product.b.transposed, product.columns);
      for (int k = 0; k < product.rows * product.columns; ++k) {
        const auto [i, j] = std::div(k, product.columns);
        float sum = 0;
        for (int first = 0; first < depth; first += 8) {
          const double exact =
              std::inner_product(&a[i * depth + first], &a[i * depth + first] + 8, &b[j * depth + first], double{sum});
          sum = product.on_tensor_cores ? emulator::truncate_to_float(exact) : static_cast<float>(exact);
        }
        float& out = product.c.at(trial, i, j);
        out = product.scale * sum + (product.keep == 0 ? 0 : product.keep * out);
      }
    }
  }
};

}  // namespace qflip::testing
