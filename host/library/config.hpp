// Settings from a TOML file, a JSON file or the record of a run.
#pragma once

#include "api/experiments.hpp"

namespace qflip {

// In lower case, with hyphens for underscores.
std::string field_spelling(const std::string& key);

// A section named after a command holds settings for that command alone, and outranks the rest of the file.
Settings read_config(const std::string& path, const std::string& command);

}  // namespace qflip
