#include "host/exact/steps.hpp"

#include <algorithm>
#include <numeric>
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

void Steps::copy_row(const Steps& other, int row) {
  for (const int k : other.entries(row)) add(other.to[k], other.weight[k]);
  leak.push_back(other.leak[row]);
  first.push_back(static_cast<int>(to.size()));
}

void Steps::reserve(std::size_t row_count, std::size_t entry_count) {
  first.reserve(row_count + 1);
  leak.reserve(row_count);
  to.reserve(entry_count);
  weight.reserve(entry_count);
}

void Steps::clear() {
  first.resize(1);
  to.clear();
  weight.clear();
  leak.clear();
}

Predecessors::Predecessors(const Steps& steps, int nodes) : first_(nodes + 1), arrivals_(steps.to.size()) {
  for (const int node : steps.to) ++first_[node];
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  for (int row = steps.rows() - 1; row >= 0; --row) {
    for (const int k : steps.entries(row)) arrivals_[--first_[steps.to[k]]] = {row, k};
  }
}

std::vector<int> nodes_cut_off_from(const Steps& steps, const std::vector<double>& marks) {
  // Nodes usually come after those that they lead to, and then one pass finds them all.
  std::vector<char> found(steps.rows());
  std::vector<int> frontier;
  for (int node = 0; node < steps.rows(); ++node) {
    if (marks[node] == 0 && std::ranges::none_of(steps.entries(node), [&](int k) { return found[steps.to[k]]; }))
      continue;
    found[node] = 1;
    frontier.push_back(node);
  }
  if (std::ssize(frontier) == steps.rows()) return {};
  const Predecessors predecessors(steps, steps.rows());
  for (std::size_t k = 0; k < frontier.size(); ++k) {
    for (const auto [row, entry] : predecessors.of(frontier[k])) {
      if (std::exchange(found[row], 1) == 0) frontier.push_back(row);
    }
  }
  std::vector<int> cut_off;
  for (int node = 0; node < steps.rows(); ++node) {
    if (found[node] == 0) cut_off.push_back(node);
  }
  return cut_off;
}

}  // namespace qflip
