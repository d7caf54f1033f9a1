// A team on the CPU: one thread, whose loops vectorise.
#pragma once

#include <type_traits>

#include "kernels/cpu/simd.hpp"
#include "kernels/random/philox.hpp"

namespace qflip::cpu {

// Word w of block `first + i` goes to words[w][i], for i in [0, random_tile). `first` is a multiple of random_tile.
QFLIP_HOST_DEVICE void make_random_tile(const RandomStream& stream, Uint64 first, const std::array<Uint32*, 4>& words) {
  constexpr int chains = smaller(4, random_tile / double_lanes);
  WideWords offsets{};
  for (int i = 0; i < double_lanes; ++i) offsets[i] = 2 * static_cast<Uint64>(i);
  for (int done = 0; done < random_tile; done += chains * double_lanes) {
    // A pair of chains holds the even and the odd blocks, so that merging them gives consecutive ones.
    std::array<std::array<WideWords, 4>, chains> state;
    unroll<chains>([&](int chain) {
      state[chain] = {offsets + (first + static_cast<Uint64>(done + chain / 2 * float_lanes + chain % 2)),
                      broadcast<WideWords>(first >> 32), broadcast<WideWords>(Uint64{stream.owner}),
                      broadcast<WideWords>(Uint64{stream.label})};
    });
    unroll<philox_rounds>([&](Uint32 round) {
      unroll<chains>([&](int chain) { philox_round(state[chain], stream.seed, round, multiply_low_halves); });
    });
    unroll<chains / 2>([&](Int64 pair) {
      unroll<4>([&](int word) {
        store(words[word] + done + pair * float_lanes,
              shuffle<[](int i) { return i % 2 == 0 ? i : i + float_lanes; }>(
                  std::bit_cast<Words>(state[2 * pair][word]), std::bit_cast<Words>(state[2 * pair + 1][word] << 32)));
      });
    });
  }
}

// Reads a stream mostly in order, and so makes its blocks in bulk.
class BufferedStream {
 public:
  explicit BufferedStream(const RandomStream& stream) : stream_(stream) {}

  RandomBlock operator[](Uint64 position) {
    if (position / length != held_) [[unlikely]]
      refill(position / length);
    const Uint64 i = position % length;
    return {words_[0][i], words_[1][i], words_[2][i], words_[3][i]};
  }

 private:
  static constexpr int length = 4 * random_tile;

  [[gnu::noinline]] QFLIP_FLATTEN void refill(Uint64 part) {
    const RandomStream stream = stream_;
    held_ = part;
    for (int i = 0; i < length; i += random_tile) {
      make_random_tile(stream, part * length + i, {&words_[0][i], &words_[1][i], &words_[2][i], &words_[3][i]});
    }
  }

  RandomStream stream_;
  Uint64 held_ = UINT64_MAX;
  alignas(vector_bytes) std::array<std::array<Uint32, length>, 4> words_;
};

class LoopTeam {
 public:
  using RandomReader = BufferedStream;

  static bool leads() { return true; }
  static void sync() {}
  static void add(Uint64* counter, Uint64 amount) { *counter += amount; }

  template <class Body>
  static void for_each(int count, Body body) {
#pragma GCC ivdep
    for (int i = 0; i < count; ++i) body(i);
  }

  template <class Term>
  static auto sum(int count, Term term) {
    decltype(term(0)) total{};
    int i = 0;
    if constexpr (std::is_same_v<decltype(total), double>) {
      // The order of the additions is spelled out, so it cannot depend on alignment or on the optimiser.
      constexpr int stride = 2 * double_lanes;
      std::array<double, stride> partial{};
      for (; i + stride <= count; i += stride) {
#pragma omp simd
        for (int lane = 0; lane < stride; ++lane) partial[lane] += term(i + lane);
      }
      total = sum_in_tree(load<Doubles>(partial.data()) + load<Doubles>(partial.data() + double_lanes));
    }
    for (; i < count; ++i) total += term(i);
    return total;
  }

  // The terms are not negative.
  template <class Term>
  static auto max(int count, Term term) {
    decltype(term(0)) largest = 0;
#pragma omp simd reduction(max : largest)
    for (int i = 0; i < count; ++i) largest = larger(largest, term(i));
    return largest;
  }

  // Σ a·b, where factors(i) gives the vectors of a and b that start at element i.
  template <class Factors>
  static double dot_of(int count, Factors factors) {
    std::array<Doubles, vectors_per_round> sums{};
    for_each_vector(count, [&](Int64 i, int v) {
      const auto [a, b] = factors(i);
      sums[v] = fused(a, b, sums[v]);
    });
    unroll<vectors_per_round / 2>([&](int v) { sums[v] += sums[v + vectors_per_round / 2]; });
    unroll<vectors_per_round / 2 - 1>([&](int v) { sums[0] += sums[v + 1]; });
    return sum_in_tree(sums[0]);
  }

  static double dot(int count, const double* a, const double* b) {
    return dot_of(count, [=](Int64 i) { return std::pair(load<Doubles>(a + i), load<Doubles>(b + i)); });
  }

  static double dot(int count, const double* a, const double* b, double factor, const double* c) {
    return dot_of(count, [=](Int64 i) {
      return std::pair(load<Doubles>(a + i),
                       fused(broadcast<Doubles>(factor), load<Doubles>(c + i), load<Doubles>(b + i)));
    });
  }

  static void add_multiple(int count, double* target, double factor, const double* source) {
    for_each_vector(count, [=](Int64 i, int) {
      store(target + i, fused(broadcast<Doubles>(factor), load<Doubles>(source + i), load<Doubles>(target + i)));
    });
  }

  // The sums of several vectors of columns at a time stay in registers.
  template <class Terms>
  static void combine_rows(int count, const double* start, double* sums, Terms terms) {
    const int whole = count / double_lanes;
    for_each_group<4>(0, whole, [&](Int64 group, auto width) {
      const Int64 first = group * double_lanes;
      std::array<Doubles, width> held;
      unroll<width>([&](Int64 v) { held[v] = load<Doubles>(start + first + v * double_lanes); });
      terms([&](double factor, const double* row) {
        unroll<width>([&](Int64 v) {
          held[v] = fused(broadcast<Doubles>(factor), load<Doubles>(row + first + v * double_lanes), held[v]);
        });
      });
      unroll<width>([&](Int64 v) { store(sums + first + v * double_lanes, held[v]); });
    });
    const int rest = whole * double_lanes;
    if (rest == count) return;
    for (int i = rest; i < count; ++i) sums[i] = start[i];
    terms([&](double factor, const double* row) {
      for (int i = rest; i < count; ++i) sums[i] = multiply_add(factor, row[i], sums[i]);
    });
  }

  // Slots are found in one loop and counted in another, because only the first vectorises.
  template <class Slot>
  static void count_into(Uint64* counters, int count, Slot slot) {
    std::array<int, 512> slots;
    for (int first = 0; first < count; first += static_cast<int>(slots.size())) {
      const int size = smaller<int>(slots.size(), count - first);
      for_each(size, [&](int i) { slots[i] = slot(first + i); });
      // Neighbours often share a slot, and would wait on each other.
      const int quarter = size / 4;
      for (int i = 0; i < quarter; ++i) {
        std::array<int, 4> group;
        unroll<4>([&](int k) { group[k] = slots[k * quarter + i]; });
        unroll<4>([&](int k) { ++counters[group[k]]; });
      }
      for (int i = 4 * quarter; i < size; ++i) ++counters[slots[i]];
    }
  }

  template <class Body>
  static void for_each_random(const RandomStream stream, Int64 first, int count, Body body) {
    constexpr int chunk = 8 * random_tile;
    alignas(vector_bytes) std::array<std::array<Uint32, chunk>, 4> words;
    for (Int64 done = 0; done < count; done += chunk) {
      const Int64 size = smaller<Int64>(chunk, count - done);
      for (int i = 0; i < size; i += random_tile) {
        make_random_tile(stream, first + done + i, {&words[0][i], &words[1][i], &words[2][i], &words[3][i]});
      }
      // A whole tile at a time gives the processor several independent chains.
      for (Int64 tile = 0; tile < size; tile += random_tile) {
#pragma GCC ivdep
        for (Int64 i = tile; i < tile + random_tile; ++i)
          body(done + i, RandomBlock{words[0][i], words[1][i], words[2][i], words[3][i]});
      }
    }
  }

 private:
  static constexpr int vectors_per_round = 16 / double_lanes;

  // Calls body(element, which vector of the round), for a multiple of 8 elements.
  template <class Body>
  static void for_each_vector(Int64 count, Body body) {
    Int64 first = 0;
    const auto visit = [&](int v) { body(first + Int64{v} * double_lanes, v); };
    for (; first + 16 <= count; first += 16) unroll<vectors_per_round>(visit);
    if (first < count) unroll<vectors_per_round / 2>(visit);
  }
};

}  // namespace qflip::cpu
