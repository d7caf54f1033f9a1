// gnuplot can start programs and write files, and a stored run may come from anyone. This is a subset that only draws,
// from files in the working folder.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace qflip {

// The first statement of a plot's commands that is outside the subset, if there is one.
std::optional<std::string> find_more_than_drawing(std::string_view commands);

// Titles, column names and file names alike.
std::vector<std::string_view> quoted_texts(std::string_view commands);

}  // namespace qflip
