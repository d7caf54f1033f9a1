#include "host/experiments/learn/plots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "host/statistics.hpp"

namespace qflip {
namespace {

// With too many settings to tell apart, the curves are those of the best.
std::vector<int> shown_settings(const LearnProblem& problem, const std::vector<SettingResult>& results) {
  std::vector<int> shown = rank_settings(results, deciding_score(problem, results));
  shown.resize(std::min(shown.size(), most_series));
  std::ranges::sort(shown);
  return shown;
}

std::string note_in_key(const std::string& text) {
  return fmt::format(R"(keyentry with lines linetype nodraw title "{}")", text);
}

std::string band_of(const std::string& rows, const std::string& column, std::size_t colour) {
  return fmt::format(
      R"({0}:(column("{1}_mean") - 1.96 * column("{1}_se")):(column("{1}_mean") + 1.96 * column("{1}_se")) with filledcurves linetype {2} notitle)",
      rows, column, colour);
}

class LearnPlotter {
 public:
  LearnPlotter(const LearnProblem& problem, const std::vector<SettingResult>& results)
      : problem_(problem), results_(results), shown_(shown_settings(problem, results)) {}

  [[nodiscard]] Plot plot(const std::string& name) const {
    if (name == "sensitivity") return {name, sensitivity(), width};
    if (name == "returns") return returns();
    return {name, name == "distance" ? distance() : rmse(), width};
  }

 private:
  static constexpr int width = 860;
  using Series = std::vector<std::string>;
  using Quantity = std::function<const RunningVariance&(const SettingResult&, std::size_t point)>;

  static Quantity quantity_of(Score score) {
    return [score](const SettingResult& result, std::size_t point) -> auto& { return score_at(result, point, score); };
  }

  [[nodiscard]] std::string rmse() const {
    Series parts = curves("rmse", quantity_of(Score::rmse));
    // Errors of rounding size would stretch a logarithmic axis for nothing.
    const auto visible = [&](double level) { return level > 1e-9 * problem_.value_scale; };
    double lowest = 0;
    for (std::size_t k = 0; k < shown_.size(); ++k) {
      const int fixed_point = problem_.job.settings[shown_[k]].fixed_point;
      if (fixed_point < 0 || !visible(problem_.rmse_fixed_point[fixed_point])) continue;
      lowest = problem_.rmse_fixed_point[fixed_point];
      parts.push_back(fmt::format("{} with lines linetype {} linewidth 1 dashtype 2 notitle", lowest, k + 1));
    }
    if (lowest > 0) parts.emplace_back(R"(keyentry with lines linetype 7 linewidth 1 dashtype 2 title "fixed point")");
    if (visible(problem_.rmse_best.value_or(0))) {
      lowest = *problem_.rmse_best;
      parts.push_back(fmt::format(R"({} with lines linetype 8 linewidth 1.2 dashtype 3 title "best fit")", lowest));
    } else if (problem_.rmse_best) {
      parts.push_back(note_in_key("the best fit is exact"));
    }
    return over_time(rmse_label(), scale_for(quantity_of(Score::rmse), lowest), parts);
  }

  [[nodiscard]] std::string distance() const {
    const Quantity quantity = [](const SettingResult& result, std::size_t point) -> auto& {
      return result.points[point].distance;
    };
    return over_time("Distance to the fixed point, Σ-norm", scale_for(quantity, 0), curves("distance", quantity));
  }

  // The mean value leaves out the policies that have none, so a second panel shows how many may never finish.
  [[nodiscard]] Plot returns() const {
    const std::string label = payoff_name() + " per episode";
    const std::string scale = !problem_.mdp.track ? ""
                                                  : "set logscale y\nset autoscale yfix\nset offsets 0, 0, graph 0.05, "
                                                    "graph 0.05\nset ytics (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, "
                                                    "2000, 5000, 10000)";
    if (!problem_.evaluates_greedy() || !problem_.mdp.can_end())
      return {"returns", over_time(label, scale, return_curves()), width};

    Series stuck;
    for (const int setting : shown_) {
      if (most_counted(setting, quantity_of(Score::rmse)) == 0) continue;
      stuck.push_back(fmt::format(R"({}:(100 * column("greedy_never_finish")) with {} linetype {} notitle)",
                                  rows_of(setting), line_style(), colour_of(setting)));
    }
    stuck.emplace_back("NaN notitle");
    const auto margins = [](double bottom, double top) {
      return fmt::format("set margins screen 0.11, screen 0.63, screen {}, screen {}", bottom, top);
    };
    return {
        "returns",
        fmt::format(
            "set multiplot\n{}\nset autoscale y\nset ytics autofreq\nset format y \"%g\"\n{}\n{}\nunset title\nunset "
            "logscale y\nunset offsets\nset ytics 25\nset format y \"%g%%\"\nset yrange [-3:103]\nset ylabel \"May "
            "never "
            "finish\"\nset xlabel \"{}\"\n{}\nunset multiplot",
            margins(0.39, 0.92), over_time(label, scale + "\nunset xlabel", return_curves()), margins(0.1, 0.32),
            clock_name(), plot_series(stuck)),
        width, 640};
  }

  [[nodiscard]] Series return_curves() const {
    const bool greedy = problem_.evaluates_greedy();
    Series parts = curves("return", quantity_of(Score::episode_return), greedy ? "dashtype 2 notitle" : "");
    if (greedy) std::ranges::move(curves("greedy_value", quantity_of(Score::greedy_value)), std::back_inserter(parts));
    parts.push_back(fmt::format(R"({} with lines linetype 8 dashtype 3 title "optimal")",
                                problem_.mdp.shown(problem_.start_value)));
    double fewest_ended = INFINITY;
    double most_ended = 0;
    bool all_ended = true;
    for (const int setting : shown_) {
      for (const PointTally& point : results_[setting].points) {
        fewest_ended = std::min(fewest_ended, point.episode_cost.count);
        most_ended = std::max(most_ended, point.episode_cost.count);
        all_ended = all_ended && point.episode_cost.count == point.rmse.count;
      }
    }
    if (most_ended > 0)
      parts.push_back(
          fmt::format(R"(keyentry with lines linetype 7 dashtype {} title "while exploring")", greedy ? 2 : 1));
    if (most_ended > 0 && !all_ended) {
      parts.push_back(note_in_key(fmt::format("of the {} to {} learners", fewest_ended, most_ended)));
      parts.push_back(note_in_key("that ended an episode"));
    }
    if (!greedy) return parts;
    parts.emplace_back(R"(keyentry with lines linetype 7 title "greedy policy, where finite")");
    if (const Int64 watched = problem_.greedy_agents_at(0); watched < problem_.job.agents) {
      parts.push_back(note_in_key(fmt::format("of the first {} learners,", watched)));
      parts.push_back(note_in_key("and of all at the last point"));
    }
    return parts;
  }

  [[nodiscard]] std::string payoff_name() const { return problem_.mdp.maximises ? "Reward" : "Cost"; }
  [[nodiscard]] const char* clock_name() const { return problem_.job.rules.counts_steps ? "Steps" : "Episodes"; }
  [[nodiscard]] const char* line_style() const { return problem_.job.points.size() > 1 ? "lines" : "linespoints"; }
  [[nodiscard]] const char* rmse_label() const {
    return problem_.controls() ? "RMSE against Q*" : "RMSE against the true values";
  }

  [[nodiscard]] std::size_t colour_of(int setting) const {
    return std::ranges::find(shown_, setting) - shown_.begin() + 1;
  }

  [[nodiscard]] std::string rows_of(int setting) const {
    return fmt::format(R"("{}" using (column("setting") == {} ? column("at") : NaN))",
                       plots_a_selection(problem_) ? plotted_file : "results.csv", setting);
  }

  [[nodiscard]] double most_counted(int setting, const Quantity& quantity) const {
    double most = 0;
    for (std::size_t point = 0; point < problem_.job.points.size(); ++point)
      most = std::max(most, quantity(results_[setting], point).count);
    return most;
  }

  // Logarithmic where the values span more than a factor of 20.
  [[nodiscard]] std::string scale_for(const Quantity& quantity, double line) const {
    double low = line > 0 ? line : INFINITY;
    double high = 0;
    for (const int setting : shown_) {
      for (std::size_t point = 0; point < problem_.job.points.size(); ++point) {
        const RunningVariance& spread = quantity(results_[setting], point);
        if (spread.count == 0) continue;
        low = std::min(low, spread.mean);
        high = std::max(high, spread.mean);
      }
    }
    if (low > 0 && high > 20 * low)
      return fmt::format("set logscale y\nset format y \"%g\"\nset yrange [{:.3g}:{:.3g}]", low / 1.3, high * 1.3);
    return fmt::format("set yrange [0:{:.3g}]", high > 0 ? 1.1 * high : 1);
  }

  [[nodiscard]] Series curves(const char* column, const Quantity& quantity, const std::string& style = "") const {
    Series parts;
    for (const int setting : shown_) {
      const Int64 diverged = count_diverged(results_[setting]);
      const std::string lost = diverged > 0 ? fmt::format(" ({} diverged)", diverged) : "";
      const std::string ending =
          style.empty() ? fmt::format(R"(title "{}{}")", describe_setting(problem_, setting), lost) : style;
      const double most = most_counted(setting, quantity);
      if (most > 1) parts.push_back(band_of(rows_of(setting), column, colour_of(setting)));
      const std::string data = most > 0 ? fmt::format(R"({}:"{}_mean")", rows_of(setting), column) : "keyentry";
      parts.push_back(fmt::format("{} with {} linetype {} {}", data, line_style(), colour_of(setting), ending));
    }
    return parts;
  }

  [[nodiscard]] std::string heading(const char* marks) const {
    return fmt::format(
        "set title \"{}, {} learner{} a setting; 95% {}{}\"\nset style fill transparent solid 0.25 noborder",
        algorithm_names[static_cast<int>(problem_.job.algorithm)], problem_.job.agents,
        problem_.job.agents == 1 ? "" : "s", marks,
        problem_.settings.features.is_random() ? " for one feature draw" : "");
  }

  [[nodiscard]] std::string over_time(const std::string& label, const std::string& scale, Series parts) const {
    if (shown_.size() < results_.size())
      parts.insert(parts.begin(),
                   note_in_key(fmt::format("the best {} of {} settings", shown_.size(), results_.size())));
    // gnuplot cannot draw a key alone, which is all there is if every learner diverged.
    parts.emplace_back("NaN notitle");
    const bool logarithmic = problem_.settings.log_points;
    return fmt::format("{}\nset xlabel \"{}\"\nset ylabel \"{}\"\n{}set logscale x\nset xrange [{}:{}]\n{}\n{}",
                       heading("bands"), clock_name(), label, logarithmic ? "" : "un",
                       logarithmic ? 0.9 * static_cast<double>(problem_.job.points.front()) : 0,
                       problem_.job.points.back(), scale, plot_series(parts));
  }

  // As many as there are colours, with the best setting's among them.
  [[nodiscard]] std::vector<double> shown_lambdas(const std::set<double>& all) const {
    std::vector<double> few = few_of(std::vector(all.begin(), all.end()));
    const double best = problem_.job.settings[best_setting(problem_, results_).value_or(0)].lambda;
    *std::ranges::min_element(few, {}, [best](double lambda) { return std::abs(lambda - best); }) = best;
    return few;
  }

  // The deciding score against α with a curve for each λ, or against λ if there is one α.
  [[nodiscard]] std::string sensitivity() const {
    constexpr std::size_t most_error_bars = 100;
    const Score score = deciding_score(problem_, results_);
    const std::string column = std::array{"rmse", "return", "greedy_value"}[static_cast<int>(score)];
    const bool by_alpha = problem_.settings.alphas.size() > 1;
    const auto rows_where = [&](const std::string& condition) {
      return fmt::format(R"("{}" using ({} ? column("{}") : NaN))", sensitivity_file, condition,
                         by_alpha ? "alpha" : "lambda");
    };
    const std::set<double> all(problem_.settings.lambdas.begin(), problem_.settings.lambdas.end());
    const bool by_lambda = by_alpha && all.size() > 1;
    const bool crowded = (by_alpha ? problem_.settings.alphas.size() : all.size()) > most_error_bars;
    const std::string whole = R"(column("diverged") == 0)";
    Series parts;
    std::size_t colour = 0;
    for (const double lambda : by_lambda ? shown_lambdas(all) : std::vector{0.0}) {
      const std::string rows =
          rows_where(whole + (by_lambda ? fmt::format(R"( && column("lambda") == {})", lambda) : ""));
      ++colour;
      if (problem_.job.agents > 1) {
        parts.push_back(
            crowded ? band_of(rows, column, colour)
                    : fmt::format(R"({0}:"{1}_mean":(1.96 * column("{1}_se")) with yerrorbars linetype {2} notitle)",
                                  rows, column, colour));
      }
      parts.push_back(fmt::format(R"({}:"{}_mean" with {} linetype {} title "{}")", rows, column,
                                  crowded ? "lines" : "linespoints", colour,
                                  by_lambda ? fmt::format("λ = {}", lambda) : "mean"));
    }
    if (by_lambda && colour < all.size())
      parts.push_back(note_in_key(fmt::format("{} of the {} values of λ", colour, all.size())));

    double top = -INFINITY;
    double bottom = INFINITY;
    bool any_diverged = false;
    bool any_stuck = false;
    for (const SettingResult& result : results_) {
      const RunningVariance& last = score_at(result, result.points.size() - 1, score);
      any_diverged = any_diverged || count_diverged(result) > 0;
      any_stuck =
          any_stuck || (score != Score::rmse && problem_.mdp.can_end() && result.greedy.back().may_not_finish > 0);
      if (count_diverged(result) > 0 || last.count == 0) continue;
      const double mean = score == Score::rmse ? last.mean : problem_.mdp.shown(last.mean);
      top = std::max(top, mean + 1.96 * standard_error(last).value_or(0));
      bottom = std::min(bottom, mean);
    }
    if (bottom > top) std::tie(bottom, top) = std::pair(0, 1);
    const bool logarithmic = bottom > 0 && top > 20 * bottom;
    const double room = 0.15 * (score != Score::rmse && top > bottom ? top - bottom : (top != 0 ? std::abs(top) : 1));
    bottom = logarithmic ? bottom / 1.5 : (score == Score::rmse ? 0 : bottom - room);
    top = logarithmic ? 2 * top : top + room;
    const auto mark = [&](const char* counted, double height, int shape, const char* title) {
      parts.push_back(fmt::format(
          R"({}:({}) with points linetype 8 pointtype {} pointsize 1.2 title "{}")",
          rows_where(fmt::format(R"(column("{}") > 0)", counted)),
          logarithmic ? bottom * std::pow(top / bottom, height) : std::lerp(bottom, top, height), shape, title));
    };
    if (any_diverged) mark("diverged", 0.98, 2, "some diverged");
    if (any_stuck) mark("greedy_never_finish", 0.95, 6, "some may never finish");
    const std::array<std::string, 3> labels = {"Final RMSE", payoff_name() + " per episode, at the end",
                                               payoff_name() + " of the final greedy policy, where finite"};
    return fmt::format(
        "{}\nset xlabel \"{}\"\nset ylabel \"{}\"\n{}set logscale x\n{}set logscale y\nset yrange [{}:{}]\nset "
        "autoscale xfix\nset offsets graph 0.03, graph 0.03, 0, 0\n{}",
        heading("intervals"), by_alpha ? "Step size α" : "Trace decay λ", labels[static_cast<int>(score)],
        by_alpha ? "" : "un", logarithmic ? "" : "un", bottom, top, plot_series(parts));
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

bool plots_a_selection(const LearnProblem& problem) { return problem.job.settings.size() > most_series; }

Table plotted_table(const LearnProblem& problem, const std::vector<SettingResult>& results) {
  const std::vector<int> shown = shown_settings(problem, results);
  const Int64 points = std::ssize(problem.job.points);
  return {std::ssize(shown) * points, [=, all = curve_table(problem, results)](Int64 index) {
            return all.row(shown[index / points] * points + index % points);
          }};
}

Table sensitivity_table(const LearnProblem& problem, const std::vector<SettingResult>& results) {
  std::vector<int> order(results.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int setting) {
    return std::pair(problem.job.settings[setting].lambda, problem.job.settings[setting].alpha);
  });
  const Int64 points = std::ssize(problem.job.points);
  return {std::ssize(order),
          [=, all = curve_table(problem, results)](Int64 index) { return all.row((order[index] + 1) * points - 1); }};
}

}  // namespace qflip
