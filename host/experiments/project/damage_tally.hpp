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

  void transfer(auto& archive) {
    archive("by_table", by_table_)("regrets", regrets_)("policy_values", policy_values_)("rank_min", rank_min_);
    archive("first_fit", first_fit_.q)("first_fit_errors", first_fit_.errors);
  }

 private:
  struct TableTally {
    std::array<Moments, measure_count> moments{};
    Int64 trials = 0;

    void transfer(auto& archive) {
      constexpr std::array names = {"rel_sq_error", "rel_rmse", "flip",         "tied",          "changed",
                                    "regret_over",  "all_kept", "never_finish", "may_not_finish"};
      static_assert(names.size() == measure_count);
      for (int k = 0; k < measure_count; ++k) archive(names[k], moments[k]);
      archive("trials", trials);
    }
  };

  // One for each run of values that agree to 2⁻¹⁴, so that their number does not grow with the trials.
  struct Bucket {
    double least = INFINITY;
    Int64 count = 0;

    void operator+=(const Bucket& other) { *this = {smaller(least, other.least), count + other.count}; }
    void transfer(auto& archive) { archive("least", least)("count", count); }
  };

  [[nodiscard]] double policy_value_at(Int64 place) const;

  std::map<Int64, TableTally> by_table_;
  std::map<Int64, FloatingTally> regrets_;  // by table
  std::map<double, Bucket> policy_values_;
  int rank_min_ = INT32_MAX;
  Fit first_fit_;
};

}  // namespace qflip
