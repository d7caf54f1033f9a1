#include "host/model/exact/fronts.hpp"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <numeric>
#include <utility>

namespace qflip {
namespace {

std::vector<int> inverse_of(const std::vector<int>& permutation) {
  std::vector<int> inverse(permutation.size());
  for (int k = 0; k < std::ssize(permutation); ++k) inverse[permutation[k]] = k;
  return inverse;
}

// Steps in either direction.
struct Neighbours {
  const Steps& steps;
  Predecessors predecessors{steps, steps.rows()};

  template <class Visit>
  void for_each(int node, Visit visit) const {
    for (const int k : steps.entries(node)) visit(steps.to[k]);
    for (const auto [row, entry] : predecessors.of(node)) visit(row);
  }
};

std::vector<int> order_for_elimination(const Steps& steps) {
  const int nodes = steps.rows();
  if (is_narrow_band(steps)) {
    std::vector<int> as_they_are(nodes);
    std::iota(as_they_are.begin(), as_they_are.end(), 0);
    return as_they_are;
  }
  const Neighbours neighbours{steps};
  Eigen::SparseMatrix<char> lower(nodes, nodes);
  lower.reserve(std::ssize(steps.to) + nodes);
  std::vector<int> column;
  for (int node = 0; node < nodes; ++node) {
    column = {node};
    neighbours.for_each(node, [&](int other) { column.push_back(std::max(other, node)); });
    std::ranges::sort(column);
    column.erase(std::unique(column.begin(), column.end()), column.end());
    lower.startVec(node);
    for (const int other : column) lower.insertBack(other, node) = 1;
  }
  lower.finalize();
  Eigen::AMDOrdering<int>::PermutationType order;
  Eigen::AMDOrdering<int>()(lower.selfadjointView<Eigen::Lower>(), order);
  return {order.indices().begin(), order.indices().end()};
}

// An order with the same fill in which each subtree of the elimination tree is a run (Liu, 1990).
std::vector<int> in_postorder(const Neighbours& neighbours, const std::vector<int>& order) {
  const int root = static_cast<int>(order.size());
  const std::vector<int> place_of = inverse_of(order);
  std::vector<int> parent(root, root);
  std::vector<int> ancestor(root, root);
  for (int place = 0; place < root; ++place) {
    neighbours.for_each(order[place], [&](int other) {
      for (int below = place_of[other]; below < place; below = std::exchange(ancestor[below], place)) {
        if (ancestor[below] == root) parent[below] = place;
      }
    });
  }
  std::vector<int> size(root + 1, 1);
  for (int place = 0; place < root; ++place) size[parent[place]] += size[place];
  std::vector<int> free_until(root + 1, root);
  std::vector<int> result(root);
  for (int place = root - 1; place >= 0; --place) {
    free_until[place] = free_until[parent[place]] - 1;
    free_until[parent[place]] -= size[place];
    result[free_until[place]] = order[place];
  }
  return result;
}

}  // namespace

bool is_narrow_band(const Steps& steps) {
  std::vector<int> width(steps.rows());
  for (int node = 0; node < steps.rows(); ++node) {
    for (const int k : steps.entries(node)) {
      const auto [low, high] = std::minmax(node, steps.to[k]);
      width[high] = std::max(width[high], high - low);
    }
  }
  double work = 0;
  for (const int reach : width) work += square(static_cast<double>(reach));
  return work <= 50 * static_cast<double>(steps.to.size());
}

Fronts::Fronts(const Steps& steps) : Fronts(steps, order_for_elimination(steps)) {}

Fronts::Fronts(const Steps& steps, const std::vector<int>& order) {
  const Neighbours neighbours{steps};
  node_at = in_postorder(neighbours, order);
  place_of = inverse_of(node_at);

  std::vector<int> unclaimed;
  std::vector<int> last_front_of(steps.rows(), -1);
  std::vector<int> joined;
  const auto border_of = [&](int front) { return members_of(fronts[front]).subspan(fronts[front].pivots); };
  for (int place = 0; place < steps.rows(); ++place) {
    const int latest = static_cast<int>(fronts.size()) - 1;
    int children = 0;
    joined = {place};
    neighbours.for_each(node_at[place], [&](int other) { joined.push_back(std::max(place_of[other], place)); });
    for (; !unclaimed.empty() && border_of(unclaimed.back())[0] == place; unclaimed.pop_back(), ++children) {
      if (unclaimed.back() != latest) std::ranges::copy(border_of(unclaimed.back()), std::back_inserter(joined));
    }
    // A place whose paths all stay within the latest front is one more pivot of that. Its other children must then
    // wait right under that front's own, as they do.
    if (children > 0 && std::ranges::all_of(joined, [&](int other) { return last_front_of[other] == latest; })) {
      ++fronts.back().pivots;
      --fronts.back().border;
      fronts.back().children += children - 1;
    } else {
      if (children > 0) std::ranges::copy(border_of(latest), std::back_inserter(joined));
      std::erase_if(joined, [&](int other) { return std::exchange(last_front_of[other], latest + 1) == latest + 1; });
      std::ranges::sort(joined);
      fronts.push_back({place, 1, static_cast<int>(joined.size()) - 1, children, std::ssize(members)});
      members.insert(members.end(), joined.begin(), joined.end());
    }
    const int border = fronts.back().border;
    if (border > 0) unclaimed.push_back(static_cast<int>(fronts.size()) - 1);
    entries += 2 * Int64{border} + 1;
    work += square(border + 1.0);
  }
}

}  // namespace qflip
