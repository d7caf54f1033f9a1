// Counts flips in O(N log N) where ties have a width, or only pairs below some ratio count. Entries stand in ascending
// order of q, so the partners of an entry are a prefix that only grows as a thread walks along them.
#pragma once

#include "kernels/flips/count_all_pairs.hpp"
#include "kernels/flips/count_sorted.hpp"

namespace qflip {

// A set of ranks: a bitmap, and over its words a tree whose nodes count the members before each of their children.
// Every path has the same length, so nothing branches on the data.
template <int Fanout>
class RankSet {
 public:
  // In 64-bit words. The tree has fewer than 2·words + 32·Fanout counters.
  static QFLIP_HOST_DEVICE int storage(int n) { return 2 * (n / 64 + 1) + 16 * Fanout; }

  QFLIP_HOST_DEVICE RankSet(Uint64* workspace, int n)
      : words_(n / 64 + 1), bits_(workspace), tree_(reinterpret_cast<Uint32*>(workspace + words_)) {
    for (Uint32 i = 0; i < words_; ++i) bits_[i] = 0;
    Uint32 counters = 0;
    for_each_level(0, [&](Uint32 first, Uint32, Uint32 nodes) { counters = first + nodes * Fanout; });
    for (Uint32 i = 0; i < counters; ++i) tree_[i] = 0;
  }

  QFLIP_HOST_DEVICE void insert(Uint32 rank) {
    bits_[rank / 64] |= Uint64{1} << (rank % 64);
    for_each_level(rank, [&](Uint32 first, Uint32 child, Uint32) {
      Uint32* node = tree_ + (first + child - child % Fanout);
      const int own = static_cast<int>(child % Fanout);
#ifndef __CUDACC__
#pragma GCC unroll 1  // so that it is still a loop to vectorise
#endif
      for (int k = 0; k < Fanout; ++k) node[k] += k > own ? 1 : 0;
    });
  }

  [[nodiscard]] QFLIP_HOST_DEVICE Uint64 count_below(Uint32 rank) const {
    Uint64 count = count_bits(bits_[rank / 64] & ((Uint64{1} << (rank % 64)) - 1));
    for_each_level(rank, [&](Uint32 first, Uint32 child, Uint32) { count += tree_[first + child]; });
    return count;
  }

 private:
  // Calls visit(the level's first counter, the child that holds the rank, the level's nodes).
  template <class Visit>
  QFLIP_HOST_DEVICE void for_each_level(Uint32 rank, Visit visit) const {
    for (Uint32 size = words_, first = 0, child = rank / 64; size > 1; first += size * Fanout, child /= Fanout) {
      size = divide_up<Uint32>(size, Fanout);
      visit(first, child, size);
    }
  }

  Uint32 words_;
  Uint64* bits_;
  Uint32* tree_;
};

template <class Backend>
using RankSetOf = RankSet<Backend::rank_set_fanout>;

// For each entry, where its fit stands among all the fits.
struct FitRanks {
  Rows<Uint32> own;
  Rows<Uint32> first_above;  // the first rank that is larger by more than the tie width
  Rows<Uint32> first_tied;   // the first that is not smaller by more than that; null if ties are counted elsewhere
};

template <class Backend>
void rank_fits(Backend& backend, Comparison values, SortedFit sorted, FitRanks ranks) {
  backend.launch(grid_of_spans(values.trials, values.n), [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    const Span span(part, values.n);
    const double* fit = sorted.values[trial];
    const double width = values.tie_width[trial];
    team.for_each(span.length, [&](int offset) {
      const int k = span.first + offset;
      const Uint32 entry = sorted.origin[trial][k];
      const auto not_above = [&](int i) { return fit[i] - fit[k] <= width; };
      const auto below = [&](int i) { return fit[k] - fit[i] > width; };
      const bool ties_next = k + 1 < values.n && not_above(k + 1);
      ranks.own[trial][entry] = static_cast<Uint32>(k);
      ranks.first_above[trial][entry] = static_cast<Uint32>(ties_next ? first_false(k, values.n, not_above) : k + 1);
      if (ranks.first_tied.data == nullptr) return;
      ranks.first_tied[trial][entry] = static_cast<Uint32>(k == 0 || below(k - 1) ? k : first_false(0, k, below));
    });
  });
}

struct WalkCounts {
  Uint64 pairs = 0;
  Uint64 flips = 0;
  Uint64 tied = 0;
};

// Counts over the pairs i < j for which included(q[i], q[j]) holds, as it must where q[i] < sure_ratio · q[j].
template <class Set, class Included>
QFLIP_HOST_DEVICE WalkCounts walk_pairs(const Comparison& values, const FitRanks& ranks, int trial, Uint64* workspace,
                                        double sure_ratio, Included included) {
  const double* q = values.q[trial];
  Set partners(workspace, values.n);
  WalkCounts counts;
  int paired = 0;
  int ordered = 0;
  for (int j = 0; j < values.n; ++j) {
    // Nearly all partners are taken here, at the cost of one mispredicted branch and no division.
    for (const double clear = sure_ratio * q[j]; q[ordered] < clear;) partners.insert(ranks.own[trial][ordered++]);
    paired = larger(paired, ordered);
    while (paired < j && included(q[paired], q[j])) ++paired;
    while (ordered < paired && q[ordered] < q[j]) partners.insert(ranks.own[trial][ordered++]);
    const Uint64 not_flipped = partners.count_below(ranks.first_above[trial][j]);
    counts.pairs += static_cast<Uint64>(paired);
    counts.flips += static_cast<Uint64>(ordered) - not_flipped;
    if (ranks.first_tied.data != nullptr) counts.tied += not_flipped - partners.count_below(ranks.first_tied[trial][j]);
  }
  return counts;
}

template <class Backend>
void count_by_walking(Backend& backend, Comparison values, FitRanks ranks, Rows<Uint64> workspaces) {
  backend.launch({values.trials, 1}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    if (!team.leads()) return;
    const WalkCounts counts =
        walk_pairs<RankSetOf<Backend>>(values, ranks, trial, workspaces[trial], 1, [](double, double) { return true; });
    values.outcomes[trial].flips = counts.flips;
    values.outcomes[trial].tied = counts.tied;
  });
}

// One walk for each bin's upper edge, shared among `walkers` threads. A bin is the difference of two walks.
template <class Backend>
void bin_by_walking(Backend& backend, Comparison values, FitRanks ranks, int walkers, Rows<Uint64> workspaces, int bins,
                    Rows<BinOutcome> histogram) {
  ranks.first_tied = {};
  backend.launch({values.trials, walkers}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    BinOutcome* counts = histogram[trial];
    team.for_each(walkers, [&](int walker) {
      Uint64* workspace = workspaces[trial] + Int64{walker} * RankSetOf<Backend>::storage(values.n);
      for (int bin = walker; bin < bins; bin += walkers) {
        const WalkCounts below_edge = walk_pairs<RankSetOf<Backend>>(
            values, ranks, trial, workspace, (bin + 1 - 1e-9) / bins,
            [&](double low, double high) { return bin == bins - 1 || scaled_ratio(low, high, bins) < bin + 1; });
        counts[bin] = {below_edge.pairs, below_edge.flips};
      }
    });
    team.sync();
    if (!team.leads()) return;
    for (int bin = bins - 1; bin > 0; --bin) {
      counts[bin].pairs -= counts[bin - 1].pairs;
      counts[bin].flips -= counts[bin - 1].flips;
    }
  });
}

}  // namespace qflip
