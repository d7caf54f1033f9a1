#include "host/checks/bench/plot.hpp"

#include "host/plots/run_view.hpp"

namespace qflip {

std::string with_prefix(double value) {
  const int power = std::clamp(static_cast<int>(std::log10(value * 1.0005) / 3), 0, 4);
  return fmt::format("{:.3g}{}", value / std::pow(1000, power), std::array{"", "k", "M", "G", "T"}[power]);
}

std::vector<Plot> bench_plots(const Json& record, const TableSource& tables) {
  const RunView run{record, tables};
  if (!run.has_numbers("rate")) return {};
  std::vector<std::string> workloads = run.texts("workload");
  const std::vector units = run.texts("unit"), devices = run.texts("device"), hardware = run.texts("hardware");
  const std::vector rates = run.numbers("rate"), lows = run.numbers("rate_low"), highs = run.numbers("rate_high");
  for (std::size_t row = 0; row < units.size(); ++row) workloads[row] += fmt::format(", {}/s", units[row]);
  const std::vector names = distinct(workloads), columns = distinct(devices);
  Panel panel{.x = {"Rate", Scale::log, 1, 1e13, {{1, "1"}, {1e3, "1k"}, {1e6, "1M"}, {1e9, "1G"}, {1e12, "1T"}}},
              .y = named_axis("", names, names.size()),
              .height = 16 * static_cast<int>(workloads.size()) + 8 * static_cast<int>(names.size())};
  std::swap(panel.y.from, panel.y.to);
  for (int k = 0; k < std::ssize(columns); ++k) {
    std::vector<std::vector<double>> medians, ranges;
    for (std::size_t row = 0; row < rates.size(); ++row) {
      if (devices[row] != columns[k]) continue;
      const double y = static_cast<double>(std::ranges::find(names, workloads[row]) - names.begin()) +
                       0.8 * ((k + 0.5) / static_cast<double>(columns.size()) - 0.5);
      medians.push_back({rates[row], y});
      ranges.push_back({lows[row], y, highs[row] - lows[row]});
      const bool is_timed = rates[row] > 0 && highs[row] < 1e300;
      panel.notes.push_back({is_timed ? 6 * highs[row] : 30, y, is_timed ? with_prefix(rates[row]) : "wrong"});
    }
    const std::string label = columns[k] + ": " + hardware[std::ranges::find(devices, columns[k]) - devices.begin()];
    panel.series.push_back({.mark = Mark::segments, .dx = "dx", .colour = k % most_colours, .data = data_of(ranges)});
    panel.series.push_back(
        {.mark = Mark::points, .label = label, .colour = k % most_colours, .data = data_of(medians)});
  }
  return {{"bench", "The speed of each workload", {"The median of the timed rounds, and their range."}, {panel}}};
}

}  // namespace qflip
