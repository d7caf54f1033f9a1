#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>

#include "api/experiments.hpp"
#include "host/plots/describe.hpp"
#include "host/plots/script.hpp"

namespace qflip::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

const TableSource no_tables{[](const std::string&) { return nullptr; }};

Series curve_through(const std::vector<double>& values, Series series = {}) {
  std::vector<std::vector<double>> rows;
  for (const double value : values) rows.push_back({static_cast<double>(rows.size() + 1), value});
  series.data = data_of(rows);
  return series;
}

Panel laid_out(Axis y, std::vector<Series> series) {
  return lay_out({.name = "p", .panels = {{.y = std::move(y), .series = std::move(series)}}}, no_tables).panels[0];
}

std::vector<std::string> legend_of(const Panel& panel) {
  std::vector<std::string> labels;
  for (const Series& series : panel.series) {
    if (!series.label.empty()) labels.push_back(series.label);
  }
  return labels;
}

// By name, as a client gets them.
std::map<std::string, Json> plots_from(const std::string& command, Settings settings) {
  settings["device"] = "cpu";
  std::map<std::string, Json> plots;
  for (const Json& plot : Json::parse(run(command, settings).plots())) plots[plot["name"]] = plot;
  return plots;
}

TEST(Plot, TicksReachPastTheValuesOnEitherScale) {
  for (const Scale scale : {Scale::linear, Scale::log}) {
    for (const double low : {3e-200, 0.0042, 1.0, 77.0}) {
      for (const double factor : {1.0, 1 + 1e-12, 1.001, 1.9, 10.0, 310.0, 4e15}) {
        const Axis y = laid_out({"", scale}, {curve_through({low, low * factor})}).y;
        ASSERT_GE(y.ticks.size(), 2U) << low << " " << factor;
        EXPECT_LE(y.ticks.size(), 12U);
        EXPECT_LE(y.ticks.front().first, low * (1 + 1e-8));
        EXPECT_GE(y.ticks.back().first, low * factor * (1 - 1e-8));
        EXPECT_NE(y.ticks[0].second, y.ticks[1].second);
      }
    }
  }
}

TEST(Plot, AnAxisIsLogarithmicOnlyWhereThatShowsMore) {
  const Axis automatic{"", Scale::automatic, 0};
  const Series gentle = curve_through({1, 0.8, 0.65, 0.5, 0.4});
  EXPECT_EQ(laid_out(automatic, {curve_through({100, 10, 1, 0.1, 0.01})}).y.scale, Scale::log);
  EXPECT_EQ(laid_out(automatic, {gentle, {.mark = Mark::horizontal, .y = 1e-6}}).y.scale, Scale::linear);
  EXPECT_EQ(laid_out(automatic, {gentle, curve_through(std::vector(5, 1e-15))}).y.scale, Scale::linear);
  EXPECT_EQ(laid_out({"", Scale::log}, {curve_through({100, 1, 0})}).y.scale, Scale::linear);
}

TEST(Plot, ABlowUpSquashesNothingAndIsFlaggedInItsOwnColour) {
  const Panel panel = laid_out(
      {.ceiling = 2}, {curve_through({0.5, 0.2, 1e6}, {.mark = Mark::points, .colour = 3}),
                       curve_through({7, 8, 1e9}, {.colour = 4}), curve_through({0.6, 0.4, 1e9}, {.colour = 5})});
  EXPECT_LT(*panel.y.to, 1);
  EXPECT_THAT(legend_of(panel), ElementsAre("above the axis"));
  std::map<int, Point> flags;
  for (const Series& series : panel.series) {
    for (const Point& point : series.marker == Marker::up ? points_of(series, no_tables) : std::vector<Point>{})
      flags[series.colour] = point;
  }
  ASSERT_EQ(flags.size(), 2U);
  EXPECT_EQ(flags[3].x, 3);
  EXPECT_THAT((std::vector{0.6, flags[3].y, flags[4].y, *panel.y.to}),
              ::testing::ResultOf(
                  [](const auto& heights) {
                    return std::ranges::adjacent_find(heights, std::greater_equal{}) == heights.end();
                  },
                  true));
}

TEST(Plot, TheLegendNamesWhatCannotBeSeen) {
  const Panel panel = laid_out({"", Scale::log}, {curve_through({4, 2, 1}, {.label = "a"}),
                                                  curve_through({4, 2, 1}, {.label = "b"}),
                                                  {.label = "empty"},
                                                  {.mark = Mark::horizontal, .label = "far", .y = 1e-9}});
  EXPECT_THAT(legend_of(panel), ElementsAre("a (under b)", "b", "empty", "far (off the axis)"));
}

TEST(Plot, AScriptReadsItsTableUnlessGnuplotWouldGetThatWrong) {
  const auto script_for = [](std::vector<double> x, const std::string& text) {
    const DataFrame table{{{"x", x}, {"y", x}, {"note", std::vector(x.size(), text)}}};
    const TableSource tables{[&](const std::string&) { return &table; }};
    return gnuplot_script(lay_out({.name = "p", .panels = {{.series = {{.table = "t"}}}}}, tables), tables);
  };
  EXPECT_THAT(script_for({1, 2, 3}, "a,b").tables, ElementsAre("t"));
  EXPECT_TRUE(script_for({1, 2, 3}, "a\nb").tables.empty());
  const std::string unordered = script_for({7, 9, 8}, "").text;
  EXPECT_LT(unordered.find("\n8,8,"), unordered.find("\n9,9,"));
  EXPECT_EQ(state_of_script(unordered), ScriptState::as_written);
  EXPECT_EQ(state_of_script(unordered + " "), ScriptState::edited);
}

TEST(Plot, ALargeSweepHasAMapAndItsDistanceFromTheLimit) {
  const Result result = sweep({{"n", "15,25,35"}, {"ratio", "0.1,0.5,0.9"}, {"trials", 3}, {"device", "cpu"}});
  const TableSource tables{[&](const std::string& name) { return name == "results" ? &result.table() : nullptr; }};
  const std::vector<Plot> plots = describe_plots(Json::parse(result.record), tables);
  ASSERT_EQ(plots.size(), 4U);
  const std::vector<double> flips = result.table().numbers("flip_mean");
  const std::vector<double> limits = result.table().numbers("flip_limit");
  const std::vector<Point> cells = points_of(plots[2].panels[0].series[0], tables);
  ASSERT_EQ(cells.size(), 9U);
  for (int row = 0; row < 9; ++row) {
    EXPECT_EQ(cells[row].shade, flips[row]);
    // Each N·ratio is a half, and its cell must be found all the same.
    const Point distance = points_of(plots[3].panels[0].series.at(1 + row % 3), tables).at(row / 3);
    EXPECT_EQ(distance.y, flips[row] - limits[row]);
  }
}

TEST(Plot, ProjectClaimsIntervalsOnlyIfItHasThemAndCountsDAsItsTableDoes) {
  const Json fixed = plots_from("project", {{"env", "two-state"}, {"features", "aggregate:d=1,2"}}).at("damage");
  EXPECT_THAT(fixed.dump(), AllOf(Not(HasSubstr("95%")), HasSubstr("two-state"), HasSubstr("copies")));
  EXPECT_EQ(fixed["panels"][0]["x"]["ticks"].back()[1], "4");
  EXPECT_THAT(
      plots_from("project", {{"env", "two-state"}, {"features", "random:d=2"}, {"trials", 9}}).at("damage").dump(),
      HasSubstr("95%"));
}

TEST(Plot, LearnComparesMethodsAndSaysWhoseLearnersDiverged) {
  const auto plots = plots_from("learn", {{"env", "walk5"},
                                          {"algo", "td,mc,lstd"},
                                          {"features", "hat:d=3"},
                                          {"alpha", "0.05,0.1,40"},
                                          {"agents", 3},
                                          {"episodes", 60}});
  for (const auto& [name, plot] : plots) {
    EXPECT_THAT(plot.dump(), AllOf(HasSubstr("walk5"), HasSubstr("hat:d=3"))) << name;
  }
  EXPECT_THAT(plots.at("methods").dump(),
              AllOf(HasSubstr("\"td, α = 0."), HasSubstr("\"mc, α = 0."), HasSubstr("\"lstd")));
  std::map<std::string, std::string> colours;
  std::vector<std::string> crossed;
  for (const Json& series : plots.at("sensitivity")["panels"][0]["series"]) {
    colours[series["label"]] = series["colour"];
    if (series["marker"] != "cross" || series["data"].empty()) continue;
    EXPECT_EQ(series["data"]["x"], Json::array({40}));
    crossed.push_back(series["colour"]);
  }
  EXPECT_THAT(crossed, ElementsAre(colours.at("td"), colours.at("mc")));
}

}  // namespace
}  // namespace qflip::testing
