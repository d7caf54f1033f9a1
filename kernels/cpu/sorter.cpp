// Long arrays are split stably by value until a part fits the sorting network. A pair is out of order either across
// two parts or within one, so the same steps count inversions.
#include "kernels/cpu/sorter.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/cpu/halving.hpp"
#include "kernels/cpu/quantiser.hpp"
#include "kernels/cpu/sorting_network.hpp"

namespace qflip::cpu {
namespace {

constexpr int most_parts = 32;
constexpr int most_inserted = 12;
constexpr int part_length = 940;  // seldom more than the 1,024 that a network pads it to
constexpr int most_halved = 1 << 16;

using PartSizes = std::array<int, most_parts>;

struct Entries {
  double* keys;
  Uint32* origin;  // null if it is not wanted

  Entries operator+(int offset) const { return {keys + offset, origin == nullptr ? nullptr : origin + offset}; }
};

Uint64 pairs_among(Int64 count) { return static_cast<Uint64>(count * (count - 1) / 2); }

// Within a block, byte counters in registers hold how many digits so far exceed each value.
QFLIP_FLATTEN Uint64 count_across_parts(const std::uint8_t* digits, int length, PartSizes& sizes) {
  using Counters [[gnu::vector_size(smaller(vector_bytes, most_parts))]] = std::uint8_t;
  constexpr int vectors = most_parts / sizeof(Counters);
  constexpr int block_length = UINT8_MAX;
  using Sums [[gnu::vector_size(sizeof(Counters))]] = std::uint16_t;
  using Row = std::array<std::uint8_t, most_parts>;
  // For each digit: ones below it, and a mask of its own byte.
  alignas(64) static constexpr auto masks = [] {
    std::array<std::array<Row, 2>, most_parts> rows{};
    for (int x = 0; x < most_parts; ++x) {
      std::fill_n(rows[x][0].begin(), x, 1);
      rows[x][1][x] = UINT8_MAX;
    }
    return rows;
  }();

  Uint64 inversions = 0;
  for (int first = 0; first < length; first += block_length) {
    const int size = smaller(block_length, length - first);
    std::array<Counters, vectors> counters{};
    // A digit's own counter is added to sums of 16 bits, and the high bytes once more on their own.
    Sums both_bytes{};
    Sums high_bytes{};
#pragma GCC unroll 3
    for (int i = first; i < first + size; ++i) {
      const auto& [below, own] = masks[digits[i]];
      unroll<vectors>([&](int v) {
        const auto greater = std::bit_cast<Sums>(counters[v] & load<Counters>(&own[v * sizeof(Counters)]));
        both_bytes += greater;
        high_bytes += greater >> 8;
        counters[v] += load<Counters>(&below[v * sizeof(Counters)]);
      });
    }
    inversions += sum_lanes<Uint32>(both_bytes - (high_bytes << 8) + high_bytes);
    const auto above = std::bit_cast<Row>(counters);
    for (int digit = 0; digit < most_parts; ++digit) {
      const int at_least = digit == 0 ? size : above[digit - 1];
      inversions += static_cast<Uint64>(sizes[digit]) * static_cast<Uint64>(size - at_least);
      sizes[digit] += at_least - above[digit];
    }
  }
  return inversions;
}

void count_digits(const std::uint8_t* digits, int length, PartSizes& sizes) {
  std::array<PartSizes, 4> counts{};  // several, so that a run of one digit does not wait on itself
  int i = 0;
  for (; i + 4 <= length; i += 4) unroll<4>([&](int k) { ++counts[k][digits[i + k]]; });
  for (; i < length; ++i) ++counts[0][digits[i]];
  for (int digit = 0; digit < most_parts; ++digit)
    sizes[digit] = counts[0][digit] + counts[1][digit] + counts[2][digit] + counts[3][digit];
}

template <class T>
void scatter(const T* from, const std::uint8_t* digits, int length, const PartSizes& sizes, T* to) {
  std::array<T*, most_parts> next;
  for (int digit = 0; digit < most_parts; to += sizes[digit++]) next[digit] = to;
  // Places are taken in groups, before any store whose address the next would have to wait for.
  constexpr int group = 12;
  int i = 0;
  for (; i + group <= length; i += group) {
    std::array<T*, group> places;
    unroll<group>([&](int k) { places[k] = next[digits[i + k]]++; });
    unroll<group>([&](int k) {
      *places[k] = from[i + k];
      __builtin_prefetch(places[k] + 128 / sizeof(T), 1);
    });
  }
  for (; i < length; ++i) *next[digits[i]]++ = from[i];
}

// Bounds on some keys, and roughly their mean.
struct KeyRange {
  double low;
  double mean;
  double high;
};

// Either sorts or only counts. Every step moves entries between two arrays, and `stays` says that a sort must end in
// the one where they are now.
struct Ordering {
  bool counts;
  std::uint8_t* digits;
  Uint64 inversions = 0;
  Uint64 ties = 0;

  void order(Entries here, Entries spare, int length, bool stays, bool by_bits = false) {
    if (length <= most_inserted) {
      order_by_insertion(here, length);
      return settle(here, spare, length, stays);
    }
    const auto range = find_range(here.keys, length);
    if (range.first == range.second) {
      ties += pairs_among(length);
      return settle(here, spare, length, stays);
    }
    if (halves_in_vectors && !by_bits && here.origin == nullptr && length > 2048 && length <= most_halved) {
      double sum = 0;
      for (Int64 k = 0; k < 64; ++k) sum += here.keys[k * length / 64];
      return split_in_two(here, spare, length, stays, {range.first, sum / 64, range.second});
    }
    if (length <= most_in_network) return order_part(here, spare, length, stays, range, by_bits);
    split(Quantiser(range, std::min(most_parts, divide_up(length, part_length)), by_bits), here, spare, length, stays);
  }

 private:
  void order_part(Entries here, Entries spare, int length, bool stays, std::pair<double, double> range, bool by_bits) {
    order_by_network(Quantiser(range, INT32_MAX / network_size(length), by_bits), here, spare, length);
    settle(spare, here, length, !stays);
  }

  void settle(Entries sorted, Entries other, int length, bool stays) const {
    if (counts || stays) return;
    std::copy_n(sorted.keys, length, other.keys);
    if (sorted.origin != nullptr) std::copy_n(sorted.origin, length, other.origin);
  }

  void order_by_insertion(Entries entries, int length) {
    for (int i = 1; i < length; ++i) {
      int place = i;
      for (; place > 0 && entries.keys[place - 1] > entries.keys[place]; --place, ++inversions) {
        std::swap(entries.keys[place - 1], entries.keys[place]);
        if (entries.origin != nullptr) std::swap(entries.origin[place - 1], entries.origin[place]);
      }
      for (; place > 0 && entries.keys[place - 1] == entries.keys[place]; --place) ++ties;
    }
  }

  void split(const Quantiser& quantiser, Entries here, Entries spare, int length, bool stays) {
    quantiser.for_each(here.keys, length,
                       [out = digits](int i, int level) { out[i] = static_cast<std::uint8_t>(level); });
    PartSizes sizes{};
    counts ? (void)(inversions += count_across_parts(digits, length, sizes)) : count_digits(digits, length, sizes);
    scatter(here.keys, digits, length, sizes, spare.keys);
    if (here.origin != nullptr) scatter(here.origin, digits, length, sizes, spare.origin);
    for (int digit = 0, first = 0; digit < most_parts; first += sizes[digit++])
      order(spare + first, here + first, sizes[digit], !stays, sizes[digit] > length / 8 * 7);
  }

  // The pivot would leave a whole number of parts on each side, if the keys were spread evenly about their mean.
  void split_in_two(Entries here, Entries spare, int length, bool stays, KeyRange range) {
    const int parts = divide_up(length, part_length);
    const double pivot = range.mean - (parts % 2) * smaller(range.mean - range.low, range.high - range.mean) / parts;
    const Halves halves =
        counts ? halve<true>(here.keys, length, pivot, spare.keys) : halve<false>(here.keys, length, pivot, spare.keys);
    inversions += halves.inversions;
    const auto go_on = [&](Entries from, Entries other, int size, KeyRange part) {
      const bool lopsided = size > length / 16 * 15;
      if (size <= most_inserted || lopsided) return order(from, other, size, !stays, lopsided);
      if (size <= 1024) return order_part(from, other, size, !stays, {part.low, part.high}, false);
      split_in_two(from, other, size, !stays, part);
    };
    const int below = halves.below;
    const int above = length - below;
    const KeyRange lower{range.low, halves.sum_below / below, pivot};
    const KeyRange upper{pivot, halves.sum_above / above, range.high};
    go_on(counts ? here : spare, counts ? spare + above : here, below, lower);
    go_on(counts ? spare : spare + below, here + below, above, upper);
  }

  // A code is a key's level and then its index. The few runs on one level are left in their first order, and go again.
  [[gnu::noinline]] void order_by_network(const Quantiser& quantiser, Entries from, Entries to, int length) {
    const int size = network_size(length);
    const int index_bits = std::countr_zero(static_cast<Uint32>(size));
    alignas(vector_bytes) std::array<std::int32_t, most_in_network + 64> storage;
    std::int32_t* codes = storage.data();
    quantiser.for_each(from.keys, length, [=](int i, int level) { codes[i] = level << index_bits | i; });
    for (int i = length; i < size; ++i) codes[i] = (INT32_MAX & -size) | i;
    inversions += sort_codes(codes, size, counts);

    const auto gather = [&, mask = size - 1](int first, int end) {
#pragma GCC unroll 4
      for (int i = first; i < end; ++i) to.keys[i] = from.keys[codes[i] & mask];
      for (int i = first; from.origin != nullptr && i < end; ++i) to.origin[i] = from.origin[codes[i] & mask];
    };
    const auto same_level = [=](int i) { return (codes[i] ^ codes[i + 1]) < size; };
    const auto for_each_run = [&](auto visit) {
      constexpr int stretch = 64;
      for (int i = 0; i + 1 < length;) {
        const int stop = smaller(i + stretch, length - 1);
        int nearest = INT32_MAX;
        for (int k = 0; k < stretch; ++k) nearest = smaller(nearest, codes[i + k] ^ codes[i + k + 1]);
        for (i = nearest < size ? i : stop; i < stop; ++i) {
          const int first = i;
          while (i + 1 < length && same_level(i)) ++i;
          if (i > first) visit(first, i + 1);
        }
      }
    };
    // Neighbours past the end must seem to differ.
    for (int k = 0; k < 64; ++k) codes[length + k] = k % 2 == 0 ? INT32_MAX : 0;
    bool has_long_run = false;
    if (!counts) gather(0, length);
    for_each_run([&](int first, int end) {
      if (counts) gather(first, end);
      has_long_run = has_long_run || end - first > most_inserted;
      if (end - first <= most_inserted) order_by_insertion(to + first, end - first);
    });
    // These use the first array as their spare, so they wait until all is gathered from it.
    if (!has_long_run) return;
    for_each_run([&](int first, int end) {
      if (end - first > most_inserted) order(to + first, from + first, end - first, true, true);
    });
  }
};

// Calls take(place, i) for each entry of the ascending runs before and from `middle`, in stable order.
template <class Take>
void merge_halves(const double* keys, int middle, int length, Take take) {
  for (int place = 0, left = 0, right = middle; place < length; ++place) {
    const int from_right = left == middle || (right < length && keys[right] < keys[left]) ? 1 : 0;
    take(place, left + ((right - left) & -from_right));
    left += 1 - from_right;
    right += from_right;
  }
}

// A half needs 13 bytes of scratch an entry, so `sorted` can hold it all until the merge.
void sort_by_halves(double* keys, int length, double* sorted, Uint32* origin) {
  const int half = divide_up(length, 2);
  const Entries whole{keys, origin};
  const Entries spare{sorted, reinterpret_cast<Uint32*>(sorted + half)};
  Ordering ordering{false, reinterpret_cast<std::uint8_t*>(spare.origin + half)};
  std::iota(origin, origin + length, 0);
  ordering.order(whole, spare, half, true);
  ordering.order(whole + half, spare, length - half, true);
  auto* merged = reinterpret_cast<Uint32*>(sorted);
  merge_halves(keys, half, length, [=](int place, int i) { merged[place] = origin[i]; });
  std::copy_n(merged, length, origin);
  merge_halves(keys, half, length, [=](int place, int i) { sorted[place] = keys[i]; });
}

}  // namespace

void NetworkSorter::sort(int problems, Rows<double> keys, Rows<double> sorted, Rows<Uint32> origin) const {
  Uint32* first_origin = origin.data == nullptr ? nullptr : spare_origin_;
  for (int p = 0; p < problems; ++p) {
    if (borrows_) {
      sort_by_halves(keys[p], length_, sorted[p], origin[p]);
      continue;
    }
    if (first_origin != nullptr) std::iota(first_origin, first_origin + length_, 0);
    Ordering{false, digits_}.order({keys[p], first_origin}, {sorted[p], first_origin == nullptr ? nullptr : origin[p]},
                                   length_, false);
  }
}

void NetworkSorter::count_pairs(Comparison values, const Uint64* q_ties, SortedFit scratch) const {
  for (int p = 0; p < values.trials; ++p) {
    const Entries fit{values.fit[p], nullptr};
    const Entries spare{scratch.values[p], nullptr};
    std::uint8_t* digits = borrows_ ? reinterpret_cast<std::uint8_t*>(scratch.origin[p]) : digits_;
    // Pairs with equal q neither flip nor tie. Sorting their fits removes their flips, and counts their ties.
    Ordering within_runs{false, digits};
    const double* q = values.q[p];
    for (int first = 0, end = 1; q_ties[p] > 0 && first < length_; first = end++) {
      while (end < length_ && q[end] == q[first]) ++end;
      if (end - first > 1) within_runs.order(fit + first, spare + first, end - first, true);
    }
    Ordering all{true, digits};
    all.order(fit, spare, length_, true);
    values.outcomes[p].flips += all.inversions;
    values.outcomes[p].tied += all.ties - within_runs.ties;
  }
}

}  // namespace qflip::cpu
