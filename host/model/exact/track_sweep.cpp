#include "host/model/exact/track_sweep.hpp"

#include <algorithm>

namespace qflip {
namespace {

// In steps to a neighbouring cell, diagonals included. Cells that have no such path are at INT32_MAX.
std::vector<int> distances_from_finish(const Track& track) {
  std::vector<int> distances(track.cells.size(), INT32_MAX);
  std::vector<int> found;
  for (int cell = 0; cell < std::ssize(track.cells); ++cell) {
    if (track.cells[cell] != Terrain::finish) continue;
    distances[cell] = 0;
    found.push_back(cell);
  }
  for (std::size_t k = 0; k < found.size(); ++k) {
    for (int direction = 0; direction < track_actions; ++direction) {
      const int row = found[k] / track.columns + acceleration_of(direction)[0];
      const int column = found[k] % track.columns + acceleration_of(direction)[1];
      if (!track.drivable(row, column) || distances[row * track.columns + column] != INT32_MAX) continue;
      distances[row * track.columns + column] = distances[found[k]] + 1;
      found.push_back(row * track.columns + column);
    }
  }
  return distances;
}

}  // namespace

TrackSweeper::TrackSweeper(const Mdp& mdp) : mdp_(mdp) {
  const auto cell_of = [&](int state) { return mdp.cars[state].row * mdp.track->columns + mdp.cars[state].column; };
  for (int first = 0; first < mdp.states; first = cells_.back().end) {
    cells_.push_back(
        {first, first_false(first, mdp.states, [&](int state) { return cell_of(state) == cell_of(first); })});
    const std::size_t moves =
        mdp.coasting_move[cells_.back().end - 1] - mdp.coasting_move[first] + 2 * mdp.moves_per_row + 3;
    after_move_.resize(std::max(after_move_.size(), moves));
  }
  least_of_three_.resize(after_move_.size());
  const std::vector<int> distances = distances_from_finish(*mdp.track);
  std::ranges::stable_sort(cells_, {}, [&](CellStates cell) { return distances[cell_of(cell.first)]; });
}

SweepChange TrackSweeper::sweep(int number, std::vector<double>& values) {
  const int width = mdp_.moves_per_row;
  const double slips = mdp_.gamma * mdp_.slip;
  const double holds = mdp_.gamma * (1 - mdp_.slip);
  double* __restrict after = after_move_.data();
  double* __restrict least = least_of_three_.data();
  double* value = values.data();
  double change = 0;
  double largest = 0;
  for (std::size_t k = 0; k < cells_.size(); ++k) {
    const auto [first, end] = cells_[number % 2 == 0 ? k : cells_.size() - 1 - k];
    const int origin = mdp_.coasting_move[first] - width - 1;
    const int moves = mdp_.coasting_move[end - 1] + width + 2 - origin;
    const int* landing = &mdp_.next[origin];
    const int* coasting_move = mdp_.coasting_move.data();
#pragma GCC unroll 4
    for (int i = 0; i < moves; ++i) after[i] = value[landing[i]];
    for (int i = 0; i < moves - 2 * width; ++i)
      least[i] = smaller(smaller(after[i], after[i + width]), after[i + 2 * width]);
    for (int state = first; state < end; ++state) {
      const int own = coasting_move[state] - origin;
      const double best = smaller(smaller(least[own - width - 1], least[own - width]), least[own - width + 1]);
      double updated = 1 + holds * best + slips * after[own];
      if (landing[own] == state) [[unlikely]]
        updated = (1 + holds * best) / (1 - slips);  // at rest, a slip stays put
      change = larger(change, std::abs(updated - value[state]));
      largest = larger(largest, updated);
      value[state] = updated;
    }
  }
  return {change, largest};
}

}  // namespace qflip
