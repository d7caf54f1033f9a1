// What a flip engine is asked, and what it answers.
#pragma once

#include <memory>
#include <vector>

#include "kernels/tally.hpp"

namespace qflip {

enum class Method : std::uint8_t { lstsq, sample };
enum class Basis : std::uint8_t { gaussian, rademacher, uniform, sparse };
enum class QSource : std::uint8_t { uniform, normal, exponential, given };

// Everything about a trial but its size.
struct FlipModel {
  Uint64 seed = 0;
  Method method = Method::lstsq;
  Basis basis = Basis::gaussian;
  double density = 0.1;  // of non-zeros in a sparse basis
  bool intercept = false;
  QSource q_source = QSource::uniform;
  int ratio_bins = 0;      // 0: no histogram
  int actions = 0;         // 0: entries are not grouped into states
  bool maximises = false;  // a state's best action has its largest value

  // Discrete bases give true ties and true rank deficiency.
  [[nodiscard]] bool discrete() const { return basis == Basis::rademacher || basis == Basis::sparse; }
};

// With discrete bases, fitted values closer than this share of ‖q‖ differ only by rounding, and so are equal.
inline constexpr double discrete_tie_width = 4e-12;

// All the cells of one N.
struct FlipJob {
  FlipModel model;
  int n = 0;
  std::vector<int> dimensions;                         // ascending
  std::shared_ptr<const std::vector<double>> given_q;  // for QSource::given; its largest magnitude is near 1

  [[nodiscard]] bool solves() const { return model.method == Method::lstsq; }
};

struct TrialOutcome {
  Uint64 flips;
  Uint64 tied;
  Uint64 sq_error;   // ‖q̂−q‖²/‖q‖², in share units
  Uint64 best_kept;  // in share units
  Uint64 rank_deficient;
  Uint64 stable_solves;
};

struct BinOutcome {
  Uint64 pairs;
  Uint64 flips;
};

struct CellTally {
  Moments flips;
  Moments tied;
  Moments sq_error;
  Moments root_error;
  Moments best_kept;
  Moments rank_deficient;
  Moments stable_solves;

  CellTally& operator+=(const CellTally& other) {
    flips += other.flips;
    tied += other.tied;
    sq_error += other.sq_error;
    root_error += other.root_error;
    best_kept += other.best_kept;
    rank_deficient += other.rank_deficient;
    stable_solves += other.stable_solves;
    return *this;
  }

  bool operator==(const CellTally&) const = default;

  void transfer(auto& archive) {
    archive("flips", flips)("tied", tied)("sq_error", sq_error)("root_error", root_error)("best_kept", best_kept);
    archive("rank_deficient", rank_deficient)("stable_solves", stable_solves);
  }
};

// With the moments of the flips, the pairs and their difference, a ratio's standard error follows.
struct BinTally {
  Moments pairs;
  Moments flips;
  Moments unflipped;

  BinTally& operator+=(const BinTally& other) {
    pairs += other.pairs;
    flips += other.flips;
    unflipped += other.unflipped;
    return *this;
  }

  bool operator==(const BinTally&) const = default;
  void transfer(auto& archive) { archive("pairs", pairs)("flips", flips)("unflipped", unflipped); }
};

struct FlipTallies {
  std::vector<CellTally> cells;
  std::vector<BinTally> bins;  // by cell, then bin

  bool operator==(const FlipTallies&) const = default;
};

// One trial in full, for checking against a reference.
struct TrialRecord {
  std::vector<double> q;
  std::vector<float> basis;               // column-major, N × the largest d; empty if the engine keeps none
  std::vector<std::vector<double>> fits;  // by cell
  std::vector<TrialOutcome> outcomes;     // by cell
  std::vector<BinOutcome> bins;           // by cell, then bin
};

// Holds the memory for one job. One thread uses it at a time.
class FlipEngine {
 public:
  virtual ~FlipEngine() = default;
  virtual FlipTallies run(Int64 first_trial, Int64 trials) = 0;
  virtual std::vector<TrialRecord> inspect(Int64 first_trial, Int64 trials) = 0;
};

// The trials that are in flight together.
struct TrialBatch {
  Uint64 seed;
  int n;
  Int64 first_trial;
  int trials;
  const int* listed = nullptr;  // if the trials are not consecutive, how far each is from the first

  [[nodiscard]] QFLIP_HOST_DEVICE Int64 number_of(int trial) const {
    return first_trial + (listed == nullptr ? trial : listed[trial]);
  }
};

}  // namespace qflip
