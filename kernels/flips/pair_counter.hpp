// Picks, for a job, among the ways to count flips, and holds their memory.
#pragma once

#include <optional>

#include "kernels/flips/count_by_walking.hpp"

namespace qflip {

// Up to here all pairs are compared. Beyond, entries are put in ascending order of q first.
inline constexpr int most_compared_directly = 48;

inline bool sorts_q(int n) { return n > most_compared_directly; }

// Whether sorting q must keep track of where each entry goes.
inline bool moves_entries(const FlipModel& model) { return model.method == Method::lstsq || model.actions > 0; }

// A quicker count for entries that are not sorted and have no tie width. It returns false if it has not counted them.
using CountShortcut = bool (*)(const Comparison&);

template <class Backend, class Sorter = typename Backend::Sorter>
class PairCounter {
 public:
  PairCounter(Backend& backend, Memory<Backend>& memory, const FlipJob& job, int capacity, Int64 stride,
              CountShortcut shortcut = nullptr)
      : backend_(backend),
        shortcut_(job.model.discrete() ? nullptr : shortcut),
        n_(job.n),
        bins_(job.model.ratio_bins),
        wide_ties_(job.model.discrete()),
        // A walk costs about as much for each entry as 15 comparisons.
        walks_bins_(bins_ > 0 && sorts_q(n_) && n_ > 30 * bins_),
        walkers_(walks_bins_ ? smaller(bins_, Backend::walkers_per_trial) : 1) {
    if (!sorts_q(n_)) return;
    const bool gives_origin = Sorter::counts_by_origin || moves_entries(job.model) || walks_bins_;
    sorter_.emplace(backend, memory, n_, stride, capacity, gives_origin);
    sorted_ = {memory.template rows<double>(capacity, stride),
               memory.template rows<Uint32>(capacity, gives_origin ? stride : 0)};
    q_ties_ = memory.template array<Uint64>(capacity);
    if (wide_ties_) first_tied_ = memory.template rows<Uint32>(capacity, stride);
    if (wide_ties_ || walks_bins_) {
      walk_workspaces_ = memory.template rows<Uint64>(capacity, Int64{walkers_} * RankSetOf<Backend>::storage(n_));
    }
  }

  // Destroys `unsorted`. Where the model moves entries, returns each sorted entry's original index, which lasts until
  // the next call.
  Rows<Uint32> sort_q(int trials, Rows<double> unsorted, Rows<double> sorted) {
    sorter_.value().sort(trials, unsorted, sorted, sorted_.origin);
    count_equal_neighbours(backend_, trials, n_, sorted, q_ties_);
    return sorted_.origin;
  }

  // Destroys the fit.
  void count(Comparison values, Rows<BinOutcome> histogram) {
    if (bins_ > 0 && !walks_bins_) bin_all_pairs(backend_, values, bins_, histogram);
    if (!sorter_) {
      if (shortcut_ == nullptr || !shortcut_(values)) count_all_pairs(backend_, values);
      return;
    }
    if (wide_ties_ || walks_bins_) {
      const FitRanks ranks{borrow_half(values.fit, 0), borrow_half(values.fit, 1), first_tied_};
      sorter_->sort(values.trials, values.fit, sorted_.values, sorted_.origin);
      rank_fits(backend_, values, sorted_, ranks);
      if (walks_bins_) bin_by_walking(backend_, values, ranks, walkers_, walk_workspaces_, bins_, histogram);
      if (wide_ties_) return count_by_walking(backend_, values, ranks, walk_workspaces_);
      restore_fit(backend_, values, sorted_);
    }
    sorter_->count_pairs(values, q_ties_, sorted_);
  }

 private:
  Backend& backend_;
  CountShortcut shortcut_;
  int n_;
  int bins_;
  bool wide_ties_;
  bool walks_bins_;
  int walkers_;
  std::optional<Sorter> sorter_;
  SortedFit sorted_;
  Uint64* q_ties_ = nullptr;
  Rows<Uint32> first_tied_;
  Rows<Uint64> walk_workspaces_;
};

}  // namespace qflip
