// The boundary between the host and a back end. Everything that crosses it is plain host data.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/fits/job.hpp"
#include "kernels/flips/job.hpp"
#include "kernels/landscape/job.hpp"
#include "kernels/learn/job.hpp"
#include "kernels/random/philox.hpp"

namespace qflip {

struct DeviceInfo {
  bool is_gpu = false;
  std::string name;
  std::vector<std::string> libraries;
};

// How many problems an engine holds at once, and the memory that takes.
struct BatchPlan {
  int capacity = 0;
  Int64 bytes = 0;
};

enum class Ceiling : std::uint8_t { float_gemm, double_gemm, memory };

// Runs to its end, and returns the flops that it did or the bytes that it moved.
using Burst = std::function<double()>;

// Runs one primitive on host data, so that `doctor` and the tests can hold every back end to the same contract.
// Each vector holds `problems` equal parts, one after another.
class Primitives {
 public:
  struct Sorted {
    std::vector<double> keys;
    std::vector<Uint32> origin;
  };

  struct Products {
    std::vector<double> product;  // G·weights
    std::vector<float> gradient;  // Gᵀ·residual
    std::vector<float> solved;    // (GᵀG)⁻¹·gradient
    std::vector<int> factor_failed;
  };

  virtual ~Primitives() = default;
  virtual std::vector<RandomBlock> random_blocks(const RandomStream& stream, Int64 first, int count) = 0;
  virtual Sorted sort(int problems, const std::vector<double>& keys) = 0;
  virtual std::vector<TrialOutcome> count_pairs(int problems, const std::vector<double>& ascending_q,
                                                const std::vector<double>& fit) = 0;
  virtual Products linear_algebra(int problems, const std::vector<float>& bases, const std::vector<double>& weights,
                                  const std::vector<double>& residuals) = 0;

  // For `bench`. A copy works on `bytes` of memory.
  virtual Burst burst(Ceiling ceiling, Int64 bytes) = 0;
};

class Device {
 public:
  virtual ~Device() = default;
  [[nodiscard]] virtual DeviceInfo info() const = 0;
  [[nodiscard]] virtual Int64 free_memory() const = 0;
  virtual Primitives& primitives() = 0;

  // The batch that runs best. It is a single trial, and may exceed free_memory(), if nothing more fits.
  virtual BatchPlan plan_flips(const FlipJob& job, Int64 trials) = 0;
  virtual std::unique_ptr<FlipEngine> flip_engine(const FlipJob& job, int capacity) = 0;

  // These jobs must outlive their engines.
  virtual WavePlan plan_learning(const LearnJob& job, Int64 most_learners) = 0;
  virtual std::unique_ptr<LearnEngine> learn_engine(const LearnJob& job, WavePlan plan) = 0;
  virtual BatchPlan plan_fits(const FitJob& job, Int64 trials) = 0;
  virtual std::unique_ptr<FitEngine> fit_engine(const FitJob& job, int capacity) = 0;
  virtual BatchPlan plan_landscape(const LandscapeJob& job, Int64 starts) = 0;
  virtual std::unique_ptr<LandscapeEngine> landscape_engine(const LandscapeJob& job, int capacity) = 0;
};

}  // namespace qflip
