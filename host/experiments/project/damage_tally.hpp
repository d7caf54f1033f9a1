// The damage of many fits, summed so that the order in which they come cannot matter.
#pragma once

#include "host/experiments/project/floating_tally.hpp"
#include "host/experiments/project/projector.hpp"

namespace qflip {

class DamageTally {
 public:
  void add(Int64 table, const Damage& damage, int rank);
  DamageTally& operator+=(const DamageTally& other);
  void keep_fit(Fit fit) { first_fit_ = std::move(fit); }

  // Fills in all but the family and d.
  void summarise(ProjectResult& result) const;

  void transfer(Archive& archive) {
    archive(by_table_, regrets_, policy_values_, rank_min_, first_fit_.q, first_fit_.errors);
  }

 private:
  struct TableTally {
    std::array<Moments, measure_count> moments{};
    Int64 trials = 0;
  };

  // One for each run of values that agree to 2⁻¹⁴, so that their number does not grow with the trials.
  struct Bucket {
    double least = INFINITY;
    Int64 count = 0;

    void operator+=(const Bucket& other) { *this = {smaller(least, other.least), count + other.count}; }
  };

  [[nodiscard]] double policy_value_at(Int64 place) const;

  std::map<Int64, TableTally> by_table_;
  std::map<Int64, FloatingTally> regrets_;  // by table
  std::map<double, Bucket> policy_values_;
  int rank_min_ = INT32_MAX;
  Fit first_fit_;
};

}  // namespace qflip
