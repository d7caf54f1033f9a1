// `--features`: a family with its parameters, or a file.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "host/input/matrix.hpp"
#include "host/input/text.hpp"

namespace qflip {

enum class Family : std::uint8_t { tabular, aggregate, hat, rbf, tile, poly, fourier, random, file };

struct FeatureSpec {
  Family family = Family::tabular;
  std::string text;  // as typed; the path of a file
  std::map<std::string, std::string> parameters;
  std::shared_ptr<const Matrix> coordinates;  // a row for each state, in place of its number

  // Throws an InputError if the parameter is missing or out of range.
  [[nodiscard]] int count(const std::string& name, int low, double high) const;

  // Whether each draw gives another feature set.
  [[nodiscard]] bool is_random() const { return family == Family::rbf || family == Family::random; }

  [[nodiscard]] bool uses_coordinates() const { return family >= Family::rbf && family <= Family::fourier; }

  // Throws an InputError if there are coordinates that the family would ignore.
  void check_coordinates() const;

  // Of position, velocity and action.
  [[nodiscard]] std::array<double, 3> widths() const;

  // Of the user's coordinates, in their own units.
  [[nodiscard]] std::vector<double> widths_of_axes(int axes) const;
};

// A parameter may be a list, as in rbf:d=50,100,width=1:3:1. Returns every combination, the last parameter fastest.
std::vector<FeatureSpec> parse_feature_specs(const std::string& text);

// Refuses lists.
FeatureSpec parse_feature_spec(const std::string& text);

}  // namespace qflip
