// Float32 matrix × vectors in either precision. The served cells of a trial share one reading of its basis.
#pragma once

#include "kernels/parallel/basis_batch.hpp"

namespace qflip::cpu {

template <class Real>
void multiply_cells(const CellBatch& cells, Rows<Real> weights, Rows<Real> product);

template <class Real>
void multiply_cells_transposed(const CellBatch& cells, Rows<Real> residual, Rows<float> gradient);

struct SimdProducts {
  static void multiply(auto& /*backend*/, const CellBatch& cells, auto weights, auto product) {
    multiply_cells(cells, weights, product);
  }

  static void multiply_transposed(auto& /*backend*/, const CellBatch& cells, auto residual, Rows<float> gradient) {
    multiply_cells_transposed(cells, residual, gradient);
  }
};

}  // namespace qflip::cpu
