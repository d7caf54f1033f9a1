// Batched float32 Cholesky factors of Gram matrices, in panels.
#pragma once

#include "kernels/cpu/gram.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip::cpu {

class PanelCholesky {
 public:
  static constexpr int column_padding = 1;

  template <class Backend>
  PanelCholesky(Backend& /*backend*/, Memory<Backend>& memory, FactorShape shape)
      : panels_(divide_up(shape.columns, float_lanes)),
        packed_(memory.template array<Floats>(Int64{panels_} * gram_depth)),
        factors_(memory.template rows<Floats>(shape.trials, Triangle::size(panels_))),
        inverses_(memory.template rows<Square>(shape.trials, panels_)) {}

  void factor(const BasisBatch& basis, float shift, int* failed);
  void solve(const CellBatch& cells, Rows<float> right_side, Rows<float> solution) const;

 private:
  int panels_;
  Floats* packed_;
  Rows<Floats> factors_;   // L, with each diagonal block D replaced by D⁻ᵀ
  Rows<Square> inverses_;  // each D⁻¹
};

}  // namespace qflip::cpu
