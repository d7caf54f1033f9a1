// Gauss–Seidel on a track. A state's nine actions are the moves around its velocity, and the states of one cell share
// them, so each move's value is fetched once and the minima are taken axis by axis.
#pragma once

#include "host/model/mdp/mdp.hpp"

namespace qflip {

struct SweepChange {
  double change = 0;
  double largest = 0;
};

class TrackSweeper {
 public:
  // Refers to the MDP.
  explicit TrackSweeper(const Mdp& mdp);

  // Even sweeps spread outward from the finish, and odd ones go back to it.
  SweepChange sweep(int number, std::vector<double>& values);

 private:
  struct CellStates {
    int first;
    int end;
  };

  const Mdp& mdp_;
  std::vector<CellStates> cells_;  // in order of distance from the finish
  std::vector<double> after_move_;
  std::vector<double> least_of_three_;
};

}  // namespace qflip
