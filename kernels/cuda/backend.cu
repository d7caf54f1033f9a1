#include "kernels/backend_device.hpp"
#include "kernels/cuda/cholesky.cuh"
#include "kernels/cuda/learners/engines.cuh"
#include "kernels/cuda/module.hpp"
#include "kernels/cuda/sorter.cuh"
#include "kernels/cuda/square_solver.cuh"
#include "kernels/cuda/tuned/flip_engines.cuh"
#include "kernels/cuda/weighted_gram.cuh"
#include "kernels/parallel/basis_products.hpp"

namespace qflip::cuda {

struct CudaBackend : Context {
  using Context::Context;
  using Cholesky = LibraryCholesky;
  using Products = TeamProducts;
  using FullSort = CubSorter;
  using RadixSort = CubRadixSort;
  using Sorter = MergingSorter<CudaBackend, FullSort>;
  using WeightedGram = LibraryGram;
  using SquareSolver = LibrarySquareSolver;

  static constexpr int most_solves = 16000;  // cuSOLVER's batched routines are reported to fail near 32,768
  static constexpr int most_samples = 1 << 18;
  static constexpr int trials_per_stable_slot = 16;
  static constexpr int walkers_per_trial = warp_threads;
  static constexpr int trials_side_by_side = 1;
  static constexpr int rank_set_fanout = 4;
  static constexpr int most_settings = most_samples;  // in a wave of learners
  static constexpr bool has_watchdog = true;

  // Large enough to fill a card, and short even where float64 is slow.
  template <class T>
  static constexpr int gemm_size = sizeof(T) == 4 ? 4096 : 2048;

  void multiply_squares(int n, const float* a, const float* b, float* c) {
    const float one = 1;
    const float zero = 0;
    check(cublasSgemm(blas(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n),
          "multiplying matrices");
  }

  void multiply_squares(int n, const double* a, const double* b, double* c) {
    const double one = 1;
    const double zero = 0;
    check(cublasDgemm(blas(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n),
          "multiplying matrices");
  }

  // Leaves room for the libraries and a display. Larger batches than the cap gain nothing, and delay Ctrl-C.
  [[nodiscard]] Int64 batch_budget() const { return smaller(free_memory() / 4 * 3, Int64{8} << 30); }
  [[nodiscard]] Int64 wave_budget() const { return batch_budget(); }

  void list_fast_engines(Device& device) {
    device.flip_engines = fast_flip_engines(*this);
    device.fit_engines.push_back(resident_fit_engine</*EvaluatesPolicies=*/true>(*this));
  }

  void list_learn_engines(Device& device) {
    device.learn_engines = fast_learn_engines(*this);
    device.learn_engines.push_back(learn_engine(*this, general_engine));
  }
};

}  // namespace qflip::cuda

int qflip_count_gpus() {
  int count = 0;
  qflip::cuda::check(cudaGetDeviceCount(&count), "looking for GPUs");
  return count;
}

qflip::Device* qflip_open_gpu(int index) { return new qflip::BackendDevice<qflip::cuda::CudaBackend>(index); }
