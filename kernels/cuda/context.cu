#include <cub/version.cuh>
#include <stdexcept>
#include <string>

#include "kernels/cuda/context.cuh"

namespace qflip::cuda {
namespace {

[[noreturn]] void fail(const char* what, const std::string& reason) {
  throw std::runtime_error(std::string("CUDA failed while ") + what + ": " + reason);
}

__global__ void do_nothing() {}

std::string dotted(int major, int minor) { return std::to_string(major) + "." + std::to_string(minor); }

template <class GetProperty>
std::string library_version(GetProperty get) {
  int major = 0;
  int minor = 0;
  check(get(MAJOR_VERSION, &major), "reading a library's version");
  check(get(MINOR_VERSION, &minor), "reading a library's version");
  return dotted(major, minor);
}

}  // namespace

void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report this error as its own
  fail(what, cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* what) {
  if (status != CUBLAS_STATUS_SUCCESS) fail(what, cublasGetStatusString(status));
}

void check(cusolverStatus_t status, const char* what) {
  if (status != CUSOLVER_STATUS_SUCCESS) fail(what, "cuSOLVER status " + std::to_string(status));
}

Context::Context(int index) : index_(index) {
  make_current();
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, do_nothing), "loading code for this GPU");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream), "creating a stream");
  stream_.reset(stream);
}

void Context::make_current() const { check(cudaSetDevice(index_), "selecting the GPU"); }

DeviceInfo Context::info() const {
  cudaDeviceProp properties{};
  int driver = 0;
  int runtime = 0;
  check(cudaGetDeviceProperties(&properties, index_), "reading the GPU's properties");
  check(cudaDriverGetVersion(&driver), "reading the driver's version");
  check(cudaRuntimeGetVersion(&runtime), "reading the runtime's version");
  return {
      .is_gpu = true,
      .name = std::string(properties.name) + ", compute capability " + dotted(properties.major, properties.minor),
      .libraries = {"CUDA driver " + dotted(driver / 1000, driver % 1000 / 10),
                    "CUDA runtime " + dotted(runtime / 1000, runtime % 1000 / 10),
                    "cuBLAS " + library_version(cublasGetProperty), "cuSOLVER " + library_version(cusolverGetProperty),
                    "CUB " + dotted(CUB_MAJOR_VERSION, CUB_MINOR_VERSION)},
      .uuid = std::string(properties.uuid.bytes, sizeof properties.uuid.bytes)};
}

Int64 Context::free_memory() const {
  make_current();
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "reading the free memory");
  return static_cast<Int64>(free);
}

// The ratio is 2 on cards for data centres, and 32 or 64 on the others.
bool Context::has_slow_float64() const {
  int ratio = 0;
  check(cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, index_),
        "reading the GPU's properties");
  return ratio >= 16;
}

cublasHandle_t Context::blas() {
  if (!blas_) {
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle), "starting cuBLAS");
    blas_.reset(handle);
    check(cublasSetStream(handle, stream()), "starting cuBLAS");
  }
  return blas_.get();
}

cusolverDnHandle_t Context::solver() {
  if (!solver_) {
    cusolverDnHandle_t handle = nullptr;
    check(cusolverDnCreate(&handle), "starting cuSOLVER");
    solver_.reset(handle);
    check(cusolverDnSetStream(handle, stream()), "starting cuSOLVER");
  }
  return solver_.get();
}

Context::Block Context::allocate(std::size_t bytes) {
  void* block = nullptr;
  check(cudaMalloc(&block, bytes), "allocating memory");
  return Block(block);
}

void Context::multiply_matrices(const MatrixProduct& product) {
  const auto operation = [](const Matrices& matrices) { return matrices.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const auto& [trials, rows, columns, depth, scale, a, b, keep, c, on_tensor_cores] = product;
  check(cublasGemmStridedBatchedEx(blas(), operation(a), operation(b), rows, columns, depth, &scale, a.entries.data,
                                   CUDA_R_32F, a.leading, a.entries.stride, b.entries.data, CUDA_R_32F, b.leading,
                                   b.entries.stride, &keep, c.entries.data, CUDA_R_32F, c.leading, c.entries.stride,
                                   trials, on_tensor_cores ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
                                   CUBLAS_GEMM_DEFAULT),
        "multiplying matrices");
}

void Context::allow_shared_memory(const void* kernel, int bytes) {
  if (bytes <= 48 << 10) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes), "asking for shared memory");
}

int Context::count_resident_blocks(const void* kernel, LaunchShape shape) const {
  int processors = 0;
  int blocks = 0;
  allow_shared_memory(kernel, shape.shared_bytes);
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, index_), "reading the GPU's properties");
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, shape.threads, shape.shared_bytes),
        "sizing a launch");
  return processors * larger(blocks, 1);
}

unsigned Context::block_count(Grid grid) {
  const Int64 blocks = Int64{grid.problems} * grid.parts;
  if (blocks < 1 || blocks > INT32_MAX) fail("launching a kernel", std::to_string(blocks) + " blocks");
  return static_cast<unsigned>(blocks);
}

void Context::copy_and_wait(const void* source, std::size_t bytes, void* target, cudaMemcpyKind direction) {
  check(cudaMemcpyAsync(target, source, bytes, direction, stream()), "copying memory");
  check(cudaStreamSynchronize(stream()), "running kernels");
}

}  // namespace qflip::cuda
