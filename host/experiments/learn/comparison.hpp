// Several rules and feature sets in one run. Each pair of them is a *method*, with a job of its own. An agent meets the
// same random numbers in all of them, so that settings can be compared agent by agent.
#pragma once

#include "host/experiments/learn/learning.hpp"

namespace qflip {

struct ComparisonSettings {
  std::vector<Algorithm> algorithms = {Algorithm::td};
  std::vector<FeatureSpec> features = {{}};
  LearnSettings shared;  // but for its algorithm and features

  // The rule changes fastest. Each takes the options that apply to it. Throws an InputError for an option that applies
  // to none, and for rules that cannot meet the same experience.
  [[nodiscard]] std::vector<LearnSettings> methods() const;
};

// One setting of one method.
struct Contender {
  const LearnProblem* problem;
  int index;

  [[nodiscard]] const LearnerSetting& setting() const { return problem->job.settings[index]; }
};

std::vector<Contender> contenders_of(const LearnProblem& problem);

class LearnComparison {
 public:
  // Refers to the MDP. Throws an InputError if any method is bad. Once the methods' features and dynamics take
  // `most_bytes`, those of the rest are dropped, and made again when they are needed.
  LearnComparison(const Mdp& mdp, const ComparisonSettings& settings, Int64 most_bytes = Int64{1} << 29);

  // Every setting of every method. Their problems may have been lightened.
  [[nodiscard]] const std::vector<Contender>& contenders() const { return contenders_; }

  // One of those problems, as it was before that.
  [[nodiscard]] std::shared_ptr<const LearnProblem> whole(const LearnProblem& problem) const;

  [[nodiscard]] JobSize size() const;
  [[nodiscard]] Forecast forecast(const Executor& executor) const;

  // Call this before `run`. Throws an InputError if a learner does not fit in memory.
  void plan(const Executor& executor) const;

  // By contender. If it is cut short, some have fewer agents, or none.
  [[nodiscard]] std::vector<SettingResult> run(const Executor& executor) const;

 private:
  struct Method {
    LearnSettings asked;
    std::shared_ptr<LearnProblem> problem;
    JobSize size;
    bool lightened = false;
  };

  const Mdp& mdp_;
  std::vector<Method> methods_;
  std::vector<Contender> contenders_;
  mutable SharedAnswers shared_;  // only while some method must be made again
  mutable std::pair<const LearnProblem*, std::shared_ptr<const LearnProblem>> latest_whole_;
};

}  // namespace qflip
