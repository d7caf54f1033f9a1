// Learners as a workload. A unit is a block of agents under one setting, and units go by block and then setting.
#pragma once

#include "host/experiments/learn/greedy_judge.hpp"
#include "host/runs/workload.hpp"

namespace qflip {

// Moments are merged in the order of the agents, whichever finish first. On the CPU a wave is always one unit, so any
// number of threads, ranks and interruptions gives the same bits.
class LearnWork final : public Workload {
 public:
  LearnWork(const LearnProblem& problem, const Executor& executor);

  Worker open(Int64 task) override;
  void merge(Chunk chunk, std::string_view tallies) override;
  void transfer_tallies(Archive& archive) override;
  void discard_outdated(Int64 revision) override;

  std::vector<SettingResult> take_results();
  [[nodiscard]] bool gains_from_mixed() const { return plan_.gains_from_mixed; }

 private:
  // One setting's part of a wave.
  struct Share {
    int setting = 0;
    SettingResult result;

    void transfer(auto& archive) { archive("setting", setting)("result", result); }
  };

  struct Arrival {
    Int64 units = 0;
    std::vector<Share> shares;

    void transfer(auto& archive) { archive("units", units)("shares", shares); }
  };

  void update_task();
  [[nodiscard]] std::vector<Wave> waves_of(Chunk chunk) const;
  [[nodiscard]] std::vector<Share> run_wave(LearnEngine& engine, Wave wave,
                                            const std::function<void(double)>& report) const;
  void absorb(Arrival arrival);

  const LearnProblem& problem_;
  const LearnJob& job_;
  GreedyJudge judge_;
  Device& device_;
  const LearnEngineType& engine_;
  int threads_;  // for the greedy policies of one wave
  Int64 block_;
  WavePlan plan_;
  std::vector<SettingResult> results_;
  Int64 merged_ = 0;
  std::map<Int64, Arrival> waiting_;  // by first unit
};

}  // namespace qflip
