#include "kernels/cpu/products.hpp"

#include "kernels/cpu/simd.hpp"

namespace qflip::cpu {

QFLIP_FLATTEN void multiply(const BasisBatch& basis, const FitStatus* status, Rows<double> weights,
                            Rows<double> product) {
  const Int64 rows = basis.rows;
  const Int64 stride = basis.column_stride();
  for (int problem = 0; problem < basis.problems; ++problem) {
    if (status[problem] != FitStatus::active) continue;
    double* sums = product[problem];
    for_each_group(0, basis.columns, [&](int first, auto width) {
      const float* corner = basis.column(problem, first);
      std::array<Doubles, width> factors;
      unroll<width>([&](int c) { factors[c] = broadcast<Doubles>(weights[problem][first + c]); });
      for (Int64 i = 0; i < rows; i += double_lanes) {
        Doubles sum = first == 0 ? Doubles{} : load<Doubles>(sums + i);
        unroll<width>([&](int c) { sum = fused(load_as_doubles(corner + c * stride + i), factors[c], sum); });
        store(sums + i, sum);
      }
    });
  }
}

QFLIP_FLATTEN void multiply_transposed(const BasisBatch& basis, const FitStatus* status, Rows<double> residual,
                                       Rows<float> gradient) {
  const Int64 rows = basis.rows;
  const Int64 stride = basis.column_stride();
  for (int problem = 0; problem < basis.problems; ++problem) {
    if (status[problem] != FitStatus::active) continue;
    const double* values = residual[problem];
    for_each_group(0, basis.columns, [&](int first, auto width) {
      const float* corner = basis.column(problem, first);
      std::array<Doubles, width> sums{};
      for (Int64 i = 0; i < rows; i += double_lanes) {
        const auto value = load<Doubles>(values + i);
        unroll<width>([&](int c) { sums[c] = fused(load_as_doubles(corner + c * stride + i), value, sums[c]); });
      }
      unroll<width>([&](int c) { gradient[problem][first + c] = static_cast<float>(sum_in_tree(sums[c])); });
    });
  }
}

}  // namespace qflip::cpu
