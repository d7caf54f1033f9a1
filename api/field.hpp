// An option, described once for the command line, config files, validation, run.json and Python.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace qflip {

// The values that a number may take.
struct Range {
  double low = -INFINITY;
  double high = INFINITY;
  bool whole = false;
  bool excludes_low = false;

  static constexpr Range counts(double low, double high) { return {low, high, true, false}; }
  static constexpr Range above(double low, double high) { return {low, high, false, true}; }

  [[nodiscard]] bool contains(double value) const {
    return (excludes_low ? value > low : value >= low) && value <= high && (!whole || value == std::floor(value));
  }

  [[nodiscard]] std::string describe() const;

  // Throws an InputError that begins with `subject` unless the value is in range.
  void require(std::string_view subject, double value) const;
};

enum class FieldType : std::uint8_t {
  flag,
  number,
  numbers,  // a,b,c or first:last:step
  choice,
  choices,  // any of them, with commas between
  text,
  input,   // a name or a file, or else an array
  inputs,  // the same, and it may be given several times
};

struct Field {
  std::string name;
  FieldType type = FieldType::flag;
  std::string placeholder;  // what the help calls the value
  std::string help;
  std::string fallback;  // the default; empty if there is none, or if it depends on other fields
  Range range;
  std::vector<std::string> choices;
  std::string alias;  // another spelling of the name
};

struct CommandInfo {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Field> fields;
  std::string positional;  // the field that bare words fill on the command line
};

}  // namespace qflip
