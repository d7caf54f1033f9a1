// The plots of `project`.
#include "host/input/text.hpp"
#include "host/plots/run_view.hpp"

namespace qflip {
namespace {

struct ShownShare {
  std::string column;
  std::string se;
  std::string label;
};

// A parameter of the features that takes several values.
struct Parameter {
  std::string column;
  std::string label;
  std::vector<std::string> cells;
  std::vector<std::string> values;

  [[nodiscard]] double place(std::size_t row) const {
    return static_cast<double>(std::ranges::find(values, cells[row]) - values.begin());
  }
};

std::vector<Parameter> varying_parameters(const RunView& run) {
  const std::string features = lowercase(run.setting("features"));
  const bool has_copies = features.starts_with("aggregate") || features.starts_with("hat") ||
                          (features.starts_with("rbf") && features.find("d=" + run.texts("d")[0]) == std::string::npos);
  std::vector<Parameter> parameters;
  for (const auto& [column, label] :
       {std::pair("d", has_copies ? "Features d, with the copies for each action" : "Features d"),
        {"degree", "Degree"},
        {"order", "Order"},
        {"tiles", "Tiles on each axis"},
        {"tilings", "Tilings"},
        {"width", "Width"}}) {
    Parameter parameter{column, label, run.texts(column), distinct(run.texts(column))};
    std::ranges::stable_sort(parameter.values, {}, [](const std::string& text) {
      return to_number(text.substr(0, text.find('/'))).value_or(0);
    });
    // In the other families, d follows from the rest.
    const bool is_free = parameter.column != "d" || features.find("d=") != std::string::npos;
    if (is_free && parameter.values.size() > 1) parameters.push_back(parameter);
  }
  return parameters;
}

Panel share_map(const RunView& run, const ShownShare& share, const Parameter& up, const Parameter& across) {
  Panel panel{.x = named_axis(across.label, across.values, across.values[0].size() > 4 ? 7 : 12),
              .y = named_axis(up.label, up.values),
              .shade = {"Share", Scale::linear, 0, 1}};
  const std::vector<double> shares = run.numbers(share.column);
  std::vector<std::vector<double>> boxes;
  for (std::size_t row = 0; row < shares.size(); ++row) {
    boxes.push_back({across.place(row), up.place(row), 0.5, 0.5, shares[row]});
    if (across.values.size() > 14 || up.values.size() > 18) continue;
    panel.notes.push_back(
        {across.place(row), up.place(row), fmt::format("{:.2f}", shares[row]), shares[row] > 0.7 ? white : black});
  }
  panel.series = {{.mark = Mark::boxes, .dx = "dx", .dy = "dy", .shade = "shade", .data = data_of(boxes)}};
  return panel;
}

Panel share_curves(const RunView& run, const std::vector<ShownShare>& shares, const Parameter& parameter) {
  const bool numeric =
      std::ranges::all_of(parameter.values, [](const std::string& text) { return to_number(text).has_value(); });
  Panel panel{.x = numeric ? Axis{parameter.label, Scale::automatic}
                           : named_axis(parameter.label, run.texts(parameter.column), 7)};
  for (const auto& [column, se, label] : shares) {
    panel.series.push_back({.mark = Mark::joined,
                            .label = label,
                            .table = "results",
                            .x = numeric ? parameter.column : "setting",
                            .y = column,
                            .error = interval(se),
                            .colour = static_cast<int>(panel.series.size())});
  }
  return panel;
}

Panel share_bars(const RunView& run, const std::vector<ShownShare>& shares) {
  Panel panel{.width = 125 * static_cast<int>(shares.size())};
  std::vector<std::string> names;
  for (const auto& [column, se, label] : shares) {
    const int place = static_cast<int>(names.size());
    const Quantity half = 0.5 * Quantity(column);
    panel.series.push_back({Mark::boxes, "", "results", {}, place, half, {}, 0.3, half, {}, 5});
    panel.series.push_back({Mark::points, "", "results", {}, place, column, interval(se), 0, 0, {}, black});
    const double share = run.numbers(column)[0];
    const double reach = std::fmax(0, 1.96 * run.numbers(se)[0]);
    panel.notes.push_back({place + (share + reach > 0.9 ? 0.17 : 0),
                           share + reach > 0.9 ? share - 0.05 : share + reach + 0.05, fmt::format("{:.2f}", share)});
    names.push_back(label);
  }
  panel.x = named_axis("", names);
  return panel;
}

}  // namespace

std::vector<Plot> project_plots(const RunView& run) {
  std::vector<ShownShare> shares = {{"rel_sq_error_mean", "rel_sq_error_se", "Squared error"},
                                    {"flip_mean", "flip_se", "Pairs flipped"},
                                    {"changed_mean", "changed_se", "Action changed"},
                                    {"regret_over_mean", "regret_over_se", "Regret > " + run.setting("regret")}};
  if (run.has_numbers("never_finish")) shares.push_back({"never_finish", "never_finish_se", "Never finishes"});
  const std::string target = lowercase(run.setting("target")) == "learned" ? "learned Q" : "Q*";
  const std::string subject =
      fmt::format("{} fitted to {}", short_name(run.setting("features")),
                  run.given("q") ? short_name(run.setting("q")) : target + " on " + run.environment());
  const double fits = std::ranges::max(run.numbers("trials"));
  const std::vector<Parameter> parameters = varying_parameters(run);
  const std::string caption = counted(fits, "fit") + (parameters.empty() ? "." : " for each setting.");
  std::vector<Plot> plots;
  if (parameters.size() == 2) {
    for (const ShownShare& share : {shares[2], shares.back()}) {
      plots.push_back({"heat_" + share.column,
                       share.label + ": " + subject,
                       {caption},
                       {share_map(run, share, parameters[0], parameters[1])}});
    }
    return plots;
  }
  Panel panel = parameters.empty() ? share_bars(run, shares) : share_curves(run, shares, parameters[0]);
  panel.y = {"Share", Scale::linear, 0, 1};
  const bool has_intervals = fits > 1 && run.has_numbers("flip_se");
  return {{"damage", subject, {caption, has_intervals ? "Error bars are 95% intervals." : ""}, {panel}}};
}

}  // namespace qflip
