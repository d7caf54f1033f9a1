// Gram matrices by cuBLAS and their float32 factors by cuSOLVER: batched for small d, one at a time for large.
#pragma once

#include "kernels/cuda/context.cuh"
#include "kernels/parallel/basis_batch.hpp"

namespace qflip::cuda {

class LibraryCholesky {
 public:
  static constexpr int column_padding = 1;

  template <class Backend>
  LibraryCholesky(Backend& backend, Memory<Backend>& memory, FactorShape shape)
      : context_(backend),
        on_tensor_cores_(shape.tensor_cores != TensorCores::unused),
        columns_(shape.columns),
        leading_(round_up(columns_, 4)),
        workspace_size_(query_workspace()),
        factors_(memory.template rows<float>(shape.trials, Int64{leading_} * columns_)),
        factor_pointers_(memory.template array<float*>(shape.trials)),
        solution_pointers_(memory.template array<float*>(shape.trials)),
        workspace_(memory.template array<float>(workspace_size_)),
        solve_status_(memory.template array<int>(1)) {}

  void factor(const BasisBatch& basis, float shift, int* failed);

  // For one cell.
  void solve(const CellBatch& cells, Rows<float> right_side, Rows<float> solution);

 private:
  // From here one problem fills a GPU, and the unbatched syrk does half the work of a batched gemm.
  [[nodiscard]] bool one_at_a_time() const { return columns_ >= 1024; }
  int query_workspace();

  Context& context_;
  bool on_tensor_cores_;  // for the Gram matrix
  int columns_;
  int leading_;
  int workspace_size_;
  Rows<float> factors_;
  float** factor_pointers_;
  float** solution_pointers_;
  float* workspace_;
  int* solve_status_;
};

}  // namespace qflip::cuda
