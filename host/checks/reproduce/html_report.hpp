// One offline page with a reproduction's figures and claims.
#pragma once

#include <filesystem>

#include "host/checks/reproduce/claim.hpp"

namespace qflip {

using Facts = std::vector<std::pair<std::string, std::string>>;

// Whose figures a report has.
struct Sources {
  bool paper = false;
  bool textbook = false;
};

// Takes in the SVG files that it finds in `folder`.
std::string html_report(const std::vector<Exhibit>& exhibits, Sources sources, const Facts& facts,
                        const std::filesystem::path& folder);

}  // namespace qflip
