#include <stdexcept>
#include <string>

#include "kernels/cuda/cholesky.cuh"

namespace qflip::cuda {
namespace {

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

void shift_diagonals(Context& context, BasisBatch basis, Rows<float> matrices, int leading, float shift,
                     float** pointers) {
  context.launch({basis.problems, basis.columns}, [=] __device__(BlockTeam & team, int problem, int) {
    team.for_each(basis.columns, [&](int j) { matrices[problem][Int64{j} * (leading + 1)] += shift; });
    if (team.leads()) pointers[problem] = matrices[problem];
  });
}

// The libraries solve in place, and for every problem of the batch, so those that have finished get zeros.
void copy_right_sides(Context& context, BasisBatch basis, const FitStatus* status, Rows<float> right_side,
                      Rows<float> solution, float** pointers) {
  context.launch({basis.problems, basis.columns}, [=] __device__(BlockTeam & team, int problem, int) {
    const bool active = status[problem] == FitStatus::active;
    team.for_each(basis.columns, [&](int j) { solution[problem][j] = active ? right_side[problem][j] : 0.0F; });
    if (team.leads()) pointers[problem] = solution[problem];
  });
}

}  // namespace

// Starts both libraries too, so that their own memory is taken before a batch is fitted to what is left.
int LibraryCholesky::query_workspace() {
  context_.blas();
  const cusolverDnHandle_t solver = context_.solver();
  int size = 0;
  if (one_at_a_time()) {
    check(cusolverDnSpotrf_bufferSize(solver, lower, columns_, nullptr, leading_, &size), "sizing a factorisation");
  }
  return size;
}

void LibraryCholesky::factor(const BasisBatch& basis, float shift, int* failed) {
  const float one = 1;
  const float zero = 0;
  const int stride = basis.column_stride();
  if (on_tensor_cores_) {
    context_.zero(factors_.data, basis.problems * factors_.stride);  // the strips leave a corner unwritten
    form_gram(context_, basis, columns_, {factors_, leading_}, true);
  } else if (one_at_a_time() || basis.entries.stride > INT32_MAX) {
    context_.zero(factors_.data, basis.problems * factors_.stride);  // syrk leaves a triangle unwritten
    for (int p = 0; p < basis.problems; ++p) {
      check(cublasSsyrk_64(context_.blas(), lower, CUBLAS_OP_T, columns_, basis.rows, &one, basis.entries[p], stride,
                           &zero, factors_[p], leading_),
            "forming a Gram matrix");
    }
  } else {
    check(cublasSgemmStridedBatched(context_.blas(), CUBLAS_OP_T, CUBLAS_OP_N, columns_, columns_, basis.rows, &one,
                                    basis.entries.data, stride, basis.entries.stride, basis.entries.data, stride,
                                    basis.entries.stride, &zero, factors_.data, leading_, factors_.stride,
                                    basis.problems),
          "forming Gram matrices");
  }
  shift_diagonals(context_, basis, factors_, leading_, shift, factor_pointers_);
  if (one_at_a_time()) {
    for (int p = 0; p < basis.problems; ++p) {
      check(cusolverDnSpotrf(context_.solver(), lower, columns_, factors_[p], leading_, workspace_, workspace_size_,
                             failed + p),
            "factoring a Gram matrix");
    }
  } else {
    check(
        cusolverDnSpotrfBatched(context_.solver(), lower, columns_, factor_pointers_, leading_, failed, basis.problems),
        "factoring Gram matrices");
  }
}

// The factor of a leading block is the leading block of the factor, so any d up to the factored one will do.
void LibraryCholesky::solve(const CellBatch& cells, Rows<float> right_side, Rows<float> solution) {
  const BasisBatch& basis = cells.basis;
  copy_right_sides(context_, basis, cells.status, right_side, solution, solution_pointers_);
  if (one_at_a_time()) {
    for (int p = 0; p < basis.problems; ++p) {
      for (const cublasOperation_t operation : {CUBLAS_OP_N, CUBLAS_OP_T}) {
        check(cublasStrsv(context_.blas(), lower, operation, CUBLAS_DIAG_NON_UNIT, basis.columns, factors_[p], leading_,
                          solution[p], 1),
              "solving with a factor");
      }
    }
    return;
  }
  context_.zero(solve_status_, 1);
  check(cusolverDnSpotrsBatched(context_.solver(), lower, basis.columns, 1, factor_pointers_, leading_,
                                solution_pointers_, static_cast<int>(solution.stride), solve_status_, basis.problems),
        "solving with factors");
  int rejected = 0;
  context_.download(solve_status_, 1, &rejected);
  if (rejected != 0) throw std::runtime_error("cuSOLVER rejected argument " + std::to_string(-rejected) + " of potrs");
}

}  // namespace qflip::cuda
