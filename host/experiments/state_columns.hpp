#pragma once

#include "host/model/mdp/mdp.hpp"
#include "host/runs/table.hpp"

namespace qflip {

// The columns that say which state a row is about.
inline Row state_columns(const Mdp& mdp, int state) {
  if (!mdp.track) return {{"state", state + mdp.first_id}};
  const Car& car = mdp.cars[state];
  return {
      {"state", state}, {"row", car.row}, {"col", car.column}, {"v_row", car.row_speed}, {"v_col", car.column_speed}};
}

}  // namespace qflip
