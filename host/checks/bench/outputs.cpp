// The tables of `qflip bench`.
#include "host/checks/bench/comparison.hpp"
#include "host/checks/bench/plot.hpp"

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

}  // namespace qflip
