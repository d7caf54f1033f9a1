#include "host/library/config.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <toml.hpp>

#include "host/errors.hpp"
#include "host/input/file.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

using Config = nlohmann::json;

Config from_toml(const toml::value& value) {
  Config config = value.is_table() ? Config::object() : Config::array();
  if (value.is_table()) {
    for (const auto& [key, item] : value.as_table()) config[key] = from_toml(item);
  } else if (value.is_array()) {
    for (const toml::value& item : value.as_array()) config.push_back(from_toml(item));
  } else if (value.is_integer()) {
    // toml11 3 gives this for any larger one.
    if (value.as_integer() == INT64_MAX) throw InputError("TOML's integers end below 2^63; put a larger one in quotes");
    config = value.as_integer();
  } else if (value.is_floating()) {
    config = fmt::to_string(value.as_floating());
  } else if (value.is_boolean()) {
    config = value.as_boolean();
  } else {
    config = toml::get<std::string>(value);
  }
  return config;
}

Config parse_config(const std::string& path) {
  const std::string text = read_text(path);
  // Both libraries recurse once for each level.
  if (std::ranges::count(text, '[') + std::ranges::count(text, '{') > 500)
    throw InputError("`config`: {} has more than 500 lists and sections, so it is not a file of options", path);
  const bool is_json = trim(text).starts_with('{');
  try {
    std::istringstream stream(text);
    return is_json ? Config::parse(stream) : from_toml(toml::parse(stream, path));
  } catch (const std::exception& error) {
    throw InputError("`config`: {} is not valid {}: {}", path,
                     is_json ? "JSON" : "TOML, where text and ranges go in quotes and lists in brackets", error.what());
  }
}

Value read_setting(const Config& value, const std::string& where) {
  std::vector<std::string> parts;
  for (const Config& part : value.is_array() ? value : Config::array({value})) {
    if (part.is_structured() || part.is_null())
      throw InputError("{}: expected text, a number, true, false or a list of them", where);
    parts.push_back(part.is_string() ? part.get<std::string>() : part.dump());
  }
  return parts;
}

}  // namespace

std::string field_spelling(const std::string& key) {
  std::string name = lowercase(key);
  std::ranges::replace(name, '_', '-');
  return name;
}

Settings read_config(const std::string& path, const std::string& command) {
  Config config = parse_config(path);
  if (config.contains("settings")) {
    if (config["command"] != command)
      throw InputError("`config`: {} records a run of {}", path, config["command"].dump());
    config = Config(config["settings"]);
  }
  const auto set = [&](Settings& settings, const std::string& key, const Config& value) {
    const std::string name = field_spelling(key);
    if (!settings.emplace(name, read_setting(value, fmt::format("`config`: {}: {}", path, quote(key)))).second)
      throw InputError("`config`: {} sets {} twice", path, quote(name));
  };
  Settings own;
  Settings common;
  for (const auto& [key, value] : config.items()) {
    if (!value.is_object()) {
      set(common, key, value);
    } else if (lowercase(key) == command) {
      for (const auto& [own_key, own_value] : value.items()) set(own, own_key, own_value);
    } else if (std::ranges::count(commands(), lowercase(key), &CommandInfo::name) == 0) {
      throw InputError("`config`: {} has a section {}, which is not a command", path, quote(key));
    }
  }
  own.merge(common);
  return own;
}

}  // namespace qflip
