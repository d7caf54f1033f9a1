#include "kernels/cpu/gram.hpp"

#include <algorithm>

namespace qflip::cpu {
namespace {

// `available` may be less than a vector, or not positive; the lanes past it read as zero.
QFLIP_HOST_DEVICE Floats load_rows(const float* column, int available) {
  if (available >= float_lanes) return load<Floats>(column);
  if (available <= 0) return Floats{};
  return lane_numbers() < available ? load<Floats>(column) : Floats{};
}

struct ExactRows : FloatArithmetic {
  static constexpr int rows_per_lane = 1;
  static constexpr float product_unit = 1;

  static Floats encode(const float* column, int available) { return load_rows(column, available); }
};

#ifdef __SSE2__
// x86 multiplies 16-bit integers faster than floats. The result is the Gram matrix of a nearby basis, which
// preconditions almost as well: its error grows with the condition number of G, not with the square.
struct RoundedRows {
  using Vector = Ints;
  static constexpr int tile_panels = vector_bytes == 64 ? 3 : 2;
  static constexpr int rows_per_lane = 2;
  // A block's sum of squares may be 2.3 times its expected value before it overflows.
  static constexpr float scale = 1536;
  static constexpr float product_unit = 1 / (scale * scale);

  static Floats encode(const float* column, int available) {
    // Adding 1.5·2²³ leaves the rounded integer in a float's low bits.
    const auto round = [](Floats x) {
      return std::bit_cast<Words>(fused(x, broadcast<Floats>(scale), broadcast<Floats>(0x1.8p23F)));
    };
    const Words low = round(load_rows(column, available));
    const Words high = round(load_rows(column + float_lanes, available - float_lanes));
    return std::bit_cast<Floats>((low & 0xFFFFU) | high << 16);
  }

  static Ints accumulate(Ints a, Ints b, Ints sum) {
    sum += multiply_pairs(a, b);
    asm("" : "+v"(sum));  // or the compiler reorders the sums, and runs out of registers
    return sum;
  }
};

// The same sums in one instruction, which most processors with AVX-512 have.
struct FusedRoundedRows : RoundedRows {
  static Ints accumulate(Ints a, Ints b, Ints sum) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
  }
};
#endif

template <class Encoding>
QFLIP_FLATTEN void pack_panel(const BasisBatch& basis, int problem, int panel, int first_row, int depth,
                              Floats* packed) {
  const float* corner = basis.column(problem, panel * float_lanes);
  const Int64 stride = basis.column_stride();
  const int columns = basis.columns - panel * float_lanes;
  for (int k = 0; k < depth; k += float_lanes) {
    const int row = first_row + k * Encoding::rows_per_lane;
    const int available = basis.rows - row;
    Square square;
    if (columns >= float_lanes && available >= 2 * float_lanes) {
      unroll<float_lanes>([&](int c) { square[c] = Encoding::encode(corner + c * stride + row, 2 * float_lanes); });
    } else {
      unroll<float_lanes>(
          [&](int c) { square[c] = c < columns ? Encoding::encode(corner + c * stride + row, available) : Floats{}; });
    }
    transpose(square);
    unroll<float_lanes>([&](int i) { packed[k + i] = square[i]; });
  }
}

template <class Encoding>
void accumulate_gram(const BasisBatch& basis, int problem, Floats* packed, Triangle gram) {
  const int panels = divide_up(basis.columns, float_lanes);
  const int total_depth = divide_up(basis.rows, float_lanes * Encoding::rows_per_lane) * float_lanes;
  const int block_depth = round_up(divide_up(total_depth, divide_up(total_depth, gram_depth)), float_lanes);
  const auto source = [packed, block_depth](int panel) { return packed + Int64{panel} * block_depth; };
  std::fill_n(gram.vectors, Triangle::size(panels), Floats{});
  for (int done = 0; done < total_depth; done += block_depth) {
    const int depth = smaller(block_depth, total_depth - done);
    for (int panel = 0; panel < panels; ++panel) {
      pack_panel<Encoding>(basis, problem, panel, done * Encoding::rows_per_lane, depth, source(panel));
    }
    for_each_strip(panels, Encoding::tile_panels, [&](int first_row, int rows, int column) {
      update_blocks<Encoding>(gram, first_row, rows, column, source, depth, Encoding::product_unit);
    });
  }
}

}  // namespace

void gram_matrix(const BasisBatch& basis, int problem, Floats* packed, Triangle gram) {
#ifdef __AVX512BW__
  if (rounds_gram(basis.columns) && __builtin_cpu_supports("avx512vnni") != 0)
    return accumulate_gram<FusedRoundedRows>(basis, problem, packed, gram);
#endif
#ifdef __SSE2__
  if (rounds_gram(basis.columns)) return accumulate_gram<RoundedRows>(basis, problem, packed, gram);
#endif
  accumulate_gram<ExactRows>(basis, problem, packed, gram);
}

}  // namespace qflip::cpu
