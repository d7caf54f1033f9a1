// Gaussian elimination that never subtracts (Grassmann, Taksar and Heyman, 1985). Removing a node sends the paths into
// it onward, and its pivot is the sum of its ways out. So if b ≥ 0, every entry of x keeps nearly all its digits.
#pragma once

#include <algorithm>
#include <numeric>

#include "host/interruption.hpp"
#include "host/model/exact/fronts.hpp"

namespace qflip {

template <class Real>
class Elimination {
 public:
  // Every node must be able to end. Refers to the plan.
  Elimination(const Steps& steps, const Fronts& plan) : plan_(plan) {
    leaving_.reserve(steps.rows());
    onward_.reserve(plan.entries / 2);
    inward_.reserve(plan.entries / 2);
    Workspace work{{steps, steps.rows()}, std::vector<int>(steps.rows())};
    for (const Fronts::Front& front : plan.fronts) {
      if (front.border > 100) throw_if_interrupted();
      assemble(steps, front, work);
      eliminate(front.pivots, front.pivots + front.border, work.block.data());
      store(front, work);
    }
  }

  // Solves x = b + W·x.
  [[nodiscard]] std::vector<Real> totals(std::vector<Real> b) const { return solve(std::move(b), inward_, onward_); }

  // Solves x = b + Wᵀ·x.
  [[nodiscard]] std::vector<Real> visits(std::vector<Real> b) const { return solve(std::move(b), onward_, inward_); }

 private:
  struct Workspace {
    Predecessors predecessors;
    std::vector<int> slot_of;  // by place, in the front at hand
    std::vector<Real> block;   // a row for each member: its weight to each, then its leak. The diagonal is not used
    std::vector<const Fronts::Front*> unclaimed;
    std::vector<Real> borders;  // what is left of their blocks
  };

  void assemble(const Steps& steps, const Fronts::Front& front, Workspace& work) const {
    const std::span members = plan_.members_of(front);
    const Int64 size = std::ssize(members);
    for (int slot = 0; slot < size; ++slot) work.slot_of[members[slot]] = slot;
    work.block.assign(size * (size + 1), Real(0));
    const auto row_of = [&](int place) { return &work.block[work.slot_of[place] * (size + 1)]; };
    for (const int place : members.first(front.pivots)) {
      const int node = plan_.node_at[place];
      row_of(place)[size] = steps.leak[node];
      for (const int k : steps.entries(node)) {
        if (const int to = plan_.place_of[steps.to[k]]; to > place) row_of(place)[work.slot_of[to]] += steps.weight[k];
      }
      for (const auto [row, k] : work.predecessors.of(node)) {
        if (const int from = plan_.place_of[row]; from > place) row_of(from)[work.slot_of[place]] += steps.weight[k];
      }
    }
    for (int child = 0; child < front.children; ++child, work.unclaimed.pop_back()) {
      const std::span border = plan_.members_of(*work.unclaimed.back()).subspan(work.unclaimed.back()->pivots);
      const std::size_t start = work.borders.size() - border.size() * (border.size() + 1);
      const Real* entry = &work.borders[start];
      for (const int from : border) {
        Real* row = row_of(from);
        for (const int to : border) row[work.slot_of[to]] += *entry++;
        row[size] += *entry++;
      }
      work.borders.resize(start);
    }
  }

  // Row by row, and four pivots at a time, so that a row is loaded once for four products.
  void eliminate(int pivots, int size, Real* block) {
    const Int64 width = size + 1;
    const std::size_t first = leaving_.size();
    for (int i = 0; i < size; ++i) {
      Real* __restrict row = block + i * width;
      const auto pass_through = [&](int pivot, Int64 end) {
        Real share = row[pivot] / leaving_[first + pivot];
        for (Int64 j = pivot + 1; share != 0 && j < end; ++j) row[j] += share * block[pivot * width + j];
        return share;
      };
      int k = 0;
      for (; k + 4 <= std::min(i, pivots); k += 4) {
        const Real a = pass_through(k, k + 4);
        const Real b = pass_through(k + 1, k + 4);
        const Real c = pass_through(k + 2, k + 4);
        const Real d = pass_through(k + 3, k + 4);
        const Real* __restrict ways = block + k * width;
        if (a + b + c + d == 0) continue;
        for (Int64 j = k + 4; j < width; ++j)
          row[j] += (a * ways[j] + b * ways[width + j]) + (c * ways[2 * width + j] + d * ways[3 * width + j]);
      }
      for (; k < std::min(i, pivots); ++k) pass_through(k, width);
      if (i < pivots) leaving_.push_back(std::accumulate(row + i + 1, row + width, Real(0)));
    }
  }

  void store(const Fronts::Front& front, Workspace& work) {
    const Int64 size = front.pivots + front.border;
    const auto row = [&](Int64 i) { return work.block.begin() + i * (size + 1); };
    for (int k = 0; k < front.pivots; ++k) {
      for (Int64 j = k + 1; j < size; ++j) {
        onward_.push_back(row(k)[j]);
        inward_.push_back(row(j)[k]);
      }
    }
    for (Int64 i = front.pivots; i < size; ++i)
      work.borders.insert(work.borders.end(), row(i) + front.pivots, row(i + 1));
    if (front.border > 0) work.unclaimed.push_back(&front);
  }

  [[nodiscard]] std::vector<Real> solve(std::vector<Real> b, const std::vector<Real>& forward,
                                        const std::vector<Real>& backward) const {
    std::vector<Real> x;
    x.reserve(b.size());
    for (const int node : plan_.node_at) x.push_back(b[node]);
    const Real* factor = forward.data();
    for (const Fronts::Front& front : plan_.fronts) {
      for (int k = 0; k < front.pivots; ++k) {
        const Real passed = x[front.first + k] / leaving_[front.first + k];
        for (const int later : plan_.members_of(front).subspan(k + 1)) x[later] += *factor++ * passed;
      }
    }
    factor = backward.data() + backward.size();
    for (const Fronts::Front& front : plan_.fronts | std::views::reverse) {
      for (int k = front.pivots - 1; k >= 0; --k) {
        Real sum = x[front.first + k];
        for (const int later : plan_.members_of(front).subspan(k + 1) | std::views::reverse)
          sum += *--factor * x[later];
        b[plan_.node_at[front.first + k]] = x[front.first + k] = sum / leaving_[front.first + k];
      }
    }
    return b;
  }

  const Fronts& plan_;
  // For each place, as it is removed: its chance to leave, and its weights to and from the later members of its front.
  std::vector<Real> leaving_;
  std::vector<Real> onward_;
  std::vector<Real> inward_;
};

}  // namespace qflip
