// Options from a TOML file, a JSON file or the record of a run.
#pragma once

#include <map>
#include <set>
#include <string>

namespace qflip {

// By option, the value as it would be typed. A section named after one of the `commands` holds options for that command
// alone, and outranks the rest of the file.
std::map<std::string, std::string> read_config(const std::string& path, const std::string& command,
                                               const std::set<std::string>& commands);

}  // namespace qflip
