// `--method lstsq`: draws q, has a fitter project it, and has a counter compare the two.
#pragma once

#include <utility>

#include "kernels/flips/draw.hpp"
#include "kernels/flips/trials.hpp"

namespace qflip {

template <class Backend>
class SolvedTrials final : public Trials {
 public:
  SolvedTrials(const FlipSetup<Backend>& setup, std::unique_ptr<Fitter> fitter, std::unique_ptr<Counter> counter)
      : backend_(setup.backend),
        source_(setup.job.model.q_source),
        fitter_(std::move(fitter)),
        counter_(std::move(counter)),
        given_q_(setup.given_q()),
        q_(setup.template vectors<double>()),
        fits_(setup.template vectors<double>(fitter_->group_size())) {}

  [[nodiscard]] int group_size() const override { return fitter_->group_size(); }

  void prepare(TrialBatch batch) override {
    draw_q(backend_, batch, source_, given_q_, q_);
    counter_->prepare(batch, q_);
    fitter_->prepare(batch, q_);
  }

  void measure(TrialBatch batch, CellGroup group, GroupResults results, std::span<TrialRecord> records) override {
    fitter_->project(batch, group, q_, fits_, results.outcomes);
    record_fits(backend_, batch, group, q_, fits_, records);
    for (int trial = 0; trial < std::ssize(records); ++trial) records[trial].basis = fitter_->download_basis(trial);
    counter_->count(batch, group, q_, fits_, results);
  }

 private:
  Backend& backend_;
  QSource source_;
  std::unique_ptr<Fitter> fitter_;
  std::unique_ptr<Counter> counter_;
  const double* given_q_;
  Rows<double> q_;
  Rows<double> fits_;
};

}  // namespace qflip
