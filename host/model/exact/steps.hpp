// A substochastic matrix W, in the form that keeps every digit of x = b + W·x however long episodes last: a row stores
// its chance to end, and not its loop to itself. So 1 − W is never formed (Grassmann, Taksar and Heyman, 1985).
#pragma once

#include <ranges>
#include <span>
#include <vector>

namespace qflip {

struct Steps {
  std::vector<int> first = {0};
  std::vector<int> to;  // never the row's own node, but a node may repeat
  std::vector<double> weight;
  std::vector<double> leak;  // the chance to end, which discounting adds to. With the row's weights it sums to 1

  [[nodiscard]] int rows() const { return static_cast<int>(leak.size()); }
  [[nodiscard]] auto entries(int row) const { return std::views::iota(first[row], first[row + 1]); }

  void add(int node, double chance) {
    to.push_back(node);
    weight.push_back(chance);
  }

  // Closes the row, and divides it by its chance to leave its node, which it returns. Divide b by that too.
  double end_row(double ending);
  void assign_rows(const Steps& other, const std::vector<int>& chosen);
  void reserve(std::size_t row_count, std::size_t entry_count);
};

// For each node, the rows that step to it.
class Predecessors {
 public:
  struct Arrival {
    int row;
    int entry;
  };

  Predecessors(const Steps& steps, int nodes);

  [[nodiscard]] std::span<const Arrival> of(int node) const {
    return {arrivals_.begin() + first_[node], arrivals_.begin() + first_[node + 1]};
  }

 private:
  std::vector<int> first_;
  std::vector<Arrival> arrivals_;
};

// With a row for each node: the nodes from which no path leads to a nonzero entry of `marks`.
std::vector<int> nodes_cut_off_from(const Steps& steps, const std::vector<double>& marks);

}  // namespace qflip
