#include "host/experiments/sweep/outputs.hpp"

#include <fmt/format.h>

namespace qflip {
namespace {

struct Series {
  std::string title;
  std::string condition;  // a gnuplot expression that picks its rows
};

// Cells go against d/N with a series for each N or, if there are more N than d, against N.
struct Layout {
  bool against_size;
  std::string axis;
  std::vector<Series> series;
};

Layout lay_out(const SweepSettings& settings, const std::vector<FlipJob>& jobs) {
  const std::size_t per_size = settings.ratios.size() + settings.dimensions.size();
  Layout layout{.against_size = jobs.size() > per_size};
  if (layout.against_size) {
    layout.axis =
        fmt::format("set xlabel \"Entries of q, N\"\n{}set logscale x\nset offsets graph 0.03, graph 0.03, 0, 0",
                    jobs.back().n >= 20 * jobs.front().n ? "" : "un");
    for (const double ratio : few_of(settings.ratios)) {
      layout.series.push_back({fmt::format("d/N = {}", ratio),
                               fmt::format(R"(column("d") == floor(column("n") * {} + 0.5 + 1e-7))", ratio)});
    }
    for (const int d : few_of(settings.dimensions)) {
      layout.series.push_back({fmt::format("d = {}", d), fmt::format(R"(column("d") == {})", d)});
    }
  } else {
    layout.axis = "set xlabel \"Bases per entry, d/N\"\nset xrange [0:1]";
    for (const FlipJob& job : few_of(jobs)) {
      layout.series.push_back({fmt::format("N = {}", job.n), fmt::format(R"(column("n") == {})", job.n)});
    }
  }
  return layout;
}

struct Curves {
  std::string file;
  std::string x;
  std::string y;
  std::string se;      // empty: no error bars
  std::string theory;  // empty: none
  std::string theory_title;
};

std::string plot_command(const Curves& curves, const std::vector<Series>& all_series) {
  std::vector<std::string> parts;
  int colour = 0;
  for (const Series& series : all_series) {
    const std::string rows = fmt::format(R"("{}" using ({} ? {} : NaN))", curves.file, series.condition, curves.x);
    ++colour;
    if (!curves.theory.empty()) {
      parts.push_back(fmt::format("{}:({}) with linespoints linetype {} linewidth 1 pointtype 1 pointsize 0.4 notitle",
                                  rows, curves.theory, colour));
    }
    const std::string style =
        curves.se.empty() ? " with points" : fmt::format(R"(:(1.96 * column("{}")) with yerrorbars)", curves.se);
    parts.push_back(
        fmt::format(R"({}:(column("{}")){} linetype {} title "{}")", rows, curves.y, style, colour, series.title));
  }
  if (!curves.theory.empty()) {
    parts.push_back(
        fmt::format(R"(keyentry with linespoints linetype 8 linewidth 1 pointtype 1 pointsize 0.4 title "{}")",
                    curves.theory_title));
  }
  return plot_series(parts);
}

}  // namespace

Table cell_table(const SweepResult& result) {
  return tabulate(result.cells, [method = result.model.method](const SweepCell& cell) {
    Row row = {{"n", cell.n},
               {"d", cell.d},
               {"ratio", cell.ratio()},
               {"trials", cell.trials},
               {"method", std::string(method_names[static_cast<int>(method)])},
               {"flip_mean", cell.flip.mean},
               {"flip_sd", cell.flip.sd},
               {"flip_se", cell.flip.se},
               {"flip_limit", cell.flip_limit},
               {"tied_mean", cell.tied.mean},
               {"rel_sq_error_mean", cell.rel_sq_error.mean},
               {"rel_sq_error_se", cell.rel_sq_error.se},
               {"rel_rmse_mean", cell.rel_rmse.mean},
               {"rank_deficient", cell.rank_deficient}};
    if (cell.best_kept)
      row.insert(row.end(), {{"best_kept_mean", cell.best_kept->mean}, {"best_kept_se", cell.best_kept->se}});
    return row;
  });
}

Table bin_table(const SweepResult& result) {
  return tabulate(result.bins, [](const RatioBin& bin) {
    return Row{{"n", bin.n},
               {"d", bin.d},
               {"bin_low", bin.low},
               {"bin_high", bin.high},
               {"pairs", fmt::format("{}", bin.pairs)},
               {"flips", fmt::format("{}", bin.flips)},
               {"flip_rate", bin.flip_rate ? Cell(bin.flip_rate->mean) : Cell()},
               {"flip_se", bin.flip_rate ? Cell(bin.flip_rate->se) : Cell()},
               {"flip_limit", bin.flip_limit}};
  });
}

std::vector<Plot> sweep_plots(const SweepSettings& settings) {
  const FlipModel& model = settings.model;
  const std::vector<FlipJob> jobs = make_jobs(settings);
  const Layout layout = lay_out(settings, jobs);
  const bool has_spread = settings.trials > 1;
  const std::string limit = model.q_source == QSource::given ? "" : R"(column("flip_limit"))";
  const std::string title = fmt::format("{} bases{}; {}{} trial{}", basis_names[static_cast<int>(model.basis)],
                                        model.intercept ? " and an intercept" : "", settings.target_se ? "up to " : "",
                                        settings.trials, has_spread ? "s, 95% intervals" : "");

  std::vector<Plot> plots;
  const auto add = [&](const char* name, const std::string& axis, const char* label, Curves curves,
                       const std::vector<Series>& series) {
    if (!has_spread) curves.se.clear();
    plots.push_back(
        {name,
         fmt::format("set title \"{}\"\n{}\nset ylabel \"{}\"\n{}", title, axis, label, plot_command(curves, series)),
         820});
  };
  const std::string x = layout.against_size ? R"(column("n"))" : R"(column("ratio"))";
  const bool plain = model.basis == Basis::gaussian && !model.intercept;
  add("flips", layout.axis + "\nset yrange [0:0.55]", "Share of pairs flipped",
      {"results.csv", x, "flip_mean", "flip_se", limit, "limit as N → ∞"}, layout.series);
  add("error", layout.axis + "\nset yrange [0:1]", "Relative squared error",
      {"results.csv", x, "rel_sq_error_mean", "rel_sq_error_se", plain ? R"(1 - column("ratio"))" : "", "1 − d/N"},
      layout.series);
  if (model.actions > 0) {
    add("best_kept", layout.axis + "\nset yrange [0:1]", "Share of states that keep their best action",
        {"results.csv", x, "best_kept_mean", "best_kept_se"}, layout.series);
  }
  if (model.ratio_bins > 0) {
    std::vector<Series> cells;
    for (const FlipJob& job : jobs) {
      for (const int d : job.dimensions) {
        cells.push_back({fmt::format("N = {}, d = {}", job.n, d),
                         fmt::format(R"(column("n") == {} && column("d") == {})", job.n, d)});
      }
    }
    add("by_ratio", "set xlabel \"Smaller value / larger value\"\nset xrange [0:1]\nset yrange [0:*]",
        "Share of pairs flipped",
        {"by_ratio.csv", R"((column("bin_low") + column("bin_high")) / 2)", "flip_rate", "flip_se", limit,
         "limit as N → ∞"},
        few_of(cells));
  }
  return plots;
}

}  // namespace qflip
