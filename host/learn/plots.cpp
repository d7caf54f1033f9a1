#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "host/learn/outputs.hpp"

namespace qflip {
namespace {

class LearnPlotter {
 public:
  LearnPlotter(const LearnProblem& problem, const std::vector<SettingResult>& results)
      : problem_(problem), results_(results) {
    // With too many settings to tell apart, the curves are those of the best.
    shown_.resize(results.size());
    std::iota(shown_.begin(), shown_.end(), 0);
    std::ranges::stable_sort(shown_, {}, [&](int setting) {
      return std::pair(diverged(setting), results[setting].points.back().rmse.mean);
    });
    shown_.resize(std::min(shown_.size(), most_series));
    std::ranges::sort(shown_);
  }

  [[nodiscard]] Plot plot(const std::string& name) const {
    const LearnJob& job = problem_.job;
    std::vector<std::string> parts;
    if (name == "sensitivity") return sensitivity();
    if (name == "returns") {
      const bool has_greedy = problem_.settings.greedy_agents != 0;
      add_curves("return", &PointTally::episode_cost, has_greedy ? "dashtype 2 notitle" : "", parts);
      if (has_greedy) add_curves("greedy_value", &PointTally::rmse, "", parts);
      parts.push_back(fmt::format(R"({} with lines linetype 8 dashtype 3 title "optimal")",
                                  problem_.mdp.shown(problem_.start_value)));
      if (has_greedy) parts.emplace_back(R"(keyentry with lines linetype 7 title "greedy policy, where finite")");
      parts.push_back(
          fmt::format(R"(keyentry with lines linetype 7 dashtype {} title "while exploring")", has_greedy ? 2 : 1));
      const bool positive = problem_.mdp.track.has_value();
      return finish(name, problem_.mdp.maximises ? "Reward per episode" : "Cost per episode",
                    positive ? "set logscale y\nset autoscale yfix\nset offsets 0, 0, graph 0.05, graph 0.05\nset "
                               "ytics (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000)"
                             : "",
                    parts);
    }
    if (name == "distance") {
      add_curves("distance", &PointTally::distance, "", parts);
      return finish(name, "Distance to the fixed point, Σ-norm", scale_for(&PointTally::distance, 0), parts);
    }
    add_curves("rmse", &PointTally::rmse, "", parts);
    // Errors of rounding size would stretch a logarithmic axis for nothing.
    const auto visible = [&](double level) { return level > 1e-9 * std::abs(problem_.start_value) + 1e-12; };
    double lowest = 0;
    for (std::size_t k = 0; k < shown_.size(); ++k) {
      const int fixed_point = job.settings[shown_[k]].fixed_point;
      if (fixed_point < 0 || !visible(problem_.rmse_fixed_point[fixed_point])) continue;
      lowest = problem_.rmse_fixed_point[fixed_point];
      parts.push_back(fmt::format("{} with lines linetype {} linewidth 1 dashtype 2 notitle", lowest, k + 1));
    }
    if (lowest > 0) parts.emplace_back(R"(keyentry with lines linetype 7 linewidth 1 dashtype 2 title "fixed point")");
    if (visible(problem_.rmse_best.value_or(0))) {
      lowest = *problem_.rmse_best;
      parts.push_back(fmt::format(R"({} with lines linetype 8 linewidth 1.2 dashtype 3 title "best fit")", lowest));
    } else if (problem_.rmse_best) {
      parts.emplace_back(R"(keyentry with lines linetype nodraw title "the best fit is exact")");
    }
    return finish(name, problem_.controls() ? "RMSE against Q*" : "RMSE against the true values",
                  scale_for(&PointTally::rmse, lowest), parts);
  }

 private:
  [[nodiscard]] Int64 diverged(int setting) const {
    return problem_.job.agents - static_cast<Int64>(results_[setting].points.back().rmse.count);
  }

  // Logarithmic where the values span more than a factor of 20.
  [[nodiscard]] std::string scale_for(Spread PointTally::* quantity, double line) const {
    double low = line > 0 ? line : INFINITY;
    double high = 0;
    for (const int setting : shown_) {
      for (const PointTally& point : results_[setting].points) {
        if ((point.*quantity).count == 0) continue;
        low = std::min(low, (point.*quantity).mean);
        high = std::max(high, (point.*quantity).mean);
      }
    }
    if (low > 0 && high > 20 * low)
      return fmt::format("set logscale y\nset format y \"%g\"\nset yrange [{:.3g}:{:.3g}]", low / 1.3, high * 1.3);
    return fmt::format("set yrange [0:{:.3g}]", high > 0 ? 1.1 * high : 1);
  }

  void add_curves(const char* column, Spread PointTally::* quantity, const std::string& style,
                  std::vector<std::string>& parts) const {
    int colour = 0;
    for (const int setting : shown_) {
      ++colour;
      const std::string rows =
          fmt::format(R"("results.csv" using (column("setting") == {} ? column("at") : NaN))", setting);
      const std::string lost = diverged(setting) > 0 ? fmt::format(" ({} diverged)", diverged(setting)) : "";
      const std::string ending =
          style.empty() ? fmt::format(R"(title "{}{}")", describe_setting(problem_, setting), lost) : style;
      double most = 0;
      for (const PointTally& point : results_[setting].points) most = std::max(most, (point.*quantity).count);
      if (most > 1) {
        parts.push_back(fmt::format(
            R"({0}:(column("{1}_mean") - 1.96 * column("{1}_se")):(column("{1}_mean") + 1.96 * column("{1}_se")) with filledcurves linetype {2} notitle)",
            rows, column, colour));
      }
      const std::string data = most > 0 ? fmt::format(R"({}:"{}_mean")", rows, column) : "keyentry";
      parts.push_back(fmt::format("{} with {} linetype {} {}", data,
                                  problem_.job.points.size() > 1 ? "lines" : "linespoints", colour, ending));
    }
  }

  [[nodiscard]] std::string heading() const {
    return fmt::format("{}, {} learner{} a setting", algorithm_names[static_cast<int>(problem_.job.algorithm)],
                       problem_.job.agents, problem_.job.agents == 1 ? "" : "s");
  }

  [[nodiscard]] Plot finish(const std::string& name, const char* label, const std::string& scale,
                            std::vector<std::string> parts) const {
    parts.emplace_back(
        "NaN notitle");  // gnuplot cannot draw a key alone, which is all there is if every learner diverged
    const bool logarithmic = problem_.settings.log_points;
    const std::string selection = shown_.size() < results_.size()
                                      ? fmt::format("; the best {} of {} settings", shown_.size(), results_.size())
                                      : "";
    return {
        name,
        fmt::format("set title \"{}; 95% bands{}\"\nset xlabel \"{}\"\nset ylabel \"{}\"\n{}set logscale x\nset xrange "
                    "[{}:{}]\n{}\n"
                    "set style fill transparent solid 0.25 noborder\n{}",
                    heading(), selection, problem_.job.rules.counts_steps ? "Steps" : "Episodes", label,
                    logarithmic ? "" : "un", logarithmic ? 0.9 * static_cast<double>(problem_.job.points.front()) : 0,
                    problem_.job.points.back(), scale, plot_series(parts)),
        860};
  }

  // The final error against α with a curve for each λ, or against λ if there is one α.
  [[nodiscard]] Plot sensitivity() const {
    const bool by_alpha = problem_.settings.alphas.size() > 1;
    const std::string x = by_alpha ? "alpha" : "lambda";
    const std::string final_rows = fmt::format(R"(column("at") == {})", problem_.job.points.back());
    const std::set<double> all(problem_.settings.lambdas.begin(), problem_.settings.lambdas.end());
    const bool by_lambda = by_alpha && all.size() > 1;
    std::vector<std::string> parts;
    for (const double lambda : by_lambda ? few_of(std::vector(all.begin(), all.end())) : std::vector{0.0}) {
      const std::string rows =
          fmt::format(R"("results.csv" using ({} && column("diverged") == 0{} ? column("{}") : NaN):"rmse_mean")",
                      final_rows, by_lambda ? fmt::format(R"( && column("lambda") == {})", lambda) : "", x);
      const std::size_t colour = parts.size() / 2 + 1;
      parts.push_back(fmt::format(
          R"({}:(strcol("rmse_se") eq "" ? 0 : 1.96 * column("rmse_se")) with yerrorbars linetype {} notitle)", rows,
          colour));
      parts.push_back(fmt::format(R"({} with linespoints linetype {} title "{}")", rows, colour,
                                  by_lambda ? fmt::format("λ = {}", lambda) : "95% interval"));
    }
    double top = 0;
    double bottom = INFINITY;
    bool any_diverged = false;
    for (int setting = 0; setting < std::ssize(results_); ++setting) {
      any_diverged = any_diverged || diverged(setting) > 0;
      if (diverged(setting) > 0) continue;
      top = std::max(top, results_[setting].points.back().rmse.mean);
      bottom = std::min(bottom, results_[setting].points.back().rmse.mean);
    }
    const bool logarithmic = bottom > 0 && top > 20 * bottom;
    top = top > 0 ? top * (logarithmic ? 2 : 1.15) : 1;
    if (any_diverged) {
      parts.push_back(fmt::format(
          R"gp("results.csv" using ({} && column("diverged") > 0 ? column("{}") : NaN):({}) with points linetype 8 pointtype 2 pointsize 1.2 title "some diverged")gp",
          final_rows, x, top * 0.97));
    }
    return {
        "sensitivity",
        fmt::format("set title \"{}\"\nset xlabel \"{}\"\nset ylabel \"Final RMSE\"\n{}set logscale x\n{}set "
                    "logscale y\nset yrange [{}:{}]\nset autoscale xfix\nset offsets graph 0.03, graph 0.03, 0, 0\n{}",
                    heading(), by_alpha ? "Step size α" : "Trace decay λ", by_alpha ? "" : "un",
                    logarithmic ? "" : "un", logarithmic ? bottom / 1.5 : 0, top, plot_series(parts)),
        820};
  }

  const LearnProblem& problem_;
  const std::vector<SettingResult>& results_;
  std::vector<int> shown_;
};

}  // namespace

std::vector<std::string> learn_plot_names(const LearnProblem& problem) {
  std::vector<std::string> names = {"rmse"};
  if (!problem.rmse_fixed_point.empty()) names.emplace_back("distance");
  if (problem.controls()) names.emplace_back("returns");
  if (problem.job.settings.size() > 1) names.emplace_back("sensitivity");
  return names;
}

std::vector<Plot> learn_plots(const LearnProblem& problem, const std::vector<SettingResult>& results) {
  const LearnPlotter plotter(problem, results);
  std::vector<Plot> plots;
  for (const std::string& name : learn_plot_names(problem)) plots.push_back(plotter.plot(name));
  return plots;
}

}  // namespace qflip
