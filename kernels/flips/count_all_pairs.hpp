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
        const bool ascending = q[j] > q[i];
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
QFLIP_HOST_DEVICE double scaled_ratio(double low, double high, int bins) { return bins * low / high; }

// Twice a pair's bin, and one more if it flips. `fall` is the first entry's fit less the second's.
QFLIP_HOST_DEVICE int bin_slot(double first_q, double second_q, double fall, double width, int bins) {
  const double ratio = scaled_ratio(smaller(first_q, second_q), larger(first_q, second_q), bins);
  const bool flipped = ((second_q > first_q ? fall : -fall) > width) & (second_q != first_q);
  return static_cast<int>(2 * std::floor(smaller(ratio, bins - 1.0)) + (flipped ? 1.0 : 0.0));
}

// A bin is two counters, which hold the pairs that do not and do flip until the last step.
template <class Backend>
void bin_all_pairs(Backend& backend, Comparison values, int bins, Rows<BinOutcome> histogram) {
  backend.launch({values.trials, values.n / 2}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    const double* q = values.q[trial];
    const double* fit = values.fit[trial];
    const double width = values.tie_width[trial];
    BinOutcome* counts = histogram[trial];
    team.for_each(bins, [&](int bin) { counts[bin] = {}; });
    team.sync();
    for (int offset = 1; offset < values.n; ++offset) {
      team.count_into(reinterpret_cast<Uint64*>(counts), values.n - offset,
                      [=](int i) { return bin_slot(q[i], q[i + offset], fit[i] - fit[i + offset], width, bins); });
    }
    team.sync();
    team.for_each(bins, [&](int bin) { counts[bin].pairs += counts[bin].flips; });
  });
}

}  // namespace qflip
