// A measurement beside what theory expects of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/runs/table.hpp"
#include "host/statistics.hpp"

namespace qflip {

// A normal error passes 5.5 standard errors with probability 3.8e-8. docs/reproduce.md adds up the false alarms.
inline constexpr double allowed_standard_errors = 5.5;

struct Claim {
  std::string name;
  std::optional<double> paper;
  double measured;
  double se;
  std::optional<double> expected;  // empty where there is no theory and no second method
  double expected_accuracy = 0;
  bool upper_bound = false;
  bool headline = false;

  [[nodiscard]] bool holds() const {
    const double excess = measured - expected.value_or(measured);
    return (upper_bound ? excess : std::abs(excess)) <= allowed_standard_errors * se + expected_accuracy;
  }

  [[nodiscard]] const char* verdict() const { return holds() ? (expected ? "pass" : "unchecked") : "FAIL"; }

  // Worth a reader's eye, and not just one point of a curve.
  [[nodiscard]] bool prominent() const { return headline || paper.has_value() || !holds(); }

  [[nodiscard]] Row row() const {
    return {{"claim", name}, {"paper", paper},       {"measured", measured},
            {"se", se},      {"expected", expected}, {"verdict", verdict()}};
  }
};

// Where the expected value is itself a Monte Carlo estimate.
inline Claim claim_against(std::string name, std::optional<double> paper, const Estimate& measured,
                           const Estimate& expected) {
  const double se = measured.se.value();
  return {std::move(name), paper,
          measured.mean,   se,
          expected.mean,   allowed_standard_errors * (std::hypot(se, expected.se.value()) - se)};
}

// What one name of `qflip reproduce` gives.
struct Exhibit {
  std::string title;
  std::string discussion;
  std::vector<Claim> claims;
  std::vector<std::pair<std::string, std::vector<Row>>> tables;  // by file name; each has a plot of that name
  std::string command;                                           // if one command gives all its numbers
};

}  // namespace qflip
