// The flip engine, written once over a back end's primitives: draw q, project it, count, tally.
#pragma once

#include <optional>

#include "kernels/flips/least_squares.hpp"
#include "kernels/flips/pair_counter.hpp"
#include "kernels/flips/sampler.hpp"
#include "kernels/flips/tally_outcomes.hpp"

namespace qflip {

template <class Backend>
void invert_permutations(Backend& backend, TrialBatch batch, Rows<Uint32> origin, Rows<Uint32> position) {
  backend.launch(grid_of_spans(batch.trials, batch.n), [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    const Span span(part, batch.n);
    team.for_each(span.length,
                  [&](int k) { position[trial][origin[trial][span.first + k]] = static_cast<Uint32>(span.first + k); });
  });
}

// Moves entry i to position[i], or leaves it at i if there are no positions.
template <class Backend>
void move_entries(Backend& backend, TrialBatch batch, Rows<Uint32> position, Rows<double> from, Rows<double> to) {
  backend.launch(grid_of_spans(batch.trials, batch.n), [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    const Span span(part, batch.n);
    team.for_each(span.length, [&](int offset) {
      const auto i = static_cast<Uint32>(span.first + offset);
      to[trial][position.data == nullptr ? i : position[trial][i]] = from[trial][i];
    });
  });
}

template <class Backend>
class FlipPipeline final : public FlipEngine {
 public:
  FlipPipeline(Backend& backend, const FlipJob& job, int capacity, bool dry_run = false)
      : backend_(backend),
        job_(job),
        capacity_(capacity),
        stride_(round_up(job.n, 4 * random_tile)),
        memory_(dry_run),
        counter_(backend, memory_, job, capacity, stride_),
        q_(vectors<double>()),
        fit_(vectors<double>()),
        partials_(memory_.template rows<double>(capacity, divide_up(job.n, span_length))),
        sq_norm_(memory_.template array<double>(capacity)),
        tie_width_(memory_.template array<double>(capacity)),
        outcomes_(memory_.template array<TrialOutcome>(capacity)),
        histogram_(memory_.template rows<BinOutcome>(capacity, bins())),
        cell_tallies_(memory_.template array<CellTally>(cells())),
        bin_tallies_(memory_.template rows<BinTally>(cells(), bins())) {
    const bool solves = job.model.method == Method::lstsq;
    if (solves) {
      least_squares_.emplace(backend, memory_, job, capacity);
      unsorted_q_ = sorts_q(job.n) ? vectors<double>() : q_;
      unsorted_fit_ = sorts_q(job.n) ? vectors<double>() : fit_;
    } else {
      sampler_.emplace(backend, memory_, capacity);
      unsorted_q_ = sorts_q(job.n) ? fit_ : q_;
    }
    if (sorts_q(job.n) && moves_entries(job.model)) position_ = vectors<Uint32>();
    if (job.given_q) given_q_ = memory_.copy_of(backend, *job.given_q);
  }

  [[nodiscard]] Int64 bytes() const { return memory_.bytes(); }

  FlipTallies run(Int64 first_trial, Int64 trials) override {
    backend_.make_current();
    backend_.zero(cell_tallies_, cells());
    if (bins() > 0) backend_.zero(bin_tallies_.data, Int64{cells()} * bins());
    for (Int64 done = 0; done < trials; done += capacity_) {
      const TrialBatch batch = prepare(first_trial + done, trials - done);
      for (int cell = 0; cell < cells(); ++cell) {
        project(batch, cell);
        measure(batch);
        tally_outcomes(backend_, batch.trials, outcomes_, cell_tallies_ + cell);
        if (bins() > 0) tally_bins(backend_, batch.trials, bins(), histogram_, bin_tallies_[cell]);
      }
    }
    return {to_host(backend_, cell_tallies_, cells()), to_host(backend_, bin_tallies_.data, Int64{cells()} * bins())};
  }

  std::vector<TrialRecord> inspect(Int64 first_trial, Int64 trials) override {
    backend_.make_current();
    std::vector<TrialRecord> records(static_cast<std::size_t>(trials));
    for (Int64 done = 0; done < trials; done += capacity_) {
      const TrialBatch batch = prepare(first_trial + done, trials - done);
      const auto each_record = [&](auto fill) {
        for (int trial = 0; trial < batch.trials; ++trial) fill(records[done + trial], trial);
      };
      each_record([&](TrialRecord& record, int trial) {
        record.q = download_in_original_order(q_, trial);
        if (least_squares_) record.basis = download_basis(least_squares_->basis(), trial);
      });
      for (int cell = 0; cell < cells(); ++cell) {
        project(batch, cell);
        each_record(
            [&](TrialRecord& record, int trial) { record.fits.push_back(download_in_original_order(fit_, trial)); });
        measure(batch);
        each_record([&](TrialRecord& record, int trial) {
          record.outcomes.push_back(to_host(backend_, outcomes_ + trial, 1).front());
          for (const BinOutcome& bin : to_host(backend_, histogram_[trial], bins())) record.bins.push_back(bin);
        });
      }
    }
    return records;
  }

 private:
  [[nodiscard]] int cells() const { return static_cast<int>(job_.dimensions.size()); }
  [[nodiscard]] int bins() const { return job_.model.ratio_bins; }

  template <class T>
  Rows<T> vectors() {
    return memory_.template rows<T>(capacity_, stride_);
  }

  TrialBatch prepare(Int64 first_trial, Int64 wanted) {
    const TrialBatch batch{job_.model.seed, job_.n, first_trial, static_cast<int>(smaller<Int64>(wanted, capacity_))};
    draw_q(backend_, batch, job_.model.q_source, given_q_, unsorted_q_);
    inner_products(backend_, batch, unsorted_q_, unsorted_q_, partials_, sq_norm_);
    if (job_.model.discrete()) {
      set_tie_widths(backend_, batch, unsorted_q_, tie_width_);
    } else {
      backend_.zero(tie_width_, batch.trials);
    }
    if (sorts_q(job_.n)) {
      // The sort destroys its input, and least squares still needs q in the order of the basis's rows.
      if (least_squares_) move_entries(backend_, batch, {}, unsorted_q_, fit_);
      const Rows<Uint32> origin = counter_.sort_q(batch.trials, fit_, q_);
      if (position_.data != nullptr) invert_permutations(backend_, batch, origin, position_);
    }
    if (least_squares_) least_squares_->prepare(batch);
    return batch;
  }

  void project(TrialBatch batch, int cell) {
    const int d = job_.dimensions[cell];
    backend_.zero(outcomes_, batch.trials);
    if (sampler_) sampler_->project(batch, d, cell == 0, q_, sq_norm_, partials_, fit_);
    if (least_squares_) {
      least_squares_->project(d, unsorted_q_, sq_norm_, unsorted_fit_, outcomes_);
      if (sorts_q(job_.n)) move_entries(backend_, batch, position_, unsorted_fit_, fit_);
    }
  }

  void measure(TrialBatch batch) {
    const Comparison values{job_.n, batch.trials, q_, fit_, tie_width_, outcomes_};
    measure_error(backend_, values, sq_norm_);
    if (job_.model.actions > 0)
      measure_best_kept(backend_, values, job_.model.actions, job_.model.maximises, position_);
    counter_.count(values, histogram_);
  }

  // A sampled trial without --actions keeps no positions, and stays in ascending order of q.
  std::vector<double> download_in_original_order(Rows<double> vector, int trial) {
    std::vector<double> stored = to_host(backend_, vector[trial], job_.n);
    if (position_.data == nullptr) return stored;
    std::vector<double> original;
    for (const Uint32 place : to_host(backend_, position_[trial], job_.n)) original.push_back(stored[place]);
    return original;
  }

  std::vector<float> download_basis(BasisBatch basis, int trial) {
    const std::vector<float> stored = to_host(backend_, basis.entries[trial], basis.entries.stride);
    std::vector<float> packed;
    for (Int64 j = 0; j < basis.columns; ++j) {
      const auto column = stored.begin() + j * basis.column_stride();
      packed.insert(packed.end(), column, column + basis.rows);
    }
    return packed;
  }

  Backend& backend_;
  FlipJob job_;
  int capacity_;
  Int64 stride_;
  Memory<Backend> memory_;
  PairCounter<Backend> counter_;
  Rows<double> q_;  // q_ and fit_ are in ascending order of q if sorts_q(n)
  Rows<double> fit_;
  Rows<double> partials_;
  double* sq_norm_;
  double* tie_width_;
  TrialOutcome* outcomes_;
  Rows<BinOutcome> histogram_;
  CellTally* cell_tallies_;
  Rows<BinTally> bin_tallies_;
  std::optional<LeastSquares<Backend>> least_squares_;
  std::optional<Sampler<Backend>> sampler_;
  Rows<double> unsorted_q_;
  Rows<double> unsorted_fit_;
  Rows<Uint32> position_;
  const double* given_q_ = nullptr;
};

}  // namespace qflip
