#include "host/plots/plot.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "kernels/portable.hpp"

namespace qflip {
namespace {

std::vector<double> cell_numbers(const DataFrame& table, const std::string& name) {
  const auto column = std::ranges::find(table.columns, name, &Column::name);
  const bool holds_numbers =
      column != table.columns.end() && !std::holds_alternative<std::vector<std::string>>(column->cells);
  return holds_numbers ? table.numbers(name) : std::vector<double>(table.rows(), NAN);
}

Json quantity_json(const std::optional<Quantity>& quantity) {
  if (!quantity) return nullptr;
  return {{"constant", quantity->constant}, {"terms", Json(quantity->terms)}};
}

Json axis_json(const Axis& axis) {
  return {{"label", axis.label},
          {"log", axis.scale == Scale::log},
          {"from", axis.from.value_or(0)},
          {"to", axis.to.value_or(1)},
          {"ticks", Json(axis.ticks)}};
}

Json series_json(const Series& series) {
  constexpr std::array marks = {"line", "points", "joined", "boxes", "segments", "arrows"};
  constexpr std::array dashes = {"solid", "dashed", "dotted"};
  Json where = Json::array();
  for (const Filter& filter : series.where) {
    where.push_back(filter.text ? Json{{"column", filter.of.terms[0].first}, {"text", *filter.text}}
                                : Json{{"of", quantity_json(filter.of)}, {"low", filter.low}, {"high", filter.high}});
  }
  Json data = Json::object();
  for (const Column& column : series.data.columns) data[column.name] = series.data.numbers(column.name);
  return {{"mark", marks.at(static_cast<int>(series.mark))},
          {"label", series.label},
          {"table", series.table},
          {"data", data},
          {"where", where},
          {"x", quantity_json(series.x)},
          {"y", quantity_json(series.y)},
          {"dx", quantity_json(series.dx)},
          {"dy", quantity_json(series.dy)},
          {"error", quantity_json(series.error)},
          {"shade", quantity_json(series.shade)},
          {"colour", colour_code(series.colour)},
          {"dash", dashes.at(static_cast<int>(series.dash))},
          {"marker", shape_of(series).name}};
}

}  // namespace

Quantity operator*(double factor, Quantity quantity) {
  quantity.constant *= factor;
  for (auto& term : quantity.terms) term.second *= factor;
  return quantity;
}

Quantity operator+(Quantity left, const Quantity& right) {
  left.constant += right.constant;
  left.terms.insert(left.terms.end(), right.terms.begin(), right.terms.end());
  return left;
}

Quantity operator-(Quantity left, const Quantity& right) { return std::move(left) + -1 * right; }

DataFrame data_of(const std::vector<std::vector<double>>& rows) {
  constexpr std::array names = {"x", "y", "dx", "dy", "shade", "error"};
  DataFrame data;
  for (std::size_t k = 0; !rows.empty() && k < rows[0].size(); ++k) {
    std::vector<double> cells;
    for (const std::vector<double>& row : rows) cells.push_back(row[k]);
    data.columns.push_back({names.at(k), std::move(cells)});
  }
  return data;
}

void Series::take(const std::vector<Point>& points) {
  std::vector<std::vector<double>> rows;
  for (const Point& point : points) rows.push_back({point.x, point.y, point.dx, point.dy, point.shade, point.error});
  data = data_of(rows);
  table.clear();
  where.clear();
  std::tie(x, y, dx, dy) = std::tuple("x", "y", "dx", "dy");
  if (shade) shade = "shade";
  if (error) error = "error";
}

Axis named_axis(std::string label, const std::vector<std::string>& names, std::size_t most_ticks) {
  Axis axis{.label = std::move(label), .from = -0.5, .to = static_cast<double>(names.size()) - 0.5};
  for (std::size_t k = 0; k < names.size(); k += divide_up(names.size(), most_ticks))
    axis.ticks.emplace_back(k, names[k]);
  return axis;
}

bool Panel::is_shaded() const {
  return std::ranges::any_of(series, [](const Series& one) { return one.shade.has_value(); });
}

std::vector<double> evaluate(const DataFrame& table, const Quantity& quantity) {
  std::vector<double> sums(table.rows(), quantity.constant);
  for (const auto& [column, factor] : quantity.terms) {
    const std::vector<double> cells = cell_numbers(table, column);
    for (std::size_t row = 0; row < sums.size(); ++row) sums[row] += factor * cells[row];
  }
  return sums;
}

std::vector<std::string> cell_texts(const DataFrame& table, const std::string& column) {
  return table.has(column) ? table.texts(column) : std::vector<std::string>(table.rows());
}

std::vector<Point> points_of(const Series& series, const TableSource& tables) {
  const DataFrame* table = series.table.empty() ? &series.data : tables.table(series.table);
  if (table == nullptr) return {};
  const auto all = [&](const Quantity& quantity) { return evaluate(*table, quantity); };
  std::vector<double> x = all(series.x);
  for (const Filter& filter : series.where) {
    const auto keep = [&](const auto& cells, auto passes) {
      for (std::size_t row = 0; row < x.size(); ++row) x[row] = passes(cells[row]) ? x[row] : NAN;
    };
    if (filter.text) {
      keep(cell_texts(*table, filter.of.terms[0].first), [&](const std::string& cell) { return cell == *filter.text; });
    } else {
      keep(all(filter.of), [&](double cell) { return cell >= filter.low && cell <= filter.high; });
    }
  }
  const std::vector y = all(series.y), dx = all(series.dx), dy = all(series.dy), shade = all(series.shade.value_or(0)),
                    error = all(series.error.value_or(NAN));
  std::vector<Point> points;
  for (std::size_t row = 0; row < x.size(); ++row) {
    if (std::isfinite(x[row] + y[row] + dx[row] + dy[row] + shade[row]))
      points.push_back({x[row], y[row], dx[row], dy[row], shade[row], error[row]});
  }
  return points;
}

// Okabe and Ito's palette, and three of Tol's.
const char* colour_code(int colour) {
  constexpr std::array codes = {"#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255",
                                "#999933", "#332288", "#999999", "#000000", "#595959", "#F2F2F2", "#FFFFFF"};
  return codes.at(colour);
}

Shape shape_of(const Series& series) {
  constexpr std::array<Shape, 7> shapes = {
      {{"circle", 7}, {"ring", 6}, {"cross", 2}, {"up", 9}, {"down", 11}, {"square", 5}, {"diamond", 13}}};
  if (series.marker != Marker::of_colour) return shapes.at(static_cast<int>(series.marker));
  return shapes.at(series.colour < most_colours ? std::array{0, 5, 6}[series.colour % 3] : 0);
}

Json to_json(const std::vector<Plot>& plots) {
  Json all = Json::array();
  for (const Plot& plot : plots) {
    Json panels = Json::array();
    for (const Panel& panel : plot.panels) {
      Json series = Json::array();
      Json notes = Json::array();
      for (const Series& one : panel.series) series.push_back(series_json(one));
      for (const auto& [x, y, text, colour] : panel.notes)
        notes.push_back({{"x", x}, {"y", y}, {"text", text}, {"colour", colour_code(colour)}});
      panels.push_back({{"title", panel.title},
                        {"box", {panel.left, panel.bottom, panel.width, panel.height}},
                        {"shows_axes", panel.shows_axes},
                        {"x", axis_json(panel.x)},
                        {"y", axis_json(panel.y)},
                        {"shade", panel.is_shaded() ? axis_json(panel.shade) : Json()},
                        {"series", series},
                        {"notes", notes}});
    }
    all.push_back({{"name", plot.name},
                   {"title", plot.title},
                   {"caption", plot.caption},
                   {"width", plot.width},
                   {"height", plot.height},
                   {"panels", panels}});
  }
  return all;
}

}  // namespace qflip
