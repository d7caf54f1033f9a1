// gnuplot can start programs and write files, and a stored run may come from anyone. This is the subset that only
// draws.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace qflip {

// The first statement of a plot's commands that is outside the subset, if there is one.
std::optional<std::string> find_more_than_drawing(std::string_view commands);

// Within the subset, these are the only names by which a file can be read.
std::vector<std::string_view> quoted_texts(std::string_view commands);

}  // namespace qflip
