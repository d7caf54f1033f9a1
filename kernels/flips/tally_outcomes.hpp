// Adds a batch's outcomes to its cells' tallies, where they were computed.
#pragma once

#include "kernels/flips/trials.hpp"

namespace qflip {

// Each of a cell's tallies takes a share of the trials.
template <class Backend>
void tally_outcomes(Backend& backend, int trials, CellGroup group, Rows<TrialOutcome> all, Rows<CellTally> tallies) {
  constexpr int columns = 7;
  const int share = divide_up(trials, static_cast<int>(tallies.stride));
  const Grid grid{.problems = group.count, .width = share, .parts = divide_up(trials, share) * columns};
  backend.launch(grid, [=] QFLIP_KERNEL(auto& team, int cell, int part) {
    const int first = part / columns * share;
    const int count = smaller(share, trials - first);
    const TrialOutcome* outcomes = all[cell] + first;
    CellTally& sums = tallies[group.first + cell][part / columns];
    const auto add = [&](Moments& moments, Uint64 TrialOutcome::* field) {
      tally(team, count, moments, [&](int trial) { return outcomes[trial].*field; });
    };
    switch (part % columns) {
      case 0: return add(sums.flips, &TrialOutcome::flips);
      case 1: return add(sums.tied, &TrialOutcome::tied);
      case 2: return add(sums.sq_error, &TrialOutcome::sq_error);
      case 3: return add(sums.best_kept, &TrialOutcome::best_kept);
      case 4: return add(sums.rank_deficient, &TrialOutcome::rank_deficient);
      case 5: return add(sums.stable_solves, &TrialOutcome::stable_solves);
      default:
        return tally(team, count, sums.root_error, [&](int trial) {
          return to_share_units(std::sqrt(static_cast<double>(outcomes[trial].sq_error) * share_unit));
        });
    }
  });
}

template <class Backend>
void tally_bins(Backend& backend, int trials, CellGroup group, Rows<BinOutcome> histograms, Rows<BinTally> tallies) {
  backend.launch(
      {group.count, trials, static_cast<int>(tallies.stride)}, [=] QFLIP_KERNEL(auto& team, int cell, int bin) {
        BinTally& sums = tallies[group.first + cell][bin];
        const auto counts = [&](int trial) { return histograms[trial * group.count + cell][bin]; };
        tally(team, trials, sums.pairs, [&](int trial) { return counts(trial).pairs; });
        tally(team, trials, sums.flips, [&](int trial) { return counts(trial).flips; });
        tally(team, trials, sums.unflipped, [&](int trial) { return counts(trial).pairs - counts(trial).flips; });
      });
}

}  // namespace qflip
