#include "host/plots/describe.hpp"

#include <nlohmann/json.hpp>

#include "host/plots/run_view.hpp"

namespace qflip {
namespace {

std::vector<Plot> solve_plots(const RunView& run) {
  const std::string title = "Optimal values on " + run.environment();
  if (run.tables.table("track") != nullptr) return {track_plot(run, title, "A cell shows the value of a car at rest.")};
  if (run.tables.table("states") == nullptr) return {};
  Plot plot{.name = "values",
            .title = title,
            .panels = {{.x = {"State"},
                        .y = {"Optimal value, V*"},
                        .series = {{.mark = Mark::points, .table = "states", .x = "state", .y = "value"}}}}};
  const auto is_infinite = [](double value) { return std::isinf(value); };
  if (const auto dead_ends = std::ranges::count_if(run.numbers("value", "states"), is_infinite); dead_ends > 0)
    plot.caption = {fmt::format("Not shown: {} of infinite value.", counted(static_cast<double>(dead_ends), "state"))};
  return {plot};
}

}  // namespace

bool RunView::given(const std::string& option) const {
  return record.contains("settings") && record["settings"].contains(option) && record["settings"][option] != "false";
}

std::string RunView::setting(const std::string& option) const {
  const Json value = record.value(given(option) ? "settings" : "defaults", Json::object()).value(option, Json(""));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string RunView::environment() const {
  return short_name(setting("env")) + (given("gamma") ? fmt::format(" (γ = {})", setting("gamma")) : "");
}

std::vector<double> RunView::numbers(const std::string& column, const std::string& table) const {
  const DataFrame* found = tables.table(table);
  return found != nullptr ? evaluate(*found, column) : std::vector<double>{};
}

std::vector<std::string> RunView::texts(const std::string& column, const std::string& table) const {
  const DataFrame* found = tables.table(table);
  return found != nullptr ? cell_texts(*found, column) : std::vector<std::string>{};
}

bool RunView::has_numbers(const std::string& column, const std::string& table) const {
  return std::ranges::any_of(numbers(column, table), [](double value) { return std::isfinite(value); });
}

std::string short_name(const std::string& input) {
  return input.find('=') == std::string::npos ? input.substr(input.rfind('/') + 1) : input;
}

std::vector<Plot> describe_plots(const Json& record, const TableSource& tables) {
  const RunView run{record, tables};
  const std::string command = record.value("command", "");
  if (tables.table("results") == nullptr || tables.table("results")->rows() == 0) return {};
  if (command == "sweep") return sweep_plots(run);
  if (command == "solve") return solve_plots(run);
  if (command == "learn") return learn_plots(run);
  if (command == "project") return project_plots(run);
  if (command != "landscape" || !run.has_numbers("e2", "surface")) return {};
  const std::string features = short_name(run.setting("features"));
  return {
      surface_plot("surface", fmt::format("The Bellman error on {}, with {}", run.environment(), features), tables)};
}

}  // namespace qflip
