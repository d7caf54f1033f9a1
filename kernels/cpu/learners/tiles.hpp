// Tile coding with the usual number of tilings. Its loops unroll, and the features' values need no loads.
#pragma once

#include "kernels/cpu/simd.hpp"
#include "kernels/learn/learner.hpp"

namespace qflip::cpu {

inline constexpr int usual_tilings = 8;

// Gives what a SparseModel does, to the bit, where every row is that many ones.
struct TileModel : SoloModel {
  const int* columns;
  int copies;

  explicit TileModel(const FeatureView& features) : columns(features.column), copies(larger(features.copies, 1)) {
    assert(features.ones == usual_tilings);
  }

  template <class Team, class Real>
  Real value(Team& /*team*/, Site site, const Real* weights) const {
    Real sum = 0;
    gradient(site, [&](int place, auto) { sum += weights[place]; });
    return sum;
  }

  template <class Emit>
  void gradient(Site site, Emit emit) const {
    const int* own = columns + Int64{site.row} * usual_tilings;
    unroll<usual_tilings>([&](int k) { emit(own[k] * copies + site.block, [](int) { return 1.0; }); });
  }
};

bool has_usual_tilings(const LearnJob& job);

// As advance_learners does. Returns false, having done nothing, for any other job.
bool advance_on_tiles(const LearnJob& job, const LearnView& view, Stretch stretch);

}  // namespace qflip::cpu
