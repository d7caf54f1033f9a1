// The exact values of learners' greedy policies.
#pragma once

#include <mutex>

#include "host/experiments/learn/learning.hpp"

namespace qflip {

// A policy takes far longer to evaluate than to recognise, and learners often keep theirs or settle on the same one. So
// the latest few are remembered, which changes no result. Any thread may call it.
class GreedyJudge {
 public:
  // Refers to the problem.
  explicit GreedyJudge(const LearnProblem& problem) : problem_(problem) {}

  [[nodiscard]] GreedyTally evaluate(std::span<const double> weights) const;

  // Finishes what an engine has begun.
  [[nodiscard]] GreedyTally evaluate(const GreedyPolicy& policy) const;

  // Of policies that had to be solved for.
  [[nodiscard]] Int64 solutions() const { return solutions_; }

 private:
  struct Verdict {
    std::vector<int> states;  // that the policy reaches
    std::vector<int> pairs;   // that it chooses there, in the same order
    GreedyTally tally;

    [[nodiscard]] bool holds_for(const Policy& policy) const;
  };

  [[nodiscard]] GreedyTally recall_or_solve(const Policy& greedy) const;

  const LearnProblem& problem_;
  mutable std::mutex mutex_;
  mutable std::vector<std::shared_ptr<const Verdict>> latest_;  // newest first
  mutable Int64 solutions_ = 0;
};

}  // namespace qflip
