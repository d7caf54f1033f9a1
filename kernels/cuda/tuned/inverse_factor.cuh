// With L·Lᵀ = GᵀG, the leading d × d block of V = L⁻¹ serves cell d, so solving for all cells is two products with V.
// V comes from a recursion that is nearly all batched matrix products.
#pragma once

#include "kernels/cuda/tuned/cell_products.cuh"
#include "kernels/cuda/tuned/gram.cuh"

namespace qflip::cuda {

// V for up to 32 rows, by elimination on [A + shift·I | I] in place: a warp to a trial, and a lane to a row.
static __global__ void invert_small_factors(int size, Matrices a, float shift, Matrices v, int* failed) {
  const auto trial = static_cast<int>(blockIdx.x);
  const int i = thread_index();
  std::array<float, 32> row;
  float own_pivot = 1;
#pragma unroll
  for (int j = 0; j < 32; ++j)
    row[j] = (i < size && j < size ? a.at(trial, i, j) : 0) + (i != j ? 0 : (i < size ? shift : 1));
#pragma unroll
  for (int k = 0; k < 32; ++k) {
    const float pivot = __shfl_sync(whole_warp, row[k], k);
    const float factor = i > k ? -row[k] / pivot : 0;
    if (i == k) own_pivot = pivot;
#pragma unroll
    for (int j = 0; j < 32; ++j)
      row[j] = j == k ? factor + (i == k ? 1.0F : 0.0F) : fmaf(factor, __shfl_sync(whole_warp, row[j], k), row[j]);
  }
  if (any_lane(!(own_pivot > 0)) && i == 0) failed[trial] = 1;
  const float scale = 1 / sqrtf(own_pivot);
#pragma unroll
  for (int j = 0; j < 32; ++j) {
    if (i < size && j < size) v.at(trial, i, j) = j <= i ? row[j] * scale : 0;
  }
}

template <class Backend>
class InverseFactor {
 public:
  static constexpr int column_padding = 8;  // the library is faster on whole tiles

  InverseFactor(Backend& backend, Memory<Backend>& memory, FactorShape shape)
      : backend_(backend),
        tensor_cores_(shape.tensor_cores),
        size_(round_up(shape.columns, column_padding)),
        gram_{memory.template rows<float>(shape.trials, square<Int64>(size_)), size_},
        inverse_{memory.template rows<float>(shape.trials, square<Int64>(size_)), size_},
        halfway_(memory.template rows<float>(Int64{shape.trials} * shape.cells, size_)) {
    backend.start_blas();
    // Nothing else writes V's upper triangle or its padding, and the recursion adds to all of the Gram matrix.
    for (const Rows<float> matrices : {gram_.entries, inverse_.entries}) {
      if (matrices.data != nullptr) backend.zero(matrices.data, shape.trials * matrices.stride);
    }
  }

  void factor(const BasisBatch& basis, float shift, int* failed) {
    backend_.zero(failed, basis.problems);
    form_gram(backend_, basis, size_, gram_, tensor_cores_ != TensorCores::unused);
    invert({basis.problems, shift, failed}, basis.columns, gram_, inverse_);
  }

  // solution = VᵀV·right_side
  void solve(CellBatch cells, Rows<float> right_side, Rows<float> solution) {
    cells.basis.entries = inverse_.entries;
    cells.basis.rows = size_;
    CellProducts::multiply(backend_, cells, right_side, halfway_, /*triangular=*/true);
    CellProducts::multiply_transposed(backend_, cells, halfway_, solution, /*triangular=*/true);
  }

 private:
  struct Batch {
    int trials;
    float shift;
    int* failed;
  };

  // With A = [A₁₁ ·; A₂₁ A₂₂]: L₂₁ = A₂₁V₁₁ᵀ, V₂₂ comes from A₂₂ − L₂₁L₂₁ᵀ, and V₂₁ = −V₂₂L₂₁V₁₁. Destroys A.
  void invert(Batch batch, int size, Matrices a, Matrices v) {
    if (size <= 32)
      return backend_.launch_kernel(invert_small_factors, {batch.trials, 32}, size, a, batch.shift, v, batch.failed);
    const int top = round_up(size / 2, 32);
    const int rest = size - top;
    const auto multiply = [&](int columns, int depth, float scale, Matrices left, Matrices right, float keep,
                              Matrices out) {
      backend_.multiply_matrices({batch.trials, rest, columns, depth, scale, left, right, keep, out,
                                  tensor_cores_ == TensorCores::for_gram_and_factor});
    };
    const Matrices corner = v.from(top, 0);  // holds L₂₁ until the last step
    const Matrices spare = a.from(top, 0);
    invert(batch, top, a, v);
    multiply(top, top, 1, spare, v.transpose(), 0, corner);
    multiply(rest, top, -1, corner, corner.transpose(), 1, a.from(top, top));
    multiply(top, top, 1, corner, v, 0, spare);
    invert(batch, rest, a.from(top, top), v.from(top, top));
    multiply(top, rest, -1, v.from(top, top), spare, 0, corner);
  }

  Backend& backend_;
  TensorCores tensor_cores_;
  int size_;
  Matrices gram_;
  Matrices inverse_;
  Rows<float> halfway_;
};

}  // namespace qflip::cuda
