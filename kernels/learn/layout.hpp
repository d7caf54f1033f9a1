// What a job's learners keep in memory, and in what order.
#pragma once

#include <algorithm>

#include "kernels/learn/least_squares_space.hpp"
#include "kernels/learn/rules/all.hpp"

namespace qflip {

// What a job's Rule declares, for code that is not compiled for each rule.
struct RuleNeeds {
  SecondWeights second = SecondWeights::none;
  bool reports_second = false;
  bool reports_average = false;  // of the weights and the second ones
  bool sums_equations = false;
  bool keeps_inverse = false;
  int memory = 0;

  explicit RuleNeeds(const LearnJob& job) {
    with_rule(job.algorithm, [&]<Algorithm A>(AlgorithmConstant<A>) {
      second = job.rules.target_period > 0 ? SecondWeights::start_as_copy : Rule<A>::second;
      reports_second = std::is_same_v<typename Rule<A>::Estimate, Second>;
      reports_average = std::is_same_v<typename Rule<A>::Estimate, Average>;
      sums_equations = rule_sums_equations<A>;
      keeps_inverse = Rule<A>::keeps_inverse;
      memory = Rule<A>::memory(job);
    });
  }
};

// A loop, because nvcc 12.0 rejects std::ranges::max with a projection.
inline double largest_lambda(const LearnJob& job) {
  double largest = 0;
  for (const LearnerSetting& setting : job.settings) largest = larger(largest, setting.lambda);
  return largest;
}

inline bool keeps_traces(const LearnJob& job) { return largest_lambda(job) > 0; }

inline Layout lay_out_learner(const LearnJob& job) {
  const int size = ParameterShape(job).size();
  const RuleNeeds needs(job);
  Layout layout{.second = size};
  layout.trace = layout.second + (needs.second != SecondWeights::none ? size : 0);
  layout.lag = layout.trace + (needs.sums_equations || keeps_traces(job) ? size : 0);
  layout.visits = layout.lag + (job.rules.average ? size : 0);
  layout.work = layout.visits + (job.rules.counts_visits ? size : 0);
  layout.size = layout.work + (needs.sums_equations ? LeastSquaresArrays::storage(needs.keeps_inverse, size)
                                                    : 2 * Int64{job.rules.hidden});
  return layout;
}

inline int ones_in_each_row(const FeatureTable& features) {
  if (features.kind != FeatureKind::sparse || std::ranges::any_of(features.values, [](double x) { return x != 1; }))
    return 0;
  const int ones = features.first_entry[1];
  const auto differs = [ones](int first, int next) { return next - first != ones; };
  return std::ranges::adjacent_find(features.first_entry, differs) == features.first_entry.end() ? ones : 0;
}

// Of each of the matrices that `entries` holds one after another.
template <class T>
std::vector<T> transposed(const std::vector<T>& entries, Int64 rows, Int64 columns) {
  std::vector<T> result;
  result.reserve(entries.size());
  for (Int64 first = 0; first < std::ssize(entries); first += rows * columns) {
    for (Int64 j = 0; j < columns; ++j) {
      for (Int64 i = 0; i < rows; ++i) result.push_back(entries[first + i * columns + j]);
    }
  }
  return result;
}

// The host takes copies one after another, and SparseModel keeps each feature's together.
inline bool interleaves_copies(const LearnJob& job) {
  return job.features.kind == FeatureKind::sparse && job.features.copies > 0 && job.rules.hidden == 0;
}

template <class T>
std::vector<T> in_host_order(const LearnJob& job, std::vector<T> parameters) {
  if (interleaves_copies(job)) parameters = transposed(parameters, job.features.columns, job.features.copies);
  return parameters;
}

inline std::vector<double> in_engine_order(const LearnJob& job, const std::vector<double>& parameters) {
  return interleaves_copies(job) ? transposed(parameters, job.features.copies, job.features.columns) : parameters;
}

}  // namespace qflip
