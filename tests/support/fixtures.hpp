#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "host/checks/doctor/doctor.hpp"
#include "host/errors.hpp"
#include "host/runs/devices.hpp"
#include "host/runs/scheduler.hpp"
#include "kernels/learn/job.hpp"

namespace qflip::testing {

inline Executor cpu_executor(int threads = 2) {
  static const std::unique_ptr<Device> device = open_cpu();
  static Progress silent;
  return {*device, threads, silent, self_checks};
}

inline const FlipEngineType& cpu_flip_engine(const FlipJob& job) {
  return favourite(cpu_executor().device.flip_engines, job);
}

inline auto is_refused_with(const std::string& text) {
  return ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(text));
}

class ScratchFolder {
 public:
  ScratchFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "qflip-test-XXXXXX";
    path_ = mkdtemp(pattern.data());
  }
  ~ScratchFolder() { std::filesystem::remove_all(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  void write(const std::string& name, std::string_view content) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << content;
  }

 private:
  std::filesystem::path path_;
};

// Passes everything on to the CPU, then lets a test spoil the results.
class FaultyDevice : public Device {
 public:
  bool claims_gpu = false;
  std::optional<WavePlan> forced_waves;
  std::function<void(const FlipJob&, Int64, FlipTallies&)> spoil_tallies = [](auto&&...) {};
  std::function<void(TrialRecord&)> spoil_record = [](auto&) {};

  std::string spoiled_engine;  // if empty, all are

  FaultyDevice() {
    fit_engines = real_->fit_engines;
    landscape_engines = real_->landscape_engines;
    for (const LearnEngineType& type : real_->learn_engines) {
      learn_engines.emplace_back(type).plan = [this, &type](const LearnJob& job, Int64 most) {
        return forced_waves.value_or(type.plan(job, most));
      };
    }
    for (const FlipEngineType& type : real_->flip_engines) {
      flip_engines.emplace_back(type).open = [this, &type](const FlipJob& job,
                                                           BatchPlan plan) -> std::unique_ptr<FlipEngine> {
        if (!spoiled_engine.empty() && spoiled_engine != type.name) return type.open(job, plan);
        return std::make_unique<Engine>(*this, job, type.open(job, plan));
      };
    }
  }

  [[nodiscard]] DeviceInfo info() const override { return {claims_gpu, "Faulty"}; }
  [[nodiscard]] Int64 free_memory() const override { return real_->free_memory(); }
  Primitives& primitives() override { return real_->primitives(); }

 private:
  struct Engine : FlipEngine {
    FaultyDevice& device;
    FlipJob job;
    std::unique_ptr<FlipEngine> real;

    Engine(FaultyDevice& owner, FlipJob asked, std::unique_ptr<FlipEngine> engine)
        : device(owner), job(std::move(asked)), real(std::move(engine)) {}

    FlipTallies run(Int64 first, Int64 trials) override {
      FlipTallies tallies = real->run(first, trials);
      device.spoil_tallies(job, trials, tallies);
      return tallies;
    }

    std::vector<TrialRecord> inspect(Int64 first, Int64 trials) override {
      std::vector<TrialRecord> records = real->inspect(first, trials);
      device.spoil_record(records.back());
      return records;
    }
  };

  std::unique_ptr<Device> real_ = open_cpu();
};

// Skips without a GPU, unless QFLIP_REQUIRE_GPU is set.
class GpuTest : public ::testing::Test {
 protected:
  void SetUp() override {
    const GpuSurvey gpus = survey_gpus();
    if (gpus.count == 0) {
      ASSERT_EQ(std::getenv("QFLIP_REQUIRE_GPU"), nullptr) << "no GPU: " << gpus.why_none;
      GTEST_SKIP() << "no GPU: " << gpus.why_none;
    }
    gpu = open_gpu(0);
  }

  Executor executor() { return {*gpu, 1, silent, self_checks}; }

  std::unique_ptr<Device> gpu;
  Progress silent;
};

}  // namespace qflip::testing
