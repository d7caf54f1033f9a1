// The table and the plot of `qflip bench`.
#include <set>

#include "host/checks/bench/comparison.hpp"

namespace qflip {
namespace {

constexpr std::array ceiling_names = {"float32 GEMM", "float64 GEMM", "memory"};

struct Figures {
  std::optional<double> rate;
  std::optional<double> speed_up;
  std::optional<double> share;
  std::optional<double> change;
  const char* verdict;
};

Figures figures_of(const BenchEntry& entry, const std::vector<BenchEntry>& all) {
  if (!entry.rates) return {.verdict = "WRONG"};
  const double rate = entry.rates->median;
  Figures figures{
      .rate = rate, .share = rate * entry.benchmark.work / entry.ceiling, .verdict = entry.slower() ? "SLOWER" : "ok"};
  const BenchEntry& cpu =
      *std::ranges::find(all, &entry.benchmark, [](const BenchEntry& other) { return &other.benchmark; });
  if (&cpu != &entry && cpu.rates) figures.speed_up = rate / cpu.rates->median;
  if (entry.baseline) figures.change = rate / entry.baseline->median - 1;
  return figures;
}

std::string with_prefix(double value) {
  const int power = std::clamp(static_cast<int>(std::log10(value * 1.0005) / 3), 0, 4);
  return fmt::format("{:.3g}{}", value / std::pow(1000, power), std::array{"", "k", "M", "G", "T"}[power]);
}

}  // namespace

std::vector<Row> bench_rows(const std::vector<BenchEntry>& entries) {
  std::vector<Row> rows;
  for (const BenchEntry& entry : entries) {
    const Figures figures = figures_of(entry, entries);
    rows.push_back({{"workload", entry.benchmark.name},
                    {"device", entry.device.id},
                    {"hardware", entry.hardware},
                    {"unit", entry.benchmark.unit},
                    {"rate", figures.rate},
                    {"rate_low", entry.rates ? Cell(entry.rates->low) : Cell()},
                    {"rate_high", entry.rates ? Cell(entry.rates->high) : Cell()},
                    {"speed_up", figures.speed_up},
                    {"ceiling", ceiling_names[static_cast<int>(entry.benchmark.ceiling)]},
                    {"ceiling_rate", entry.ceiling},
                    {"ceiling_share", figures.share},
                    {"change", figures.change},
                    {"verdict", figures.verdict}});
  }
  return rows;
}

std::vector<Row> bench_summary(const std::vector<BenchEntry>& entries) {
  const bool has_gpu = entries.back().device.id != "cpu";
  const bool has_baseline =
      std::ranges::any_of(entries, [](const BenchEntry& entry) { return entry.baseline.has_value(); });
  std::vector<Row> rows;
  for (const BenchEntry& entry : entries) {
    const auto [rate, speed_up, share, change, verdict] = figures_of(entry, entries);
    const Ceiling ceiling = entry.benchmark.ceiling;
    Row& row = rows.emplace_back(
        Row{{"workload", entry.benchmark.name},
            {"device", entry.device.id},
            {"median", rate ? fmt::format("{} {}/s", with_prefix(*rate), entry.benchmark.unit) : "-"},
            {"range", rate ? with_prefix(entry.rates->low) + "-" + with_prefix(entry.rates->high) : "-"},
            {"share", share ? fmt::format("{:.0f}%", 100 * *share) : "-"},
            {"of ceiling",
             fmt::format("{}, {} {}/s", ceiling_names[static_cast<int>(ceiling)],
                         with_prefix(larger(entry.ceiling, 1.0)), ceiling == Ceiling::memory ? "B" : "flop")}});
    if (has_gpu) row.emplace_back("speed-up", speed_up ? fmt::format("{:.1f}x", *speed_up) : "-");
    if (has_baseline) row.emplace_back("change", change ? fmt::format("{:+.0f}%", 100 * *change) : "-");
    row.emplace_back("verdict", verdict);
  }
  return rows;
}

Plot bench_plot(const std::vector<BenchEntry>& entries) {
  const Int64 devices =
      std::ranges::count(entries, &entries[0].benchmark, [](const BenchEntry& entry) { return &entry.benchmark; });
  std::vector<std::string> labels;
  for (Int64 k = 0; k < std::ssize(entries); k += devices)
    labels.push_back(
        fmt::format(R"("{}, {}/s" {})", entries[k].benchmark.name, entries[k].benchmark.unit, k / devices));
  std::vector<std::string> series;
  for (Int64 k = 0; k < devices; ++k) {
    const std::string rows = fmt::format(
        R"("results.csv" every {0}::{1} using "rate":(column(0) + {2:.2f}))", devices, k,
        0.8 * (static_cast<double>(k) - static_cast<double>(devices - 1) / 2) / static_cast<double>(devices));
    series.push_back(fmt::format(R"({}:"rate_low":"rate_high" with xerrorbars linetype {} title "{}")", rows, k + 1,
                                 entries[k].device.id));
    series.push_back(
        fmt::format(R"({}:(gprintf("%.1s%c", column("rate"))) with labels left offset 1.2, 0 notitle)", rows));
  }
  return {"bench",
          fmt::format("set title \"Median and range of up to {} rounds\"\nset xlabel \"Rate\"\nset logscale x\nset "
                      "format x \"%.0s%c\"\n"
                      "set xrange [1:1e12]\nset yrange [{} - 0.5:-0.5]\nset ytics ({})\nset datafile columnheaders\n{}",
                      timed_rounds, labels.size(), fmt::join(labels, ", "), plot_series(series)),
          860, 140 + 14 * static_cast<int>(entries.size() + labels.size())};
}

}  // namespace qflip
