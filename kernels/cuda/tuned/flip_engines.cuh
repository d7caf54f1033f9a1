// A GPU's fast engines for flips, in the order in which they are tried.
#pragma once

#include <numeric>

#include "kernels/cuda/tuned/block_fitter.cuh"
#include "kernels/cuda/tuned/block_merge.cuh"
#include "kernels/cuda/tuned/code_sort.cuh"
#include "kernels/cuda/tuned/inverse_factor.cuh"
#include "kernels/cuda/tuned/warp_sampler.cuh"
#include "kernels/flips/engines.hpp"
#include "kernels/flips/merging_sorter.hpp"

namespace qflip::cuda {

template <class Backend>
using CodeSorter = MergingSorter<Backend, CodeSort<Backend>, BlockMerge<Backend>>;

inline bool fits_a_warp(const FlipJob& job) { return job.n <= most_in_a_warp; }

inline std::string counting_instance(const FlipJob& job) {
  if (!fits_a_warp(job)) return "codes";
  return std::to_string(entries_per_lane(job.n)) + (job.model.ratio_bins > most_block_bins ? " with many bins" : "");
}

// The limits keep each launch under about 100 ms on a modest card.
template <class Backend>
Int64 most_counted_trials(const FlipJob& job, Int64 cells_at_once) {
  const Int64 n = job.n;
  if (!fits_a_warp(job)) return smaller(most_flip_trials<Backend>(job), most_coded_entries / n);
  // Where values tie, or pairs go into bins, a warp may look at every pair.
  const bool all_pairs = job.model.discrete() || job.model.q_source == QSource::given || job.model.ratio_bins > 0 ||
                         (job.model.intercept && job.dimensions.front() == 1);
  return smaller<Int64>(Backend::most_samples, (all_pairs ? 4'000'000'000 / n : 1 << 28) / n / cells_at_once);
}

template <class Backend>
std::unique_ptr<Trials> counted_quickly(const FlipSetup<Backend>& setup, std::unique_ptr<Fitter> fitter) {
  std::unique_ptr<Counter> counter;
  if (fits_a_warp(setup.job)) {
    counter = std::make_unique<WarpCounter<Backend>>(setup);
  } else {
    counter = std::make_unique<SortingCounter<Backend, CodeSorter<Backend>>>(setup);
  }
  return std::make_unique<SolvedTrials<Backend>>(setup, std::move(fitter), std::move(counter));
}

template <class Backend>
FlipEngineType warp_sample_engine(Backend& backend) {
  return flip_engine(
      backend,
      FlipEngineType{.name = "warp-sample",
                     .suits = [](const FlipJob& job) { return !job.solves() && fits_a_warp(job); },
                     .instance = counting_instance},
      [](const FlipSetup<Backend>& setup) { return std::make_unique<WarpSampler<Backend>>(setup); },
      [](const FlipJob& job) { return most_counted_trials<Backend>(job, WarpSampler<Backend>::group_size_for(job)); });
}

template <class Backend>
FlipEngineType long_sample_engine(Backend& backend) {
  return flip_engine(
      backend,
      FlipEngineType{.name = "long-sample",
                     .suits = [](const FlipJob& job) { return !job.solves() && !fits_a_warp(job); }},
      [](const FlipSetup<Backend>& setup) {
        return std::make_unique<SampledTrials<Backend, CodeSorter<Backend>>>(setup);
      },
      [](const FlipJob& job) { return most_counted_trials<Backend>(job, 1); });
}

template <class Backend>
FlipEngineType block_fit_engine(Backend& backend) {
  return flip_engine(
      backend,
      FlipEngineType{
          .name = "block-fit",
          .suits = fits_a_block,
          .instance =
              [](const FlipJob& job) { return std::to_string(block_width(job)) + ", " + counting_instance(job); }},
      [](const FlipSetup<Backend>& setup) {
        return counted_quickly(setup, std::make_unique<BlockFitter<Backend>>(setup));
      },
      [](const FlipJob& job) {
        const Int64 cells = std::ssize(job.dimensions);
        return smaller(most_counted_trials<Backend>(job, cells), launch_work / 10 / cells / job.n / block_width(job));
      });
}

// Cholesky is the inverse factor or the library's. `factor_rounds` says whether tensor cores may form the factor too.
template <class Cholesky, class Backend>
FlipEngineType grid_engine(Backend& backend, FlipEngineType type, int most_cells, bool factor_rounds) {
  const auto strategy = [=](const FlipJob& job) {
    const TensorCores use = factor_rounds ? TensorCores::for_gram_and_factor : TensorCores::for_gram;
    const bool rounds = Conditioning(job).allows_tensor_gram();
    return Strategy{most_cells, true, rounds ? (factor_rounds ? 2 : 1) : 0, rounds ? use : TensorCores::unused};
  };
  type.instance = counting_instance;
  return flip_engine(
      backend, type,
      [=](const FlipSetup<Backend>& setup) {
        return counted_quickly(
            setup, std::make_unique<LeastSquares<Backend, Cholesky, CellProducts>>(setup, strategy(setup.job)));
      },
      [=](const FlipJob& job) {
        const Int64 cells = smaller<Int64>(std::ssize(job.dimensions), most_cells);
        const Int64 d = job.dimensions.back();
        // The first bound is for the Gram matrix in float32, and the second for a product in float64.
        return std::min({20 * launch_work / job.n / d / d, launch_work / cells / job.n / d,
                         most_flip_trials<Backend>(job), most_counted_trials<Backend>(job, cells)});
      });
}

// cuSOLVER's factor takes a third of the arithmetic of the inverse, but has more latency, and solves a cell at a time.
// These are microseconds on an H100.
inline bool favours_library_factor(const FlipJob& job) {
  const double d = job.dimensions.back();
  return 2e-8 * d * d * d > 0.35 * d + 0.37 * std::accumulate(job.dimensions.begin(), job.dimensions.end(), 0.0);
}

template <class Backend>
std::vector<FlipEngineType> fast_flip_engines(Backend& backend) {
  // cuBLAS's batched products take matrices of 32-bit size.
  const auto batches = [](const FlipJob& job) {
    return job.solves() && BasisBatch::storage(job.n, job.dimensions.back() + 8) <= INT32_MAX;
  };
  const auto allows_rounding = [=](const FlipJob& job) {
    return batches(job) && Conditioning(job).allows_tensor_factor();
  };
  const auto is_wide = [](const FlipJob& job) { return job.dimensions.back() >= 512; };
  return {
      warp_sample_engine(backend),
      long_sample_engine(backend),
      block_fit_engine(backend),
      grid_engine<InverseFactor<Backend>>(backend, {"grid-tf32", allows_rounding, is_wide}, 32, true),
      grid_engine<typename Backend::Cholesky>(backend, {"grid-cusolver", batches, favours_library_factor}, 1, false),
      grid_engine<InverseFactor<Backend>>(backend, {"grid", batches}, 32, false)};
}

}  // namespace qflip::cuda
