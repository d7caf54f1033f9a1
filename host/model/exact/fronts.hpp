// The plan of a multifrontal elimination (Duff and Reid, 1983): an order of the nodes that keeps the factors sparse,
// cut into dense blocks. It depends only on which steps are possible.
#pragma once

#include "host/model/exact/steps.hpp"
#include "kernels/portable.hpp"

namespace qflip {

// Whether the nodes, in the order that they have, form a band so narrow that eliminating them costs only a few sweeps.
bool is_narrow_band(const Steps& steps);

struct Fronts {
  // Eliminates a run of places. Their paths then join the later places on its border.
  struct Front {
    int first;
    int pivots;
    int border;
    int children;  // the fronts whose borders begin in this one. They are the latest that are still unclaimed
    Int64 first_member;
  };

  // Finds an order by approximate minimum degree.
  explicit Fronts(const Steps& steps);
  Fronts(const Steps& steps, const std::vector<int>& order);

  // The places of the pivots and then of the border, ascending.
  [[nodiscard]] std::span<const int> members_of(const Front& front) const {
    return std::span(members).subspan(front.first_member, front.pivots + front.border);
  }

  std::vector<int> node_at;
  std::vector<int> place_of;
  std::vector<Front> fronts;
  std::vector<int> members;
  Int64 entries = 0;  // of the factors
  double work = 0;    // multiplications
};

}  // namespace qflip
