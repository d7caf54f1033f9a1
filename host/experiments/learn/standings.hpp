// A finished run's settings in order of merit, with names that say only what tells them apart.
#pragma once

#include "host/experiments/learn/outputs.hpp"

namespace qflip {

class Standings {
 public:
  // Refers to both. Every setting has its learners.
  Standings(const std::vector<Contender>& all, const std::vector<SettingResult>& all_results);

  const std::vector<Contender>& contenders;
  const std::vector<SettingResult>& results;
  Score score;
  std::vector<int> order;  // best first

  // Empty if learners diverged in every setting.
  [[nodiscard]] std::optional<int> best() const;

  // Such as "td, hat:d=4", and "td, hat:d=4, α = 0.1".
  [[nodiscard]] std::string method(int setting) const;
  [[nodiscard]] std::string label(int setting) const;

  // What the score's columns in results.csv are called, without _mean and _se.
  [[nodiscard]] const char* measure() const;

  // ranking.csv. Refers to this object.
  [[nodiscard]] Table table() const;

 private:
  [[nodiscard]] std::vector<std::string> method_words(const LearnProblem& problem) const;
  [[nodiscard]] Row row(int place) const;

  bool rules_vary_ = false;
  bool features_vary_ = false;
  bool networks_vary_ = false;
  bool replay_varies_ = false;
  bool averaging_varies_ = false;
  std::vector<bool> leads_method_;  // by place
};

}  // namespace qflip
