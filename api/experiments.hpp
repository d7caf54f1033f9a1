// The experiments: settings in, tables out. Nothing is printed, and nothing is written unless `out` is set.
#pragma once

#include <concepts>
#include <filesystem>
#include <map>

#include "api/control.hpp"
#include "api/data.hpp"
#include "api/field.hpp"
#include "host/errors.hpp"

namespace qflip {

// Text as on the command line, a number, true or false, an array in place of a file, or a list of these.
struct Value {
  std::vector<std::variant<std::string, Array>> items;

  Value() = default;
  Value(std::string text) : items{std::move(text)} {}
  Value(const char* text) : items{text} {}
  Value(bool flag) : items{flag ? "true" : "false"} {}
  Value(std::integral auto number) : items{std::to_string(number)} {}
  Value(double number);
  Value(Array array) { items.emplace_back(std::move(array)); }
  Value(std::initializer_list<Value> list) : Value(std::vector<Value>(list)) {}
  template <class T>
  Value(const std::vector<T>& list) {
    for (const auto& item : list) {
      const Value& value = item;
      items.insert(items.end(), value.items.begin(), value.items.end());
    }
  }
};

// By the name of the option, without its dashes. Underscores may stand for hyphens.
using Settings = std::map<std::string, Value>;

struct Result {
  std::string command;
  std::map<std::string, DataFrame> tables;  // by the name of the file, without .csv
  std::map<std::string, Array> arrays;      // those that are stored as .npy or .npz
  std::string summary;                      // what the command prints
  std::string record;                       // run.json
  std::string checkpoint;                   // lets a saved run be resumed with more trials
  bool checks_passed = true;                // only the commands that check something can make it false

  [[nodiscard]] const DataFrame& table() const { return tables.at("results"); }

  // A description of each plot, as JSON. docs/plots.md gives its fields.
  [[nodiscard]] std::string plots() const;

  // Writes the folder that the command line would, plots included.
  void save(const std::filesystem::path& folder, bool overwrite = false) const;
};

// Bad settings or input throw an InputError, and any other failure a std::runtime_error.
Result run(const std::string& command, const Settings& settings, const Control& control = {});

inline Result sweep(const Settings& settings, const Control& control = {}) { return run("sweep", settings, control); }
inline Result solve(const Settings& settings, const Control& control = {}) { return run("solve", settings, control); }
inline Result learn(const Settings& settings, const Control& control = {}) { return run("learn", settings, control); }
inline Result project(const Settings& settings, const Control& control = {}) {
  return run("project", settings, control);
}
inline Result landscape(const Settings& settings, const Control& control = {}) {
  return run("landscape", settings, control);
}

// A finished run, from its folder.
Result load(const std::filesystem::path& folder);

// Every command, with its fields.
const std::vector<CommandInfo>& commands();

}  // namespace qflip
