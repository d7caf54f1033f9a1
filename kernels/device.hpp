// The boundary between the host and a back end. Everything that crosses it is plain host data.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "kernels/engines.hpp"
#include "kernels/fits/job.hpp"
#include "kernels/flips/job.hpp"
#include "kernels/landscape/job.hpp"
#include "kernels/random/philox.hpp"

namespace qflip {

// In kernels/learn/job.hpp.
struct LearnJob;
struct WavePlan;
class LearnEngine;

struct DeviceInfo {
  bool is_gpu = false;
  std::string name;
  std::vector<std::string> libraries;
  std::string uuid;  // of a GPU, whatever number a process knows it by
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

using FlipEngineType = EngineType<FlipJob, FlipEngine>;
using FitEngineType = EngineType<FitJob, FitEngine>;
using LearnEngineType = EngineType<LearnJob, LearnEngine, WavePlan>;
using LandscapeEngineType = EngineType<LandscapeJob, LandscapeEngine>;

// What the host has found out about a device's engines.
struct EngineHistory {
  std::mutex mutex;
  std::map<std::string, std::string> problems;  // from each self-check that has run; empty if it passed
  std::set<std::string> used;
};

class Device {
 public:
  std::vector<FlipEngineType> flip_engines;
  std::vector<FitEngineType> fit_engines;
  std::vector<LearnEngineType> learn_engines;
  std::vector<LandscapeEngineType> landscape_engines;
  EngineHistory history;

  virtual ~Device() = default;
  [[nodiscard]] virtual DeviceInfo info() const = 0;
  [[nodiscard]] virtual Int64 free_memory() const = 0;
  virtual Primitives& primitives() = 0;

  // Calls visit(list) for each list of engines.
  template <class Visit>
  void for_each_list(Visit visit) {
    visit(flip_engines);
    visit(fit_engines);
    visit(learn_engines);
    visit(landscape_engines);
  }
};

}  // namespace qflip
