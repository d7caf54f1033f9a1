// The plots of `learn`.
#include <fmt/ranges.h>

#include <map>
#include <numeric>

#include "host/input/text.hpp"
#include "host/plots/run_view.hpp"

namespace qflip {
namespace {

struct LearnParameter {
  const char* column;
  const char* option;
  const char* symbol;
  const char* label;
};

// The first that varies goes along the sensitivity plot.
constexpr std::array<LearnParameter, 5> learn_parameters = {{{"alpha", "alpha", "α", "Step size α"},
                                                             {"lambda", "lambda", "λ", "Trace decay λ"},
                                                             {"n_step", "n-step", "n", "Steps of the return, n"},
                                                             {"eta", "eta", "η", "Second step over the first, η"},
                                                             {"alpha_decay", "alpha-decay", "τ", "Decay time τ"}}};

struct RankedSetting {
  double id = 0;
  std::string method;  // the rule and the features
  std::string label;
  std::string features;
  double diverged = 0;
  double score = 0;
  double score_se = 0;
  std::size_t last_row = 0;  // in results.csv
};

using RankedSettings = std::vector<RankedSetting>;

class LearnPlotter {
 public:
  explicit LearnPlotter(const RunView& run) : run_(run) {
    std::map<std::string, std::size_t> last_rows;
    for (std::size_t row = 0; const std::string& id : run.texts("setting")) last_rows[id] = row++;
    // Runs of 0.1 and 0.2 have one method and no ranking.csv. They are ranked by their final error.
    const bool is_ranked = run.has_numbers("setting", "ranking");
    const std::string table = is_ranked ? "ranking" : "results";
    const std::vector ids = run.texts("setting", table), methods = run.texts(is_ranked ? "method" : "algo", table),
                      labels = run.texts("label", table), features = run.texts("features", table);
    const std::vector alphas = run.numbers("alpha", table), lambdas = run.numbers("lambda", table),
                      diverged = run.numbers("diverged", table),
                      scores = run.numbers(is_ranked ? "score" : "rmse_mean", table),
                      errors = run.numbers(is_ranked ? "score_se" : "rmse_se", table);
    for (std::size_t row = 0; row < ids.size(); ++row) {
      if (!last_rows.contains(ids[row]) || (!is_ranked && last_rows[ids[row]] != row)) continue;
      std::string label = methods[row];
      if (alphas[row] > 0) label += fmt::format(", α = {:.4g}", alphas[row]);
      if (lambdas[row] >= 0) label += fmt::format(", λ = {}", lambdas[row]);
      ranked_.push_back({to_number(ids[row]).value_or(0), methods[row],
                         labels[row].empty() || ids.size() == 1 ? label : labels[row],
                         is_ranked ? features[row] : run.setting("features"), diverged[row], scores[row], errors[row],
                         last_rows[ids[row]]});
    }
    if (is_ranked) {
      measure_ = run.texts("measure", table)[0];
      sense_ = run.texts("sense", table)[0];
    } else {
      std::ranges::stable_sort(ranked_, {}, [](const RankedSetting& one) {
        return std::pair(std::fmax(one.diverged, 0), std::fmin(one.score, INFINITY));
      });
    }
    std::set<std::string> methods_seen;
    std::vector<std::string> feature_names;
    for (const RankedSetting& setting : in_run_order(ranked_, ranked_.size()))
      feature_names.push_back(setting.features);
    feature_sets_ = distinct(feature_names);
    std::ranges::copy_if(ranked_, std::back_inserter(leaders_),
                         [&](const RankedSetting& one) { return methods_seen.insert(one.method).second; });
  }

  [[nodiscard]] std::vector<Plot> plots() const {
    if (ranked_.empty()) return {};
    const RankedSettings best = in_run_order(ranked_, most_curves);
    const std::string choice = best.size() < ranked_.size()
                                   ? fmt::format("Shown: the best {} of {} settings.", best.size(), ranked_.size())
                                   : "";
    std::vector<Plot> plots = {errors("rmse", "rmse", best, choice)};
    for (const std::string stem : {"distance", "rmspbe"}) {
      if (run_.has_numbers(stem + "_mean")) plots.push_back(errors(stem, stem, best, choice));
    }
    if (controls()) plots.push_back(returns("returns", best, choice));
    const RankedSettings leaders = in_run_order(leaders_, most_colours);
    std::string leading = leaders_.size() < ranked_.size() ? "Each method is at its best setting." : "";
    if (leaders.size() < leaders_.size())
      leading += fmt::format(" Shown: the best {} of {} methods.", leaders.size(), leaders_.size());
    if (leaders.size() > 1)
      plots.push_back(controls() ? returns("methods", leaders, leading) : errors("methods", "rmse", leaders, leading));
    if (leaders_.size() < ranked_.size() && !listed_parameters().empty()) plots.push_back(sensitivity());
    if (run_.has_numbers("true_value", "values")) plots.push_back(values(leaders, leading));
    if (run_.has_numbers("weight_mean", "weight_curves")) plots.push_back(weight_curves(leaders, leading));
    if (const Plot plot = feature_plot(run_, feature_sets_); !plot.panels.empty()) plots.push_back(plot);
    if (run_.tables.table("track") == nullptr) return plots;
    const bool learned = !run_.given("hidden") && ranked_[0].diverged == 0;
    plots.push_back(track_plot(
        run_, title(learned ? "Learned values" : "True values"),
        fmt::format("A cell shows the mean value of its visits{}.", learned ? ", at " + ranked_[0].label : "")));
    return plots;
  }

 private:
  static RankedSettings in_run_order(RankedSettings settings, std::size_t most) {
    settings.resize(std::min(settings.size(), most));
    std::ranges::sort(settings, {}, &RankedSetting::id);
    return settings;
  }

  [[nodiscard]] bool controls() const { return run_.has_numbers("greedy_agents") || run_.has_numbers("return_mean"); }
  [[nodiscard]] bool on_track() const { return run_.tables.table("track") != nullptr; }
  [[nodiscard]] std::string payoff() const {
    return sense_.empty() ? "Return" : (sense_ == "cost" ? "Cost" : "Reward");
  }

  [[nodiscard]] std::string title(const std::string& subject) const {
    const std::vector<std::string> rules = distinct(run_.texts("algo"));
    return fmt::format(
        "{}: {} on {}, {}", subject,
        rules.size() > 3 ? fmt::format("{} rules", rules.size()) : fmt::format("{}", fmt::join(rules, ", ")),
        run_.environment(),
        feature_sets_.size() > 1 ? fmt::format("{} feature sets", feature_sets_.size())
                                 : "features " + short_name(feature_sets_[0]));
  }

  [[nodiscard]] Plot headed(const std::string& name, const std::string& subject, const char* intervals,
                            const std::string& choice) const {
    const double agents = run_.numbers("agents")[0];
    const bool is_drawn = std::ranges::any_of(feature_sets_, [](const std::string& features) {
      return lowercase(features).starts_with("rbf:") || lowercase(features).starts_with("random:");
    });
    Plot plot{name, title(subject), {agents == 1 ? "One learner." : fmt::format("Means of {} learners.", agents)}};
    if (agents > 1 && intervals != nullptr)
      plot.caption.push_back(
          fmt::format("{} are 95% intervals{}.", intervals, is_drawn ? " for one feature draw" : ""));
    plot.caption.push_back(choice);
    return plot;
  }

  // By default, a run takes 1,000 episodes, or 10,000 steps where there are none.
  [[nodiscard]] Axis clock() const {
    const bool steps = run_.given("steps") || (!run_.given("episodes") && run_.numbers("at").back() > 1000);
    return {steps ? "Steps" : "Episodes", run_.given("log-points") ? Scale::log : Scale::linear, 0,
            run_.numbers("at").back()};
  }

  static Series curve(const RankedSetting& setting, const std::string& stem, int colour) {
    return {.label = setting.label + (setting.diverged > 0 ? fmt::format(" ({} diverged)", setting.diverged) : ""),
            .table = "results",
            .where = {{"setting", setting.id}},
            .x = "at",
            .y = stem + "_mean",
            .error = interval(stem + "_se"),
            .colour = colour};
  }

  [[nodiscard]] double first_error() const { return run_.numbers("rmse_start")[ranked_[0].last_row]; }

  // The highest point of the best setting's curve, or the first error. NaN if it has none.
  [[nodiscard]] double peak(const std::string& stem) const {
    double highest = first_error();
    for (const Point& point : points_of(curve(ranked_[0], stem, 0), run_.tables)) highest = std::fmax(highest, point.y);
    return highest;
  }

  // A line for each setting, in its colour, or one for them all. A level of rounding size is a remark instead.
  void add_levels(Plot& plot, const RankedSettings& settings, const char* column, const char* name, Dash dash) const {
    const std::vector<double> all = run_.numbers(column);
    const double visible = std::fmax(1e-9 * peak("rmse"), 0);
    std::vector<Series> lines;
    bool is_shared = true;
    bool any_exact = false;
    for (int k = 0; k < std::ssize(settings); ++k) {
      const double level = all[settings[k].last_row];
      is_shared = is_shared && std::abs(level - all[settings[0].last_row]) <= 1e-6 * level;
      any_exact = any_exact || level <= visible;
      if (level > visible) lines.push_back({.mark = Mark::horizontal, .y = level, .colour = k, .dash = dash});
    }
    if (any_exact)
      plot.caption.push_back(fmt::format("The {} is exact{}.", name, lines.empty() ? "" : " where it has no line"));
    if (lines.empty()) return;
    const double first = lines[0].y.constant;
    if (is_shared) lines.clear();
    lines.push_back({.mark = is_shared ? Mark::horizontal : Mark::line,
                     .label = is_shared ? fmt::format("{}, {:.3g}", name, first) : fmt::format("each one's {}", name),
                     .y = first,
                     .colour = black,
                     .dash = dash});
    std::ranges::copy(lines, std::back_inserter(plot.panels[0].series));
  }

  [[nodiscard]] Plot errors(const std::string& name, const std::string& stem, const RankedSettings& settings,
                            const std::string& choice) const {
    const std::map<std::string, std::pair<const char*, const char*>> names = {
        {"rmse", {"Error", controls() ? "RMSE against Q*" : "RMSE against the true values"}},
        {"distance", {"Convergence", "Distance to the fixed point, Σ-norm"}},
        {"rmspbe", {"Projected Bellman error", "RMSPBE"}}};
    Plot plot = headed(name, names.at(stem).first, "Bands", choice);
    const double ceiling = first_error() > 0 ? 10 * peak(stem) : INFINITY;
    plot.panels = {{.x = clock(),
                    .y = {.label = names.at(stem).second, .scale = Scale::automatic, .from = 0, .ceiling = ceiling}}};
    for (int k = 0; k < std::ssize(settings); ++k) {
      Series& series = plot.panels[0].series.emplace_back(curve(settings[k], stem, k));
      if (settings[k].diverged == 0 && points_of(series, run_.tables).empty()) series.label += " (has none)";
    }
    // Least squares may have recovered by the last point.
    const auto lost_some = [&](const RankedSetting& one) {
      const Series lost{.table = "results", .where = {{"setting", one.id}}, .x = "at", .y = "diverged"};
      return std::ranges::any_of(points_of(lost, run_.tables), [](const Point& point) { return point.y > 0; });
    };
    if (std::ranges::any_of(settings, lost_some))
      plot.caption.emplace_back("Learners leave the means when they diverge.");
    if (const double measured = run_.numbers(stem + "_agents")[0]; measured > 0 && measured < run_.numbers("agents")[0])
      plot.caption.push_back(fmt::format("This is measured for the first {}.", counted(measured, "learner")));
    if (stem != "rmse") return plot;
    add_levels(plot, settings, "rmse_fixed_point", "fixed point", Dash::dashed);
    add_levels(plot, settings, "rmse_best", "best fit", Dash::dotted);
    return plot;
  }

  // A few huge costs call for a logarithmic axis. Huge losses are negative, so they are left off the axis.
  [[nodiscard]] Axis payoff_axis(const std::string& label, std::vector<double> payoffs) const {
    std::erase_if(payoffs, [](double value) { return !std::isfinite(value); });
    std::ranges::sort(payoffs);
    Axis axis{label, on_track() ? Scale::log : Scale::automatic};
    const double median = payoffs.empty() ? 0 : payoffs[payoffs.size() / 2];
    if (median < 0) axis.floor = median - 4 * std::max(payoffs.back() - median, -median);
    return axis;
  }

  // The mean value leaves out the policies that have none, so a second panel shows how many may never finish.
  [[nodiscard]] Plot returns(const std::string& name, const RankedSettings& settings, const std::string& choice) const {
    Plot plot = headed(name, "Returns", "Bands", choice);
    const bool greedy = run_.has_numbers("greedy_value_mean");
    const bool explores = run_.has_numbers("return_mean");
    Panel top{.x = clock(), .y = payoff_axis(payoff() + " per episode", run_.numbers("return_mean"))};
    Panel stuck{.x = clock(), .y = {"May never finish, %", Scale::linear, 0, 100}, .height = 130};
    for (int k = 0; k < std::ssize(settings); ++k) {
      Series& series = top.series.emplace_back(curve(settings[k], "return", k));
      stuck.series.push_back(
          {Mark::line, "", "results", series.where, "at", 100 * Quantity("greedy_never_finish"), {}, 0, 0, {}, k});
      if (!greedy) continue;
      std::tie(series.label, series.dash) = std::pair("", Dash::dashed);
      top.series.push_back(curve(settings[k], "greedy_value", k));
    }
    if (greedy) top.series.push_back({.label = "greedy policy, where finite", .colour = grey});
    if (greedy && explores) top.series.push_back({.label = "while exploring", .colour = grey, .dash = Dash::dashed});
    if (!greedy) plot.caption.emplace_back(explores ? "The returns are those while exploring." : "No episode ended.");
    if (const double optimal = run_.numbers("optimal_value")[0]; std::isfinite(optimal)) {
      top.series.push_back({.mark = Mark::horizontal,
                            .label = fmt::format("optimal, {:.4g}", optimal),
                            .y = optimal,
                            .colour = black,
                            .dash = Dash::dotted});
    }
    const std::vector<double> missing =
        evaluate(*run_.tables.table("results"), Quantity("agents") - "diverged" - "return_agents");
    if (explores && std::ranges::any_of(missing, [](double count) { return count > 0; }))
      plot.caption.emplace_back("A return is over the learners that ended an episode since the point before.");
    if (const double watched = run_.numbers("greedy_agents")[0]; greedy && watched < run_.numbers("agents")[0])
      plot.caption.push_back(
          fmt::format("Greedy policies are of the first {} learners, and of all at the last point.", watched));
    const bool has_stuck = run_.has_numbers("greedy_never_finish");
    if (has_stuck) top.x.label.clear();
    plot.panels = has_stuck ? std::vector{top, stuck} : std::vector{top};
    return plot;
  }

  [[nodiscard]] Axis score_axis() const {
    std::vector<double> scores;
    for (const RankedSetting& setting : ranked_) scores.push_back(setting.score);
    const bool is_mean = measure_.ends_with("_run");
    if (measure_.starts_with("return"))
      return payoff_axis(payoff() + (is_mean ? " per episode, over the run" : " per episode, at the end"), scores);
    if (measure_.starts_with("greedy"))
      return payoff_axis(payoff() + " of the final greedy policy, where finite", scores);
    // A setting that ends above the first error has blown up.
    const double start =
        first_error() > 0 ? 1.05 * first_error() : std::fmax(4 * peak("rmse"), 2 * scores[scores.size() / 2]);
    return {.label = is_mean ? "Mean RMSE over the run" : "Final RMSE",
            .scale = Scale::automatic,
            .from = 0,
            .ceiling = start > 0 ? std::fmax(start, 2 * scores[0]) : INFINITY};
  }

  // The parameters that were given as lists, with their cells. With `of`, only those that its rule has.
  [[nodiscard]] std::vector<std::pair<LearnParameter, std::vector<double>>> listed_parameters(
      const RankedSetting* of = nullptr) const {
    std::vector<std::pair<LearnParameter, std::vector<double>>> listed;
    for (const LearnParameter& parameter : learn_parameters) {
      if (run_.setting(parameter.option).find_first_of(",:") == std::string::npos) continue;
      std::vector<double> cells = run_.numbers(parameter.column);
      if (of != nullptr ? std::isfinite(cells[of->last_row]) : run_.has_numbers(parameter.column))
        listed.emplace_back(parameter, std::move(cells));
    }
    return listed;
  }

  // A curve for each choice of the parameters after the first, and of the method.
  [[nodiscard]] Panel score_panel(const RankedSettings& methods, std::size_t& left_out) const {
    auto listed = listed_parameters(methods.size() == 1 ? &methods[0] : nullptr);
    if (listed.empty()) listed = listed_parameters();
    Panel panel{.x = {listed[0].first.label, Scale::automatic}, .y = score_axis()};
    std::map<std::vector<double>, RankedSettings> by_choice;
    for (const RankedSetting& setting : ranked_) {
      const auto leader = std::ranges::find(methods, setting.method, &RankedSetting::method);
      if (leader == methods.end()) continue;
      std::vector<double> choice = {leader->id};
      for (std::size_t k = 1; k < listed.size(); ++k)
        choice.push_back(std::fmax(listed[k].second[setting.last_row], -1));
      by_choice[choice].push_back(setting);
    }
    // The best setting's curve takes the place of its nearest neighbour.
    const std::vector all(by_choice.begin(), by_choice.end());
    std::vector<std::ptrdiff_t> chosen(all.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    chosen = few_of(chosen, most_colours);
    left_out += all.size() - chosen.size();
    const auto best =
        std::ranges::find(all, methods[0].id, [](const auto& one) { return one.second[0].id; }) - all.begin();
    *std::ranges::min_element(chosen, {}, [&](std::ptrdiff_t k) { return std::abs(k - best); }) = best;
    for (int colour = 0; const std::ptrdiff_t index : chosen) {
      const auto& [choice, members] = all[index];
      std::vector<std::string> parts;
      if (methods.size() > 1 || listed.size() == 1) parts.push_back(members[0].method);
      for (std::size_t k = 1; k < choice.size(); ++k) {
        if (choice[k] >= 0) parts.push_back(fmt::format("{} = {}", listed[k].first.symbol, choice[k]));
      }
      const Mark mark = members.size() > 100 ? Mark::line : Mark::joined;
      add_score_curve(
          panel, {.mark = mark, .label = fmt::format("{}", fmt::join(parts, ", ")), .error = 0, .colour = colour++},
          members, listed[0].second);
    }
    const auto is_near_start = [half = first_error() / 2](const RankedSetting& one) { return one.score > half; };
    if (measure_.starts_with("rmse") && std::ranges::any_of(ranked_, is_near_start))
      panel.series.push_back({.mark = Mark::horizontal,
                              .label = "before learning",
                              .y = first_error(),
                              .colour = black,
                              .dash = Dash::dotted});
    for (const auto& [marker, label] :
         {std::pair(Marker::cross, "some diverged"), {Marker::ring, "some may never finish"}}) {
      if (std::ranges::count(panel.series, marker, &Series::marker) > 0)
        panel.series.push_back({.mark = Mark::points, .label = label, .colour = grey, .marker = marker});
    }
    return panel;
  }

  // The deciding score against a parameter. Where the curves are too many for one panel, each method has its own.
  [[nodiscard]] Plot sensitivity() const {
    Plot plot = headed("sensitivity", "Sensitivity", "Bars or bands", "");
    std::size_t left_out = 0;
    plot.panels = {score_panel(in_run_order(leaders_, leaders_.size()), left_out)};
    if (left_out > 0 && leaders_.size() > 1) {
      plot.panels.clear();
      plot.columns = 2;
      left_out = 0;
      for (const RankedSetting& leader : in_run_order(leaders_, most_curves)) {
        Panel& panel = plot.panels.emplace_back(score_panel({leader}, left_out));
        std::tie(panel.title, panel.width, panel.height) = std::tuple(leader.method, 380, 270);
      }
      if (leaders_.size() > most_curves)
        plot.caption.push_back(fmt::format("Shown: the best {} of {} methods.", most_curves, leaders_.size()));
    }
    if (left_out > 0)
      plot.caption.push_back(fmt::format("Not shown: {}, evenly chosen, but never the best.",
                                         counted(static_cast<double>(left_out), "curve")));
    return plot;
  }

  // A setting with diverged learners gets a cross in place of its score, which would be the survivors' alone.
  void add_score_curve(Panel& panel, Series series, const RankedSettings& members,
                       const std::vector<double>& places) const {
    const std::vector<double> stuck = run_.numbers("greedy_never_finish");
    std::vector<Point> points;
    std::map<Marker, std::vector<std::vector<double>>> flags;
    for (const RankedSetting& setting : members) {
      const double x = places[setting.last_row];
      if (setting.diverged == 0) points.push_back({x, setting.score, 0, 0, 0, 1.96 * setting.score_se});
      if (setting.diverged > 0) {
        flags[Marker::cross].push_back({x});
      } else if (stuck[setting.last_row] > 0 && !measure_.starts_with("rmse")) {
        flags[Marker::ring].push_back({x});
      }
    }
    if (std::isfinite(places[members[0].last_row])) {
      series.take(points);
    } else if (std::isfinite(members[0].score) && members[0].diverged == 0) {  // such as LSTD, which has no α
      series = {.mark = Mark::horizontal, .label = series.label, .y = members[0].score, .colour = series.colour};
    } else {
      series.label += " (no score)";
    }
    panel.series.push_back(series);
    for (const auto& [marker, rows] : flags)
      panel.series.push_back({.mark = Mark::flags, .colour = series.colour, .marker = marker, .data = data_of(rows)});
  }

  // Against the state's number or, where that has no order to it, against the true value.
  [[nodiscard]] Plot values(const RankedSettings& settings, const std::string& choice) const {
    const bool by_state = !controls() && !on_track();
    const Axis x{by_state ? "State" : (controls() ? "Q* of each visited pair" : "True value of each visited state")};
    const auto series = [&](const RankedSetting& setting, std::string label, const char* column, int colour) {
      Series one{Mark::points, std::move(label), "values", {{"setting", setting.id}}, by_state ? "state" : "true_value",
                 column};
      one.colour = colour;
      if (by_state) one.mark = points_of(one, run_.tables).size() > 50 ? Mark::line : Mark::joined;
      return one;
    };
    Panel top{.x = x, .y = {controls() ? "Q" : "Value"}, .series = {series(ranked_[0], "true", "true_value", black)}};
    top.x.label.clear();
    top.series[0].mark = Mark::line;
    double size = peak("rmse");
    for (const Point& point : points_of(top.series[0], run_.tables)) size = std::fmax(size, std::abs(point.y));
    if (size > 0) std::tie(top.y.floor, top.y.ceiling) = std::pair(-5 * size, 5 * size);
    Plot plot = headed("values", "Learned values", nullptr, choice);
    if (by_state && lowercase(ranked_[0].features) != "tabular" && run_.has_numbers("best_fit", "values")) {
      const std::string whose = feature_sets_.size() > 1 ? ", " + short_name(ranked_[0].features) : "";
      Series& fit = top.series.emplace_back(series(ranked_[0], "best fit" + whose, "best_fit", grey));
      std::tie(fit.mark, fit.dash) = std::pair(Mark::line, Dash::dashed);
    }
    for (int k = 0; k < std::ssize(settings); ++k)
      top.series.push_back(series(settings[k], curve(settings[k], "", k).label, "learned_mean", k));
    plot.panels = {top,
                   {.x = x,
                    .y = {"Share of visits, μ", Scale::linear, 0},
                    .series = {series(ranked_[0], "", "mu", grey)},
                    .height = 130}};
    return plot;
  }

  [[nodiscard]] Plot weight_curves(const RankedSettings& settings, const std::string& choice) const {
    Plot plot = headed("weight_curves", "Weights", nullptr, choice);
    plot.columns = 2;
    std::size_t most = 0;
    for (const RankedSetting& setting : settings) {
      Series series{.table = "weight_curves", .where = {{"setting", setting.id}}, .x = "feature", .y = 0};
      std::set<double> all;
      for (const Point& point : points_of(series, run_.tables)) all.insert(point.x);
      most = std::max(most, all.size());
      Panel panel{.title = curve(setting, "", 0).label, .x = clock(), .y = {"Weight"}, .width = 420, .height = 280};
      for (const double feature : few_of(std::vector(all.begin(), all.end()), most_colours)) {
        Series weight{.label = fmt::format("w{}", feature),
                      .table = series.table,
                      .where = {series.where[0], {"feature", feature}},
                      .x = "at",
                      .y = "weight_mean",
                      .colour = series.colour++};
        panel.series.push_back(weight);
        std::tie(weight.label, weight.y, weight.dash) = std::tuple("", "weight_expected", Dash::dashed);
        panel.series.push_back(weight);
      }
      if (run_.has_numbers("weight_expected", series.table))
        panel.series.push_back({.label = "expected", .colour = grey, .dash = Dash::dashed});
      plot.panels.push_back(panel);
    }
    if (most > most_colours) plot.caption.push_back(fmt::format("Shown: {} of up to {} weights.", most_colours, most));
    return plot;
  }

  const RunView& run_;
  RankedSettings ranked_;   // the best first
  RankedSettings leaders_;  // the best of each method
  std::vector<std::string> feature_sets_;
  std::string measure_ = "rmse";
  std::string sense_;
};

}  // namespace

std::vector<Plot> learn_plots(const RunView& run) { return LearnPlotter(run).plots(); }

}  // namespace qflip
