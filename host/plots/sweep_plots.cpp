// The plots of `sweep`.
#include <map>

#include "host/input/text.hpp"
#include "host/plots/run_view.hpp"

namespace qflip {
namespace {

// A series for each of a few groups of cells.
struct CellGroups {
  const char* noun;
  std::vector<Series> all;
};

class SweepPlotter {
 public:
  explicit SweepPlotter(const RunView& run) : run_(run) {
    const std::vector<double> n = run.numbers("n");
    const std::vector<double> d = run.numbers("d");
    const std::vector<double> flips = run.numbers("flip_mean");
    for (std::size_t row = 0; row < n.size(); ++row) {
      if (!(n[row] >= 1 && d[row] >= 0)) continue;
      flips_[n[row]][d[row] / n[row]] = flips[row];
      cells_.all.push_back(
          {.label = fmt::format("N = {}, d = {}", n[row], d[row]), .where = {{"n", n[row]}, {"d", d[row]}}});
    }
    for (const auto& [size, row] : flips_)
      sizes_.all.push_back({.label = fmt::format("N = {}", size), .where = {{"n", size}}});
    const bool by_ratio = run.given("ratio");
    bases_.noun = by_ratio ? "values of d/N" : "values of d";
    const std::vector<double> listed = parse_list("the record", run.setting(by_ratio ? "ratio" : "d"), {});
    for (const double value : std::set(listed.begin(), listed.end())) {
      // d is N·ratio rounded to the nearest, halves up.
      const Filter filter = by_ratio ? Filter("d" - value * Quantity("n"), -0.4999999, 0.5000001) : Filter("d", value);
      bases_.all.push_back({.label = fmt::format("{} = {}", by_ratio ? "d/N" : "d", value), .where = {filter}});
    }
  }

  [[nodiscard]] std::vector<Plot> plots() const {
    const bool has_limit = run_.has_numbers("flip_limit");
    const auto limit = has_limit ? std::optional<Quantity>("flip_limit") : std::nullopt;
    const bool plain = lowercase(run_.setting("basis")) == "gaussian" && !run_.given("intercept");
    const Axis flipped{"Share of pairs flipped", Scale::linear, 0};
    std::vector<Plot> plots = {
        against_cells("flips", "Flips", flipped, "flip", limit, "limit as N → ∞"),
        against_cells("error", "Error", {"Relative squared error", Scale::linear, 0}, "rel_sq_error",
                      plain ? std::optional(1 - Quantity("ratio")) : std::nullopt, "1 − d/N")};
    if (run_.has_numbers("best_kept_mean")) {
      plots.push_back(against_cells("best_kept", "Best actions kept",
                                    {"Share of states that keep their best action", Scale::linear, 0, 1}, "best_kept"));
    }
    if (run_.tables.table("by_ratio") != nullptr) {
      const Series model{.table = "by_ratio",
                         .x = 0.5 * (Quantity("bin_low") + "bin_high"),
                         .y = "flip_rate",
                         .error = interval("flip_se")};
      plots.push_back(curves("by_ratio", "Flips by the ratio of the two values",
                             {.x = {"Smaller value / larger value", Scale::linear, 0, 1}, .y = flipped}, cells_, model,
                             limit, "limit as N → ∞"));
    }
    if (flips_.size() >= 3 && bases_.all.size() >= 3) plots.push_back(flip_map());
    if (flips_.size() >= 3 && has_limit) {
      const Series model{.mark = Mark::joined,
                         .table = "results",
                         .x = "n",
                         .y = Quantity("flip_mean") - "flip_limit",
                         .error = interval("flip_se")};
      const Panel panel{.x = size_axis(),
                        .y = {"Share of pairs flipped, less its limit"},
                        .series = {{.mark = Mark::horizontal, .y = 0, .colour = black, .dash = Dash::dashed}}};
      plots.push_back(curves("convergence", "Distance from the limit as N → ∞", panel, bases_, model));
    }
    return plots;
  }

 private:
  static Axis size_axis() { return {"Entries of q, N", Scale::automatic}; }
  static Axis ratio_axis() { return {"Bases per entry, d/N", Scale::linear, 0, 1}; }

  [[nodiscard]] Plot headed(const char* name, const char* subject, Panel panel) const {
    const std::string trials = counted(std::ranges::max(run_.numbers("trials")), "trial");
    return {.name = name,
            .title = fmt::format("{}: {} bases{}, q {}", subject, run_.setting("basis"),
                                 run_.given("intercept") ? " and an intercept" : "", short_name(run_.setting("q"))),
            .caption = {fmt::format("{}{} for each N and d.", run_.given("target-se") ? "Up to " : "", trials)},
            .panels = {std::move(panel)}};
  }

  [[nodiscard]] Plot curves(const char* name, const char* subject, Panel panel, const CellGroups& groups, Series model,
                            const std::optional<Quantity>& theory = {}, const char* theory_label = "") const {
    if (model.mark == Mark::line) model.mark = Mark::points;
    const std::vector<Series> shown = few_of(groups.all, most_curves);
    for (int k = 0; k < std::ssize(shown); ++k) {
      std::tie(model.label, model.where, model.colour) = std::tuple(shown[k].label, shown[k].where, k);
      if (theory) {
        Series expected{.table = model.table, .where = model.where, .x = model.x, .y = *theory, .colour = grey};
        // A line through a few cells would stray from the theory between them.
        if (points_of(expected, run_.tables).size() < 5)
          std::tie(expected.mark, expected.marker) = std::pair(Mark::points, Marker::ring);
        if (k == 0) expected.label = theory_label;
        panel.series.insert(panel.series.begin(), expected);
      }
      panel.series.push_back(model);
    }
    Plot plot = headed(name, subject, std::move(panel));
    if (run_.has_numbers("flip_se")) plot.caption.emplace_back("Bars are 95% intervals.");
    if (shown.size() < groups.all.size())
      plot.caption.push_back(fmt::format("Shown: {} of the {} {}.", shown.size(), groups.all.size(), groups.noun));
    return plot;
  }

  // Cells go against d/N with a series for each N or, if there are more N than d, against N.
  [[nodiscard]] Plot against_cells(const char* name, const char* subject, const Axis& y, const std::string& stem,
                                   const std::optional<Quantity>& theory = {}, const char* theory_label = "") const {
    const bool by_size = sizes_.all.size() > bases_.all.size();
    const Series model{
        .table = "results", .x = by_size ? "n" : "ratio", .y = stem + "_mean", .error = interval(stem + "_se")};
    return curves(name, subject, {.x = by_size ? size_axis() : ratio_axis(), .y = y}, by_size ? bases_ : sizes_, model,
                  theory, theory_label);
  }

  // A row for each N. A cell reaches halfway to its neighbours.
  [[nodiscard]] Plot flip_map() const {
    std::vector<std::string> names;
    std::vector<std::vector<double>> boxes;
    for (const auto& [size, row] : flips_) {
      const std::vector<std::pair<double, double>> cells(row.begin(), row.end());
      const auto gap = [&](std::size_t k) {  // before cell k
        k = std::max<std::size_t>(1, std::min(k, cells.size() - 1));
        return cells.size() > 1 ? cells[k].first - cells[k - 1].first : 1 / size;
      };
      for (std::size_t k = 0; k < cells.size(); ++k) {
        boxes.push_back({cells[k].first + (gap(k + 1) - gap(k)) / 4, static_cast<double>(names.size()),
                         (gap(k) + gap(k + 1)) / 4, 0.5, cells[k].second});
      }
      names.push_back(fmt::format("{}", size));
    }
    return headed(
        "flips_map", "Flips",
        {.x = ratio_axis(),
         .y = named_axis(size_axis().label, names),
         .shade = {"Share of pairs flipped"},
         .series = {{.mark = Mark::boxes, .dx = "dx", .dy = "dy", .shade = "shade", .data = data_of(boxes)}}});
  }

  const RunView& run_;
  std::map<double, std::map<double, double>> flips_;  // by N, then d/N
  CellGroups sizes_{"values of N"};
  CellGroups bases_{};
  CellGroups cells_{"pairs of N and d"};
};

}  // namespace

std::vector<Plot> sweep_plots(const RunView& run) { return SweepPlotter(run).plots(); }

}  // namespace qflip
