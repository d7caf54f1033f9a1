#include "host/checks/reproduce/flip_figures.hpp"

#include <fmt/format.h>

#include "host/experiments/sweep/finite_flip_rate.hpp"
#include "host/experiments/sweep/outputs.hpp"

namespace qflip {
namespace {

// The panels that pool fewer cells than Figure 3(b) take this many times the trials.
constexpr int single_cell_boost = 4;
constexpr int figure3b_ratios = 19;

// Pools the cells of one ratio, which have equal numbers of trials and independent random numbers.
struct Pooled {
  double mean = 0;
  double sd = 0;
  double se = 0;

  Pooled(const std::vector<SweepCell>& cells, Estimate SweepCell::* quantity) {
    const auto count = static_cast<double>(cells.size());
    const auto trials = static_cast<double>(cells.front().trials);
    for (const SweepCell& cell : cells) mean += (cell.*quantity).mean / count;
    double within = 0;
    double between = 0;
    for (const SweepCell& cell : cells) {
      within += square((cell.*quantity).sd.value());
      between += square((cell.*quantity).mean - mean);
    }
    sd = std::sqrt(((trials - 1) * within + trials * between) / (count * trials - 1));
    se = std::sqrt(within / trials) / count;
  }
};

void add_figure3a(const std::vector<Sweep>& sweeps, Exhibit& exhibit) {
  std::vector<Row> rows;
  for (const Sweep& sweep : sweeps) {
    const SweepCell cell = sweep.run().cells.front();
    const double expected = FiniteFlipRate(cell.n, cell.d).mean();
    rows.push_back({{"n", cell.n},
                    {"d", cell.d},
                    {"trials", cell.trials},
                    {"flip_mean", cell.flip.mean},
                    {"flip_sd", cell.flip.sd},
                    {"flip_se", cell.flip.se},
                    {"flip_expected", expected},
                    {"flip_limit", cell.flip_limit}});
    exhibit.claims.push_back({fmt::format("fig3a flips at N={}", cell.n), std::nullopt, cell.flip.mean,
                              cell.flip.se.value(), expected, FiniteFlipRate::accuracy});
  }
  exhibit.tables.emplace_back("fig3a.csv", rows);
}

void add_figures3bc(const SweepResult& result, Exhibit& exhibit) {
  std::vector<Row> flip_rows;
  std::vector<Row> error_rows;
  std::vector<Claim> error_claims;
  for (std::size_t column = 0; column < figure3b_ratios; ++column) {
    std::vector<SweepCell> cells;
    for (std::size_t i = column; i < result.cells.size(); i += figure3b_ratios) cells.push_back(result.cells[i]);
    double expected = 0;
    for (const SweepCell& cell : cells)
      expected += FiniteFlipRate(cell.n, cell.d).mean() / static_cast<double>(cells.size());
    const double ratio = cells.front().ratio();
    const Int64 trials = cells.front().trials * std::ssize(cells);
    const Pooled flip(cells, &SweepCell::flip);
    const Pooled error(cells, &SweepCell::rel_sq_error);
    flip_rows.push_back({{"ratio", ratio},
                         {"trials", trials},
                         {"flip_mean", flip.mean},
                         {"flip_sd", flip.sd},
                         {"flip_se", flip.se},
                         {"flip_expected", expected},
                         {"flip_limit", cells.front().flip_limit}});
    error_rows.push_back({{"ratio", ratio},
                          {"trials", trials},
                          {"rel_sq_error_mean", error.mean},
                          {"rel_sq_error_sd", error.sd},
                          {"rel_sq_error_se", error.se}});
    exhibit.claims.push_back({fmt::format("fig3b flips at d/N={}", ratio), std::nullopt, flip.mean, flip.se, expected,
                              FiniteFlipRate::accuracy});
    error_claims.push_back(
        {fmt::format("fig3c error at d/N={}", ratio), std::nullopt, error.mean, error.se, 1 - ratio});
  }
  exhibit.claims.insert(exhibit.claims.end(), error_claims.begin(), error_claims.end());
  exhibit.tables.insert(exhibit.tables.end(), {{"fig3b.csv", flip_rows}, {"fig3c.csv", error_rows}});
}

Claim bin_claim(const RatioBin& bin, const FiniteFlipRate& theory, std::optional<double> paper) {
  const Estimate rate = bin.flip_rate.value_or(Estimate{NAN});
  return {fmt::format("fig4 flips at d/N={} and ratio {}-{}", static_cast<double>(bin.d) / bin.n, bin.low, bin.high),
          paper,
          rate.mean,
          rate.se.value_or(0),
          theory.mean(bin.low, bin.high),
          FiniteFlipRate::accuracy};
}

// Against the exact sampler, with other random numbers.
Claim best_action_claim(const SweepResult& solved, double paper_bound, const Executor& executor) {
  const SweepCell& cell = solved.cells.back();
  const FlipModel model{.seed = ~solved.model.seed, .method = Method::sample, .actions = solved.model.actions};
  const SweepCell sampled =
      Sweep({.model = model, .sizes = {cell.n}, .dimensions = {cell.d}, .trials = 4 * cell.trials}, executor)
          .run()
          .cells.front();
  return claim_against(fmt::format("fig4 best of {} actions kept at d/N=0.8; the paper gives a bound", model.actions),
                       paper_bound, cell.best_kept.value(), sampled.best_kept.value());
}

Exhibit exhibit_figure4(const SweepResult& points, const SweepResult& thin) {
  Exhibit exhibit{.title = "Figure 4: flips against the ratio of the two values",
                  .discussion =
                      "Even a pair whose values differ a thousandfold often flips. The paper's 0.070 at d/N = 0.8 came "
                      "from one bin of width 0.001 in 75 trials, which is a noisy estimate of 0.081. "
                      "Its figures for 5 and 10 actions are upper bounds, and the measured rates lie well below them."};
  const FiniteFlipRate few_bases(400, 120);
  const FiniteFlipRate many_bases(400, 320);
  const int second_cell = thin.model.ratio_bins;
  exhibit.claims = {bin_claim(thin.bins[0], few_bases, 0.30), bin_claim(thin.bins[second_cell], many_bases, 0.070),
                    bin_claim(thin.bins[second_cell + 10], many_bases, 0.09)};
  std::vector<Row> rows;
  const Table table = bin_table(points);
  for (const RatioBin& bin : points.bins) {
    exhibit.claims.push_back(bin_claim(bin, bin.d == 120 ? few_bases : many_bases, std::nullopt));
    rows.push_back(table.row(std::ssize(rows)));
    rows.back().emplace_back("flip_expected", exhibit.claims.back().expected);
  }
  exhibit.tables.emplace_back("fig4.csv", rows);
  return exhibit;
}

}  // namespace

Figure figure3() {
  const auto prepare = [](const ReproduceSettings& settings, const Executor& executor) {
    // A trial's variance falls as 1/N, so these counts give every N about the same standard error.
    std::vector<Sweep> by_size;
    for (const int n : {10, 20, 30, 50, 70, 100, 150, 200, 300, 400, 600}) {
      const Int64 trials = settings.trials * single_cell_boost * 600 / n;
      by_size.emplace_back(
          SweepSettings{.model = {.seed = settings.seed}, .sizes = {n}, .ratios = {0.3}, .trials = trials}, executor);
    }
    const Sweep by_ratio({.model = {.seed = settings.seed},
                          .sizes = {300, 360, 420, 480, 540, 600},
                          .ratios = parse_list("ratios", "0.05:0.95:0.05", sweep_limits::ratio),
                          .trials = settings.trials},
                         executor);
    return [=] {
      Exhibit exhibit{.title = "Figure 3: flips and error against the size of the basis",
                      .discussion =
                          "The fall with N that the paper reports is real, but small at exactly d/N = 0.3: from 0.404 "
                          "at N = 10 to 0.397. The paper's \"relative RMSE\" is a ratio of squared norms."};
      add_figure3a(by_size, exhibit);
      add_figures3bc(by_ratio.run(), exhibit);
      return exhibit;
    };
  };
  return {"fig3", {"fig3a", "fig3b", "fig3c"}, prepare};
}

Figure figure4() {
  const auto prepare = [](const ReproduceSettings& settings, const Executor& executor) {
    // The paper plots bins of 0.01 and quotes bins of 0.001. Each needs its own standard errors, from the same trials.
    const auto with_bins = [&](int bins, int actions) {
      return Sweep({.model = {.seed = settings.seed, .ratio_bins = bins, .actions = actions},
                    .sizes = {400},
                    .ratios = {0.3, 0.8},
                    .trials = settings.trials * single_cell_boost},
                   executor);
    };
    return [=, points = with_bins(100, 5), thin = with_bins(1000, 10)] {
      const SweepResult five = points.run();
      const SweepResult ten = thin.run();
      Exhibit exhibit = exhibit_figure4(five, ten);
      exhibit.claims.insert(exhibit.claims.begin() + 3,
                            {best_action_claim(five, 0.68, executor), best_action_claim(ten, 0.43, executor)});
      return exhibit;
    };
  };
  return {"fig4", {"fig4"}, prepare};
}

}  // namespace qflip
