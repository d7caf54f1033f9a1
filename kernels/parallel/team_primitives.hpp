// The primitives that a back end with many threads to a team gets from its launch alone.
#pragma once

#include <variant>

#include "kernels/parallel/basis_products.hpp"

namespace qflip {

template <class Launcher>
struct TeamPrimitives : Launcher {
  using Launcher::Launcher;
  using SmallSolver = std::monostate;  // teams have no lanes to fill

  void multiply(BasisBatch basis, const FitStatus* status, Rows<double> weights, Rows<double> product) {
    multiply_by_rows(*this, basis, status, weights, product);
  }

  void multiply_transposed(BasisBatch basis, const FitStatus* status, Rows<double> residual, Rows<float> gradient) {
    multiply_by_columns(*this, basis, status, residual, gradient);
  }
};

}  // namespace qflip
