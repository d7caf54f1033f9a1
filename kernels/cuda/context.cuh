// One GPU: its stream, its library handles, its memory and its launches.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusolverDn.h>

#include <memory>
#include <type_traits>

#include "kernels/cuda/block_team.cuh"
#include "kernels/cuda/tuned/gram.cuh"
#include "kernels/cuda/tuned/warp.cuh"
#include "kernels/device.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip::cuda {

// Each throws std::runtime_error, naming `what`, unless the status is success.
void check(cudaError_t status, const char* what);
void check(cublasStatus_t status, const char* what);
void check(cusolverStatus_t status, const char* what);

template <auto Destroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle handle) const {
    Destroy(handle);
  }
};

template <class Handle, auto Destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

template <class Kernel>
__global__ void __launch_bounds__(most_team_threads, 1) run_teams(const Kernel kernel, int parts) {
  BlockTeam team;
  kernel(team, static_cast<int>(blockIdx.x) / parts, static_cast<int>(blockIdx.x) % parts);
}

// A problem to a block or to a thread, with `fast_stride` doubles of shared memory for each if that is not zero.
template <bool Cooperative, class Kernel>
__global__ void __launch_bounds__(most_team_threads, 1)
    run_resident(const Kernel kernel, int problems, int fast_stride) {
  extern __shared__ double fast[];
  std::conditional_t<Cooperative, BlockTeam, SoloTeam> team;
  const int problem = static_cast<int>(Cooperative ? blockIdx.x : blockIdx.x * blockDim.x + threadIdx.x);
  if (problem >= problems) return;
  kernel(team, problem, fast_stride == 0 ? nullptr : fast + (Cooperative ? 0 : threadIdx.x * fast_stride));
}

// All work goes through one stream, in order. Copies to and from the host wait for it.
class Context {
 public:
  using Block = Owner<void*, cudaFree>;

  static constexpr bool reads_host_memory = false;

  explicit Context(int index);

  void make_current() const;
  [[nodiscard]] DeviceInfo info() const;
  [[nodiscard]] Int64 free_memory() const;
  [[nodiscard]] bool has_slow_float64() const;
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  // Made on first use, since they take time and memory that sampling does not need.
  cublasHandle_t blas();
  cusolverDnHandle_t solver();

  // So that the library's own memory is taken before a batch is fitted to what is left.
  void start_blas() { blas(); }

  void multiply_matrices(const MatrixProduct& product);

  static Block allocate(std::size_t bytes);

  template <class T>
  void upload(const T* source, Int64 count, T* target) {
    copy_and_wait(source, count * sizeof(T), target, cudaMemcpyHostToDevice);
  }

  template <class T>
  void download(const T* source, Int64 count, T* target) {
    copy_and_wait(source, count * sizeof(T), target, cudaMemcpyDeviceToHost);
  }

  template <class T>
  void zero(T* target, Int64 count) {
    check(cudaMemsetAsync(target, 0, count * sizeof(T), stream()), "clearing memory");
  }

  template <class Kernel>
  void launch(Grid grid, const Kernel& kernel) {
    run_teams<<<block_count(grid), team_threads(grid.width), 0, stream()>>>(kernel, grid.parts);
    check(cudaGetLastError(), "launching a kernel");
  }

  template <bool Cooperative, class Kernel>
  void launch_resident(ResidentGrid grid, const Kernel& kernel) {
    constexpr Int64 most_fast_bytes = 47 << 10;  // 48 KiB need no opt-in, and reductions take a little
    constexpr int per_block = Cooperative ? 1 : warp_threads;
    const Int64 stride = grid.fast_doubles | 1;  // odd, so that neighbouring threads start in different banks
    const Int64 bytes = per_block * stride * Int64{sizeof(double)};
    const bool fits = grid.fast_doubles > 0 && bytes <= most_fast_bytes;
    // A thread takes several elements, since a second warp makes every sum wait on barriers.
    const int threads = Cooperative ? team_threads(grid.width / 8) : warp_threads;
    run_resident<Cooperative><<<divide_up(grid.problems, per_block), threads, fits ? bytes : 0, stream()>>>(
        kernel, grid.problems, fits ? static_cast<int>(stride) : 0);
    check(cudaGetLastError(), "launching a kernel");
  }

  // How many blocks of a tuned kernel the GPU holds at once.
  template <class Kernel>
  int resident_blocks(Kernel* kernel, LaunchShape shape) {
    return count_resident_blocks(reinterpret_cast<const void*>(kernel), shape);
  }

  template <class... Parameters>
  void launch_kernel(void (*kernel)(Parameters...), LaunchShape shape, std::type_identity_t<Parameters>... arguments) {
    allow_shared_memory(reinterpret_cast<const void*>(kernel), shape.shared_bytes);
    kernel<<<shape.blocks, shape.threads, shape.shared_bytes, stream()>>>(arguments...);
    check(cudaGetLastError(), "launching a kernel");
  }

 private:
  static void allow_shared_memory(const void* kernel, int bytes);
  [[nodiscard]] int count_resident_blocks(const void* kernel, LaunchShape shape) const;
  static int team_threads(int width) { return smaller(round_up(larger(width, 1), warp_threads), most_team_threads); }
  static unsigned block_count(Grid grid);
  void copy_and_wait(const void* source, std::size_t bytes, void* target, cudaMemcpyKind direction);

  int index_;
  Owner<cudaStream_t, cudaStreamDestroy> stream_;
  Owner<cublasHandle_t, cublasDestroy> blas_;
  Owner<cusolverDnHandle_t, cusolverDnDestroy> solver_;
};

}  // namespace qflip::cuda
