// Counts inversions by a parallel merge sort, for back ends with many threads to a team.
#pragma once

#include <utility>

#include "kernels/parallel/launch.hpp"

namespace qflip {

inline constexpr int inversion_tile = 256;
inline constexpr int merged_per_thread = 8;

// Sorts each tile by comparing all of its pairs, and counts those that are out of order.
template <class Backend>
void sort_tiles(Backend& backend, int problems, int length, Rows<Uint32> from, Rows<Uint32> to, Rows<Uint64> totals) {
  const Grid grid{problems, smaller(length, inversion_tile), divide_up(length, inversion_tile)};
  backend.launch(grid, [=] QFLIP_KERNEL(auto& team, int problem, int part) {
    const int first = part * inversion_tile;
    const int size = smaller(inversion_tile, length - first);
    const Uint32* tile = from[problem] + first;
    const Uint64 inversions = team.sum(size, [&](int i) {
      const Uint32 value = tile[i];
      int greater_before = 0;
      int less_after = 0;
      for (int j = 0; j < size; ++j) {
        greater_before += j < i && tile[j] > value;
        less_after += j > i && tile[j] < value;
      }
      to[problem][first + i - greater_before + less_after] = value;
      return static_cast<Uint64>(greater_before);
    });
    if (team.leads()) team.add(totals[problem], inversions);
  });
}

// How many of the first `outputs` of a stable merge come from the left of two adjacent runs.
QFLIP_HOST_DEVICE int taken_from_left(const Uint32* left, int left_size, int right_size, int outputs) {
  const Uint32* right = left + left_size;
  return first_false(larger(0, outputs - right_size), smaller(outputs, left_size),
                     [&](int taken) { return left[taken] <= right[outputs - taken - 1]; });
}

// Writes outputs [first, first + merged_per_thread) of the merge of two adjacent runs. A value taken from the right
// run is out of order with everything still waiting in the left one.
QFLIP_HOST_DEVICE Uint64 merge_piece(const Uint32* left, int left_size, int right_size, int first, Uint32* merged) {
  const Uint32* right = left + left_size;
  int i = taken_from_left(left, left_size, right_size, first);
  int j = first - i;
  Uint64 inversions = 0;
  for (int k = first; k < smaller(first + merged_per_thread, left_size + right_size); ++k) {
    if (j == right_size || (i < left_size && left[i] <= right[j])) {
      merged[k] = left[i++];
    } else {
      merged[k] = right[j++];
      inversions += static_cast<Uint64>(left_size - i);
    }
  }
  return inversions;
}

template <class Backend>
void merge_runs(Backend& backend, int problems, int length, int run, Rows<Uint32> from, Rows<Uint32> to,
                Rows<Uint64> totals) {
  Grid grid = grid_of_spans(problems, length);
  grid.width = divide_up(grid.width, merged_per_thread);
  backend.launch(grid, [=] QFLIP_KERNEL(auto& team, int problem, int part) {
    const Span span(part, length);
    const Uint64 inversions = team.sum(divide_up(span.length, merged_per_thread), [&](int piece) {
      const int output = span.first + piece * merged_per_thread;
      const int start = output / (2 * run) * (2 * run);
      const int left_size = smaller(run, length - start);
      const int right_size = smaller(run, length - start - left_size);
      return merge_piece(from[problem] + start, left_size, right_size, output - start, to[problem] + start);
    });
    if (team.leads()) team.add(totals[problem], inversions);
  });
}

template <class Backend>
class TeamMerge {
 public:
  TeamMerge(Backend& backend, Memory<Backend>& /*memory*/, int length, int /*capacity*/)
      : backend_(backend), length_(length) {}

  // Adds #{i < j : values[i] > values[j]} to each problem's total. Destroys `values`.
  void count(int problems, Rows<Uint32> values, Rows<Uint32> scratch, Rows<Uint64> totals) {
    sort_tiles(backend_, problems, length_, values, scratch, totals);
    for (int run = inversion_tile; run < length_; run *= 2) {
      std::swap(values, scratch);
      merge_runs(backend_, problems, length_, run, values, scratch, totals);
    }
  }

 private:
  Backend& backend_;
  int length_;
};

}  // namespace qflip
