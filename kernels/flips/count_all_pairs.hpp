// Counts flips by looking at every pair, which is fastest for small N.
#pragma once

#include "kernels/flips/measures.hpp"

namespace qflip {

// Each pair is met twice and counted when q puts it in ascending order. The loops are then rectangular, and vectorise.
template <class Backend>
void count_all_pairs(Backend& backend, Comparison values) {
  backend.launch({values.trials, values.n}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    const double* q = values.q[trial];
    const double* fit = values.fit[trial];
    const double width = values.tie_width[trial];
    const int n = values.n;
    // The low half counts flips, and the high half pairs that flip or tie.
    const Uint64 both = team.sum(n, [&](int j) {
      Int64 flips = 0;
      Int64 unkept = 0;
      for (int i = 0; i < n; ++i) {
        const bool ascending = q[j] - q[i] > width;
        const double fall = fit[i] - fit[j];
        flips += ascending & (fall > width);
        unkept += ascending & (fall >= -width);
      }
      return static_cast<Uint64>(unkept << 32 | flips);
    });
    if (team.leads()) {
      values.outcomes[trial].flips = static_cast<Uint32>(both);
      values.outcomes[trial].tied = (both >> 32) - static_cast<Uint32>(both);
    }
  });
}

// bins × smaller/larger. Its floor is a pair's bin, but equal values (0/0 too) belong to the last.
QFLIP_SHARED double scaled_ratio(double low, double high, int bins) { return bins * low / high; }

// A bin is two counters, which hold the pairs that do not and do flip until the last step.
template <class Backend>
void bin_all_pairs(Backend& backend, Comparison values, int bins, Rows<BinOutcome> histogram) {
  backend.launch({values.trials, values.n / 2}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    const double* q = values.q[trial];
    const double* fit = values.fit[trial];
    const double width = values.tie_width[trial];
    const double last_bin = bins - 1;
    BinOutcome* counts = histogram[trial];
    team.for_each(bins, [&](int bin) { counts[bin] = {}; });
    team.sync();
    for (int offset = 1; offset < values.n; ++offset) {
      team.count_into(reinterpret_cast<Uint64*>(counts), values.n - offset, [=](int i) {
        const int j = i + offset;
        const double ratio = scaled_ratio(smaller(q[i], q[j]), larger(q[i], q[j]), bins);
        const double rise = q[j] - q[i];
        const double fall = fit[i] - fit[j];
        const bool flipped = larger(smaller(rise, fall), -larger(rise, fall)) > width;
        return static_cast<int>(2 * std::floor(smaller(ratio, last_bin)) + (flipped ? 1.0 : 0.0));
      });
    }
    team.sync();
    team.for_each(bins, [&](int bin) { counts[bin].pairs += counts[bin].flips; });
  });
}

}  // namespace qflip
