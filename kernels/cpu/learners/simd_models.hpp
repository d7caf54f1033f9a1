// Linear value functions as the interleaved engine uses them. `row` is a row of features, and `w` the weights that it
// multiplies. Each gives value(row, w), add(row, amount, w), and actions(row, count, w) for a state's pairs.
#pragma once

#include "kernels/cpu/learners/action_values.hpp"
#include "kernels/cpu/loop_team.hpp"
#include "kernels/learn/models.hpp"

namespace qflip::cpu {

struct SimdTable {
  static constexpr bool has_copies = false;
  static constexpr bool skips_values_to_explore = false;

  static double value(Int64 row, const double* w) { return w[row]; }
  static void add(Int64 row, double amount, double* w) { w[row] += amount; }
  static ActionValues actions(Int64 row, int /*count*/, const double* w) { return ActionValues::at(w + row); }
};

// With copies, the weights of one feature's actions are adjacent. `Ones` says that each row is as many ones, as in tile
// coding.
template <bool Ones, bool Copies>
struct SimdSparse {
  static constexpr bool has_copies = Copies;
  static constexpr bool skips_values_to_explore = false;

  FeatureView features;

  static Int64 copy_offset(int action) { return action; }

  template <class Visit>
  void for_each(Int64 row, Visit visit) const {
    const auto place = [&](int column) { return Copies ? Int64{column} * features.copies : column; };
    if constexpr (Ones) {
      const int* column = features.column + row * features.ones;
      const int* end = column + features.ones;
      for (; column + 8 <= end; column += 8) {
        // All are read before any visit stores, since a load waits for the addresses of earlier stores.
        std::array<Int64, 8> places;
        unroll<8>([&](int k) { places[k] = place(column[k]); });
        unroll<8>([&](int k) { visit(places[k], 1.0); });
      }
      for (; column < end; ++column) visit(place(*column), 1.0);
    } else {
      SparseModel{{}, features}.for_each_feature(static_cast<int>(row),
                                                 [&](int column, double x) { visit(place(column), x); });
    }
  }

  [[nodiscard]] double value(Int64 row, const double* w) const {
    double sum = -0.0;  // adding to it needs no instruction
    for_each(row, [&](Int64 j, double x) { sum += w[j] * x; });
    return sum;
  }

  void add(Int64 row, double amount, double* w) const {
    for_each(row, [&](Int64 j, double x) { w[j] = Ones ? w[j] + amount : multiply_add(amount, x, w[j]); });
  }

  [[nodiscard]] ActionValues actions(Int64 row, int /*count*/, const double* w) const {
    ActionValues sums;
    for_each(row, [&](Int64 j, double x) { Ones ? sums.add(w + j) : sums.add(x, w + j); });
    return sums;
  }
};

// Rows of exactly `Ones` ones. With their number known, an update uses the very registers that the value was read into.
template <int Ones, bool Copies>
struct SimdTiles {
  static constexpr bool has_copies = Copies;
  static constexpr bool skips_values_to_explore = false;

  FeatureView features;

  static Int64 copy_offset(int action) { return action; }

  [[nodiscard]] Int64 place(Int64 row, int k) const {
    return Int64{features.column[row * Ones + k]} * (Copies ? features.copies : 1);
  }

  [[nodiscard]] double value(Int64 row, const double* w) const {
    double sum = -0.0;
    unroll<Ones>([&](int k) { sum += w[place(row, k)]; });
    return sum;
  }

  // A row's columns all differ, so every load may come before the first store.
  void add(Int64 row, double amount, double* w) const {
    std::array<double*, Ones> targets;
    std::array<double, Ones> sums;
    unroll<Ones>([&](int k) { sums[k] = *(targets[k] = w + place(row, k)) + amount; });
    unroll<Ones>([&](int k) { *targets[k] = sums[k]; });
  }

  [[nodiscard]] ActionValues actions(Int64 row, int /*count*/, const double* w) const {
    ActionValues sums = ActionValues::at(w + place(row, 0));
    unroll<Ones - 1>([&](int k) { sums.add(w + place(row, k + 1)); });
    return sums;
  }
};

// The dot products of `shared` with Count vectors that follow one another.
template <int Count>
[[gnu::noinline]] QFLIP_FLATTEN void dot_with_each(const double* shared, const double* vectors, Int64 length,
                                                   double* products) {
  std::array<Doubles, Count> sums{};
  for (Int64 i = 0; i < length; i += double_lanes) {
    const auto x = load<Doubles>(shared + i);
    unroll<Count>([&](int k) { sums[k] = fused(load<Doubles>(vectors + k * length + i), x, sums[k]); });
  }
  unroll<divide_up(Count, double_lanes)>([&](int group) {
    std::array<Doubles, double_lanes> rows;
    unroll<double_lanes>([&](int k) { rows[k] = sums[smaller(group * double_lanes + k, Count - 1)]; });
    store(products + Int64{group} * double_lanes, sum_each(rows));
  });
}

template <bool Copies>
struct SimdDense {
  static constexpr bool has_copies = Copies;
  static constexpr bool skips_values_to_explore = true;

  FeatureView features;

  [[nodiscard]] Int64 copy_offset(int action) const { return Int64{action} * features.stride; }
  [[nodiscard]] const double* row_of(Int64 row) const { return features.values + row * features.stride; }
  [[nodiscard]] double value(Int64 row, const double* w) const {
    return LoopTeam::dot(features.stride, w, row_of(row));
  }
  void add(Int64 row, double amount, double* w) const {
    LoopTeam::add_multiple(features.stride, w, amount, row_of(row));
  }

  [[nodiscard]] ActionValues actions(Int64 row, int count, const double* w) const {
    static constexpr auto by_count = []<int... K>(std::integer_sequence<int, K...>) {
      return std::array{&dot_with_each<K + 1>...};
    }(std::make_integer_sequence<int, ActionValues::most>{});
    std::array<double, 16> products;  // those past the count are never used
    by_count[count - 1](Copies ? row_of(row) : w, Copies ? w : row_of(row), features.stride, products.data());
    return ActionValues::at(products.data());
  }
};

}  // namespace qflip::cpu
