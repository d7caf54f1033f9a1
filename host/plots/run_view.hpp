// What each experiment's plots are described from.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/plots/plot.hpp"

namespace qflip {

inline constexpr std::size_t most_curves = 8;

// Whatever is missing, as a column is from an older run, reads as empty.
struct RunView {
  const Json& record;
  const TableSource& tables;

  [[nodiscard]] bool given(const std::string& option) const;
  [[nodiscard]] std::string setting(const std::string& option) const;  // as given, or its default
  [[nodiscard]] std::string environment() const;                       // with its discount, if that was given

  [[nodiscard]] std::vector<double> numbers(const std::string& column, const std::string& table = "results") const;
  [[nodiscard]] std::vector<std::string> texts(const std::string& column, const std::string& table = "results") const;
  [[nodiscard]] bool has_numbers(const std::string& column, const std::string& table = "results") const;
};

// A path without its folders. Other text, such as rbf:width=2/0.5, stays as it is.
std::string short_name(const std::string& input);

// Such as "1 trial" and "2 trials".
inline std::string counted(double count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// In the order in which they first appear.
template <class T>
std::vector<T> distinct(std::vector<T> values) {
  std::set<T> seen;
  std::erase_if(values, [&](const T& value) { return !seen.insert(value).second; });
  return values;
}

std::vector<Plot> sweep_plots(const RunView& run);
std::vector<Plot> learn_plots(const RunView& run);
std::vector<Plot> project_plots(const RunView& run);

// A panel for each of the first few feature sets, other than tables.
Plot feature_plot(const RunView& run, const std::vector<std::string>& sets);

// From track.csv and route.csv.
Plot track_plot(const RunView& run, const std::string& title, const std::string& caption);

}  // namespace qflip
