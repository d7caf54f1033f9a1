#pragma once

#include "host/input/matrix.hpp"
#include "host/model/mdp/mdp.hpp"

namespace qflip {

inline constexpr int most_state_id = 10'000'000;
inline constexpr int most_action_id = 100'000;
inline constexpr int most_transitions = 100'000'000;

// A table with a row for each transition. Leaves the discount and the starts unset.
Mdp parse_mdp(std::string_view text, const std::string& source);
Mdp mdp_of_transitions(const Matrix& table);

}  // namespace qflip
