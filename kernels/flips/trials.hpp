// The parts that a flip engine is put together from.
#pragma once

#include <span>

#include "kernels/flips/job.hpp"
#include "kernels/parallel/launch.hpp"
#include "kernels/random/philox.hpp"

namespace qflip {

// What every part is built from. It lasts only while they are built.
template <class Backend>
struct FlipSetup {
  Backend& backend;
  Memory<Backend>& memory;
  const FlipJob& job;
  int capacity;  // trials in a batch

  [[nodiscard]] Int64 stride() const { return round_up(job.n, 4 * random_tile); }

  // Vectors of N entries.
  template <class T>
  [[nodiscard]] Rows<T> vectors(int per_trial = 1) const {
    return memory.template rows<T>(Int64{capacity} * per_trial, stride());
  }

  // Null unless q is given.
  [[nodiscard]] const double* given_q() const { return job.given_q ? memory.copy_of(backend, *job.given_q) : nullptr; }
};

// Consecutive cells that are in flight together. A *problem* is one cell of one trial, numbered trial·count + cell.
struct CellGroup {
  int first;
  int count;

  // One cell's rows, by trial, from rows by problem.
  template <class T>
  [[nodiscard]] Rows<T> of_cell(Rows<T> by_problem, int cell) const {
    return {by_problem[cell], by_problem.stride * count};
  }
};

// Where a group's results go. The outcomes start as zeros.
struct GroupResults {
  Rows<TrialOutcome> outcomes;  // by cell, then trial
  Rows<BinOutcome> histograms;  // by problem
};

// Takes a batch of trials from their random numbers to their outcomes.
class Trials {
 public:
  virtual ~Trials() = default;
  [[nodiscard]] virtual int group_size() const { return 1; }
  virtual void prepare(TrialBatch batch) = 0;

  // `records` is empty, or has one for each trial, to which this adds q, the basis if it is kept, and the fits.
  virtual void measure(TrialBatch batch, CellGroup group, GroupResults results, std::span<TrialRecord> records) = 0;
};

// Projects q on random bases.
class Fitter {
 public:
  virtual ~Fitter() = default;
  [[nodiscard]] virtual int group_size() const { return 1; }
  virtual void prepare(TrialBatch batch, Rows<double> q) = 0;
  virtual void project(TrialBatch batch, CellGroup group, Rows<double> q, Rows<double> fits,
                       Rows<TrialOutcome> outcomes) = 0;

  // Column-major, or empty if bases are not kept.
  virtual std::vector<float> download_basis(int /*trial*/) { return {}; }
};

// Compares fits with q, both in their original order.
class Counter {
 public:
  virtual ~Counter() = default;
  virtual void prepare(TrialBatch /*batch*/, Rows<double> /*q*/) {}

  // May destroy the fits.
  virtual void count(TrialBatch batch, CellGroup group, Rows<double> q, Rows<double> fits, GroupResults results) = 0;
};

template <class Backend>
void record_fits(Backend& backend, TrialBatch batch, CellGroup group, Rows<double> q, Rows<double> fits,
                 std::span<TrialRecord> records) {
  for (Int64 trial = 0; trial < std::ssize(records); ++trial) {
    records[trial].q = to_host(backend, q[trial], batch.n);
    for (int cell = 0; cell < group.count; ++cell)
      records[trial].fits.push_back(to_host(backend, group.of_cell(fits, cell)[trial], batch.n));
  }
}

}  // namespace qflip
