// Picks, for a job, among the ways to count flips, and holds their memory.
#pragma once

#include <optional>

#include "kernels/flips/count_by_walking.hpp"
#include "kernels/parallel/merge_inversions.hpp"

namespace qflip {

// Up to here all pairs are compared. Beyond, entries are put in ascending order of q first.
inline constexpr int most_compared_directly = 48;

inline bool sorts_q(int n) { return n > most_compared_directly; }

// Whether sorting q must keep track of where each entry goes.
inline bool moves_entries(const FlipModel& model) { return model.method == Method::lstsq || model.actions > 0; }

template <class Backend>
class PairCounter {
 public:
  PairCounter(Backend& backend, Memory<Backend>& memory, const FlipJob& job, int capacity, Int64 stride)
      : backend_(backend),
        n_(job.n),
        bins_(job.model.ratio_bins),
        wide_ties_(job.model.discrete()),
        // A walk costs about as much for each entry as 15 comparisons.
        walks_bins_(bins_ > 0 && sorts_q(n_) && n_ > 30 * bins_),
        walkers_(walks_bins_ ? smaller(bins_, Backend::walkers_per_trial) : 1) {
    if (!sorts_q(n_)) return;
    const bool gives_origin = !Backend::runs_on_host || moves_entries(job.model) || walks_bins_;
    sorter_.emplace(backend, memory, n_, stride, capacity, gives_origin);
    sorted_ = {memory.template rows<double>(capacity, stride),
               memory.template rows<Uint32>(capacity, gives_origin ? stride : 0)};
    q_ties_ = memory.template array<Uint64>(capacity);
    fit_ties_ = memory.template array<Uint64>(capacity);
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
    if constexpr (Backend::runs_on_host) {
      if (!sorter_ && !wide_ties_ && Backend::count_pairs_in_lanes(values)) return;
    }
    if (!sorter_) return count_all_pairs(backend_, values);

    if constexpr (Backend::runs_on_host) {
      if (!wide_ties_ && !walks_bins_) return sorter_->count_pairs(values, q_ties_, sorted_);
    }
    sorter_->sort(values.trials, values.fit, sorted_.values, sorted_.origin);
    const FitRanks ranks{borrow_half(values.fit, 0), borrow_half(values.fit, 1), first_tied_};
    if (wide_ties_ || walks_bins_) rank_fits(backend_, values, sorted_, ranks);
    if (walks_bins_) bin_by_walking(backend_, values, ranks, walkers_, walk_workspaces_, bins_, histogram);
    if (wide_ties_) return count_by_walking(backend_, values, ranks, walk_workspaces_);
    if constexpr (Backend::runs_on_host) {
      restore_fit(backend_, values, sorted_);
      sorter_->count_pairs(values, q_ties_, sorted_);
    } else {
      merge_tied_origins(backend_, values, sorted_, q_ties_);
      count_equal_neighbours(backend_, values.trials, n_, sorted_.values, fit_ties_);
      count_tied_fits(backend_, values, sorted_, fit_ties_);
      const Rows<Uint64> flips{&values.outcomes->flips, sizeof(TrialOutcome) / sizeof(Uint64)};
      count_inversions_by_merging(backend_, values.trials, n_, sorted_.origin, borrow_half(values.fit, 0), flips);
    }
  }

 private:
  Backend& backend_;
  int n_;
  int bins_;
  bool wide_ties_;
  bool walks_bins_;
  int walkers_;
  std::optional<typename Backend::Sorter> sorter_;
  SortedFit sorted_;
  Uint64* q_ties_ = nullptr;
  Uint64* fit_ties_ = nullptr;
  Rows<Uint32> first_tied_;
  Rows<Uint64> walk_workspaces_;
};

}  // namespace qflip
