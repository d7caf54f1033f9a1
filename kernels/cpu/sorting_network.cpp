// Place p is lane p / rows of vector p % rows, so that all but the last few merges compare whole vectors.
#include "kernels/cpu/sorting_network.hpp"

#include "kernels/cpu/simd.hpp"

namespace qflip::cpu {
namespace {

QFLIP_HOST_DEVICE void order_pair(Ints& low, Ints& high) {
  const Ints a = low;
  low = a < high ? a : high;
  high = a < high ? high : a;
}

// A merge's first stage compares mirrored places, and each later one places half as far apart.
template <int Span, bool Mirrors, std::size_t Count>
QFLIP_HOST_DEVICE void merge_in_registers(std::array<Ints, Count>& v) {
  unroll<Count / 2>([&](int pair) {
    const int i = pair / (Span / 2) * Span + pair % (Span / 2);
    order_pair(v[i], v[i ^ (Mirrors ? Span - 1 : Span / 2)]);
  });
  if constexpr (Span > 2) merge_in_registers<Span / 2, false>(v);
}

// The next log₂(Count) stages, within each `span` rows.
template <int Count, bool Mirrors>
QFLIP_FLATTEN void merge_pass(Ints* vectors, Int64 rows, Int64 span) {
  const Int64 step = span / Count;
  for (Int64 offset = 0; offset < step; ++offset) {
    for (Ints* group = vectors; group < vectors + rows; group += span) {
      const auto row = [&](int k) -> Ints& {
        return group[k * step + (Mirrors && k >= Count / 2 ? step - 1 - offset : offset)];
      };
      std::array<Ints, Count> v;
      unroll<Count>([&](int k) { v[k] = row(k); });
      merge_in_registers<Count, Mirrors>(v);
      unroll<Count>([&](int k) { row(k) = v[k]; });
    }
  }
}

void finish_merge(Ints* vectors, int rows, int span) {
  for (; span >= 8; span /= 8) merge_pass<8, false>(vectors, rows, span);
  if (span == 4) merge_pass<4, false>(vectors, rows, span);
  if (span == 2) merge_pass<2, false>(vectors, rows, span);
}

template <int Mask>
QFLIP_HOST_DEVICE Ints partners(Ints v) {
  return shuffle<[](int i) { return i ^ Mask; }>(v, v);
}

// Lanes with that bit come from `high`.
template <int Bit>
QFLIP_HOST_DEVICE Ints blend_by(Ints low, Ints high) {
  return shuffle<[](int i) { return (i & Bit) != 0 ? i + float_lanes : i; }>(low, high);
}

template <int Bit>
QFLIP_HOST_DEVICE Ints order_lanes(Ints v) {
  if constexpr (Bit == 0) {
    return v;
  } else {
    Ints high = partners<Bit>(v);
    order_pair(v, high);
    return order_lanes<Bit / 2>(blend_by<Bit>(v, high));
  }
}

// The stages of a merge of `Lanes` lanes that cross them.
template <int Lanes>
QFLIP_FLATTEN void merge_across_lanes(Ints* vectors, int rows) {
  for (Ints *top = vectors, *bottom = vectors + rows - 1; top < bottom; ++top, --bottom) {
    Ints low = *top;
    Ints high = partners<Lanes - 1>(*bottom);
    order_pair(low, high);
    *top = order_lanes<Lanes / 4>(blend_by<Lanes / 2>(low, high));
    *bottom = order_lanes<Lanes / 4>(partners<Lanes - 1>(blend_by<Lanes / 2>(high, low)));
  }
}

// In a merge of runs of `half`, a code of the later run moves forward once for each inversion that it is part of.
Int64 moves_in_merge(const Ints* vectors, int rows, int half) {
  Ints later{};
  Ints by_row{};
#pragma GCC unroll 8
  for (int row = rows - 1; row >= 0; --row) {
    by_row += later;
    later += vectors[row] & half;
  }
  const int shift = std::countr_zero(static_cast<Uint32>(half));
  const Int64 size = Int64{rows} * float_lanes;
  return size * (size - 1 + half) / 4 - sum_lanes<int>((by_row >> shift) + (later >> shift) * lane_numbers() * rows);
}

QFLIP_FLATTEN Int64 sort_eights(Ints* vectors, int rows, bool counts) {
  Ints falls{};
  for (Ints* group = vectors; group < vectors + rows; group += 8) {
    std::array<Ints, 8> v;
    unroll<8>([&](int k) { v[k] = group[k]; });
    if (counts) unroll<8>([&](auto j) { unroll<j>([&](int i) { falls -= v[i] > v[j]; }); });
    unroll<3>([&](auto level) { merge_in_registers<2 << level, true>(v); });
    unroll<8>([&](int k) { group[k] = v[k]; });
  }
  return sum_lanes<int>(falls);
}

template <bool ToLanes>
QFLIP_FLATTEN void transpose_codes(std::int32_t* codes, Ints* vectors, Int64 rows) {
  for (Int64 row = 0; row < rows; row += float_lanes) {
    const auto place = [&](bool in_lanes, int k) -> void* {
      return in_lanes ? static_cast<void*>(vectors + row + k) : codes + k * rows + row;
    };
    Square square;
    unroll<float_lanes>([&](int k) { square[k] = load<Floats>(place(!ToLanes, k)); });
    transpose(square);
    unroll<float_lanes>([&](int k) { store(place(ToLanes, k), square[k]); });
  }
}

}  // namespace

int network_size(int length) {
  return larger(larger(8, float_lanes) * float_lanes, static_cast<int>(std::bit_ceil(static_cast<Uint32>(length))));
}

Uint64 sort_codes(std::int32_t* codes, int size, bool counts) {
  std::array<Ints, most_in_network / float_lanes> storage;
  Ints* vectors = storage.data();
  const int rows = size / float_lanes;
  if (counts) {
    transpose_codes<true>(codes, vectors, rows);
  } else {
    std::memcpy(vectors, codes, size * sizeof *codes);
  }
  Int64 inversions = sort_eights(vectors, rows, counts);
  for (int span = 16; span <= rows; span *= 2) {
    merge_pass<8, true>(vectors, rows, span);
    finish_merge(vectors, rows, span / 8);
    if (counts) inversions += moves_in_merge(vectors, rows, span / 2);
  }
  unroll<std::countr_zero(Uint32{float_lanes})>([&](auto level) {
    merge_across_lanes<2 << level>(vectors, rows);
    finish_merge(vectors, rows, rows);
    if (counts) inversions += moves_in_merge(vectors, rows, rows << level);
  });
  transpose_codes<false>(codes, vectors, rows);
  return static_cast<Uint64>(inversions);
}

}  // namespace qflip::cpu
