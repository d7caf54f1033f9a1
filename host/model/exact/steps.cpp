#include "host/model/exact/steps.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace qflip {

double Steps::end_row(double ending) {
  const std::span row = std::span(weight).subspan(first.back());
  const double leaving = std::accumulate(row.begin(), row.end(), ending);
  for (double& chance : row) chance /= leaving;
  leak.push_back(ending / leaving);
  first.push_back(static_cast<int>(to.size()));
  return leaving;
}

void Steps::assign_rows(const Steps& other, const std::vector<int>& chosen) {
  first.resize(chosen.size() + 1);
  leak.resize(chosen.size());
  for (int row = 0; row < rows(); ++row) {
    first[row + 1] = first[row] + other.first[chosen[row] + 1] - other.first[chosen[row]];
    leak[row] = other.leak[chosen[row]];
  }
  to.resize(first.back());
  weight.resize(first.back());
  for (int row = 0; row < rows(); ++row) {
    const int shift = other.first[chosen[row]] - first[row];
    for (const int k : entries(row))
      std::tie(to[k], weight[k]) = std::pair(other.to[k + shift], other.weight[k + shift]);
  }
}

void Steps::reserve(std::size_t row_count, std::size_t entry_count) {
  first.reserve(row_count + 1);
  leak.reserve(row_count);
  to.reserve(entry_count);
  weight.reserve(entry_count);
}

Predecessors::Predecessors(const Steps& steps, int nodes) : first_(nodes + 1), arrivals_(steps.to.size()) {
  for (const int node : steps.to) ++first_[node];
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  for (int row = steps.rows() - 1; row >= 0; --row) {
    for (const int k : steps.entries(row)) arrivals_[--first_[steps.to[k]]] = {row, k};
  }
}

std::vector<int> nodes_cut_off_from(const Steps& steps, const std::vector<double>& marks) {
  std::vector<char> found(steps.rows());
  const auto is_new = [&](int node) {
    return found[node] == 0 &&
           (marks[node] != 0 || std::ranges::any_of(steps.entries(node), [&](int k) { return found[steps.to[k]]; }));
  };
  // Nodes usually come after those that they lead to, and then one pass finds them all.
  std::vector<int> cut_off;
  for (int node = 0; node < steps.rows(); ++node) {
    found[node] = is_new(node) ? 1 : 0;
    if (found[node] == 0) cut_off.push_back(node);
  }
  std::vector<int> frontier;
  std::ranges::copy_if(cut_off, std::back_inserter(frontier), is_new);
  if (frontier.empty()) return cut_off;
  for (const int node : frontier) found[node] = 1;
  const Predecessors predecessors(steps, steps.rows());
  for (std::size_t k = 0; k < frontier.size(); ++k) {
    for (const auto [row, entry] : predecessors.of(frontier[k])) {
      if (std::exchange(found[row], 1) == 0) frontier.push_back(row);
    }
  }
  std::erase_if(cut_off, [&](int node) { return found[node] != 0; });
  return cut_off;
}

}  // namespace qflip
