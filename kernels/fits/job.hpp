// Weighted least-squares fits of Q-tables on random feature sets: what the engine is asked, and what it answers.
//
// A table is `actions` vectors of `rows` values. Feature j is shape_j[row] × mixing[action][group_j]. On a track a row
// is a state, and a Gaussian factors in this way. Anything else has one "action", and a row for each pair.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/aligned_vector.hpp"
#include "kernels/fits/damage.hpp"

namespace qflip {

inline constexpr int track_axes = 4;
inline constexpr int track_groups = 9;  // a Gaussian is centred on one of the nine accelerations

// On a track, a Gaussian's shape is the product of a factor for each axis, and an axis has few levels to be centred on.
// Elsewhere it is centred on a state, and belongs to one action.
struct Centre {
  std::array<int, track_axes> levels;  // counted from the axis's lowest
  int group;
  int state;
  int action;
};

// The points that Gaussians may be centred on: states or, on a track, cells × velocities × accelerations.
struct CentreGrid {
  Int64 size = 0;
  int picks = 0;
  int copies = 1;  // of each pick: off a track, one for each action
  int speeds = 0;  // along one axis
  int track_columns = 0;
};

// `next` is a state, or the number of states for the episode's end, or one more for a new draw of a start state.
struct StepOutcome {
  double probability;
  int next;
};

// All that it takes to evaluate a policy. A table without an MDP has no starts.
struct FitDynamics {
  double gamma = 1;
  std::vector<int> starts;
  std::vector<double> start_probabilities;
  std::vector<int> first_outcome;  // by pair
  std::vector<StepOutcome> outcomes;
  std::vector<double> costs;  // expected, by pair
};

// Multiplying by `unit` brings a table's values near 1, so that their squares neither overflow nor vanish.
struct TableScale {
  double unit;
  double sq_norm;  // weighted, in those units
};

struct FitJob {
  Uint64 seed = 0;
  bool gaussians = true;  // otherwise the features are independent normals
  int rows = 0;
  int actions = 1;
  int columns = 0;
  int tables = 1;    // trial t fits table t % tables
  double width = 1;  // off a track
  // All of these have vectors of stride() values, padded with zeros.
  AlignedVector<double> factors;        // on a track
  std::vector<std::array<int, 2>> ids;  // off a track: each row's state and action
  AlignedVector<double> targets;        // by table, then action
  AlignedVector<double> target_errors;  // likewise
  AlignedVector<double> weights;        // by table
  std::vector<double> mixing;           // by action, then group
  // On a track: the index of each axis's first factor and, if they are tabulated, the terms of ΦᵀWΦ.
  std::array<int, track_axes> first_factor{};
  std::array<int, track_axes> midpoint_steps{};
  std::vector<double> midpoint_sums;  // by table, then each axis's sum of two levels
  std::vector<double> separations;    // by axis, then the difference of two levels
  CentreGrid grid;
  std::vector<int> cells;  // on a track, those that can be driven on

  // The weight w of a feature φ has the error rounding·|w| + noise/‖φ‖, as in host/experiments/project/fit.hpp.
  double rounding = 0;
  std::vector<double> noise;       // by table, then copy
  std::vector<TableScale> scales;  // by table
  std::vector<int> first_pair;     // by state, and one more
  double regret_threshold = 0;
  FitDynamics dynamics;

  [[nodiscard]] int states() const { return static_cast<int>(first_pair.size()) - 1; }
  [[nodiscard]] int stride() const { return round_up(rows, 8); }

  // Of any one state.
  [[nodiscard]] int most_actions() const {
    int most = 0;
    for (int state = 0; state < states(); ++state) most = larger(most, first_pair[state + 1] - first_pair[state]);
    return most;
  }
};

// How far an engine took a trial. The host does the rest.
enum class FitStage : std::uint8_t {
  unsolved,  // the features are too near dependence
  fitted,
  measured,  // its damage is known
  evaluated  // and so is its policy's value, if it has a policy
};

struct PolicyOutcome {
  bool can_end = false;
  bool surely_ends = false;
  double value = 0;
};

struct FitOutcome {
  FitStage stage = FitStage::unsolved;
  int greedy_row = 0;  // in the batch's `greedy`, if it was only measured
  StateDamage damage{};
  PolicyOutcome policy;
};

struct FitBatch {
  std::vector<FitOutcome> outcomes;
  std::vector<Uint64> greedy;  // by row, then state: bit k is set if the fit may choose the state's kth action
  std::vector<double> fits;    // by trial, then action
  std::vector<double> errors;  // likewise
};

class FitEngine {
 public:
  virtual ~FitEngine() = default;
  // At most a batch. It has the fits and their errors if `keeps_fits`, or if the engine does not measure damage.
  virtual FitBatch run(Int64 first_trial, int trials, bool keeps_fits) = 0;
};

// The argument of a back end's WeightedGram. Matrices are column-major with `stride` rows, a multiple of 8.
struct WeightedBatch {
  Rows<double> matrices;
  Rows<const double> weights;  // problem p takes row (first_table + p) % tables
  int first_table;
  int tables;
  int stride;
  int columns;
  int problems;

  [[nodiscard]] QFLIP_HOST_DEVICE int table_of(int problem) const { return (first_table + problem) % tables; }
  [[nodiscard]] QFLIP_HOST_DEVICE double* column(int problem, Int64 index) const {
    return matrices[problem] + index * stride;
  }
  [[nodiscard]] QFLIP_HOST_DEVICE int gram_stride() const { return round_up(columns, 8); }
};

}  // namespace qflip
