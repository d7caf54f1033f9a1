#include "host/experiments/project/damage_tally.hpp"

namespace qflip {

void DamageTally::add(Int64 table, const Damage& damage, int rank) {
  TableTally& tally = by_table_[table];
  for (int k = 0; k < measure_count; ++k) {
    const Uint128 units = to_share_units(damage.shares[k]);
    tally.moments[k] += {units, units * units};
  }
  ++tally.trials;
  regrets_[table].add(damage.regret);
  const double value = damage.policy_value;
  policy_values_[std::bit_cast<double>(std::bit_cast<Uint64>(value) >> 38 << 38)] += {value, 1};
  rank_min_ = std::min(rank_min_, rank);
}

DamageTally& DamageTally::operator+=(const DamageTally& other) {
  for (const auto& [table, added] : other.by_table_) {
    TableTally& tally = by_table_[table];
    for (int k = 0; k < measure_count; ++k) tally.moments[k] += added.moments[k];
    tally.trials += added.trials;
  }
  for (const auto& [table, added] : other.regrets_) regrets_[table] += added;
  for (const auto& [key, bucket] : other.policy_values_) policy_values_[key] += bucket;
  rank_min_ = std::min(rank_min_, other.rank_min_);
  if (first_fit_.q.empty()) first_fit_ = other.first_fit_;
  return *this;
}

double DamageTally::policy_value_at(Int64 place) const {
  auto entry = policy_values_.begin();
  for (; place >= entry->second.count; ++entry) place -= entry->second.count;
  return entry->second.least;
}

void DamageTally::summarise(ProjectResult& result) const {
  for (const auto& [table, tally] : by_table_) result.trials += tally.trials;
  if (result.trials == 0) return;
  if (result.trials == 1) result.only_fit = first_fit_;
  result.rank_min = rank_min_;
  result.policy_value_median = (policy_value_at((result.trials - 1) / 2) + policy_value_at(result.trials / 2)) / 2;
  for (int k = 0; k < measure_count; ++k) {
    RunningVariance between;
    for (const auto& [table, tally] : by_table_) {
      result.estimates[k] = estimate_mean(tally.moments[k], tally.trials, share_unit);
      between += {1, result.estimates[k].mean, 0};
    }
    if (by_table_.size() > 1) result.estimates[k] = {between.mean, std::nullopt, standard_error(between)};
  }
  FloatingTally mean_regrets;
  for (const auto& [table, regrets] : regrets_) {
    result.regret = regrets.estimate();
    mean_regrets.add(result.regret.mean);
  }
  if (regrets_.size() > 1) result.regret = mean_regrets.estimate();
}

}  // namespace qflip
