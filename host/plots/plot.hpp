// A plot as data. gnuplot and matplotlib each draw it; docs/plots.md gives the fields.
#pragma once

#include <cmath>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "api/data.hpp"

namespace qflip {

using Json = nlohmann::ordered_json;

// A run's tables and arrays, by the name of the file without its extension. Null if there is none.
struct TableSource {
  std::function<const DataFrame*(const std::string&)> table;
  std::function<const Array*(const std::string&)> array = [](const std::string&) { return nullptr; };
};

// A constant plus multiples of columns, as in 1 - Quantity("ratio").
struct Quantity {
  double constant = 0;
  std::vector<std::pair<std::string, double>> terms;

  Quantity(double number = 0) : constant(number) {}
  Quantity(int number) : constant(number) {}
  Quantity(std::string column) : terms{{std::move(column), 1}} {}
  Quantity(const char* column) : terms{{column, 1}} {}
};

Quantity operator*(double factor, Quantity quantity);
Quantity operator+(Quantity left, const Quantity& right);
Quantity operator-(Quantity left, const Quantity& right);

// Half of a 95% interval, from a column of standard errors.
inline Quantity interval(const std::string& se) { return 1.96 * Quantity(se); }

// Keeps the rows where a quantity is from `low` to `high`, or where a column holds a text.
struct Filter {
  Quantity of;
  double low = 0;
  double high = 0;
  std::optional<std::string> text;

  Filter(Quantity quantity, double value) : of(std::move(quantity)), low(value), high(value) {}
  Filter(Quantity quantity, double from, double to) : of(std::move(quantity)), low(from), high(to) {}  // finite
  Filter(const char* column, std::string word) : of(column), text(std::move(word)) {}
};

enum class Mark : std::uint8_t {
  line,        // in order of x; an error is a band
  points,      // an error is a bar
  joined,      // points on a line
  boxes,       // reach dx and dy to either side; a `shade` takes the place of the colour
  segments,    // from (x, y) to (x + dx, y + dy)
  arrows,      // the same, with heads
  horizontal,  // across the panel at a constant y. lay_out turns this and the next two into lines and points.
  vertical,
  flags,  // markers along the top, at each x
};

enum class Dash : std::uint8_t { solid, dashed, dotted };
enum class Marker : std::uint8_t { of_colour, ring, cross, up, down };

// A series' colour is one of the first `most_colours`, which the colour-blind can tell apart, or one of these.
inline constexpr int most_colours = 10;
enum Colour : std::uint8_t { black = most_colours, grey, pale, white };

struct Point {
  double x, y, dx, dy, shade, error;
};

// A row is left out if a quantity other than `error` is not finite there. With no rows, a series is still in the
// legend.
struct Series {
  Mark mark = Mark::line;
  std::string label;  // empty: not in the legend
  std::string table;  // empty: the series brings its own `data`
  std::vector<Filter> where;
  Quantity x = "x";
  Quantity y = "y";
  std::optional<Quantity> error;  // either side of y
  Quantity dx;
  Quantity dy;
  std::optional<Quantity> shade;
  int colour = 0;
  Dash dash = Dash::solid;
  Marker marker = Marker::of_colour;
  DataFrame data;

  // Makes the points its own data.
  void take(const std::vector<Point>& points);
};

// A series' own data. The columns are x, y, dx, dy, shade and error, as far as the rows go.
DataFrame data_of(const std::vector<std::vector<double>>& rows);

// `automatic` is logarithmic if a linear axis would squeeze most points against zero.
enum class Scale : std::uint8_t { linear, log, automatic };

struct Axis {
  std::string label;
  Scale scale = Scale::linear;
  std::optional<double> from;  // lay_out fills in either end that is missing
  std::optional<double> to;
  std::vector<std::pair<double, std::string>> ticks;  // and these, if there are none
  double floor = -1e250;  // values beyond these two do not stretch the axis, so that a blow-up squashes nothing
  double ceiling = 1e250;
  double step = 0;  // lay_out sets it if the ticks are evenly spaced
};

// An axis with a name at 0, 1, 2 and so on, or at as many of them as `most_ticks`.
Axis named_axis(std::string label, const std::vector<std::string>& names, std::size_t most_ticks = 12);

// Text centred on a point.
struct Note {
  double x = 0;
  double y = 0;
  std::string text;
  int colour = black;
};

struct Panel {
  std::string title;
  Axis x;
  Axis y;
  Axis shade;
  std::vector<Series> series;
  std::vector<Note> notes;
  bool shows_axes = true;
  int width = 540;  // inside the axes, in hundredths of an inch
  int height = 360;
  int left = 0;  // from the plot's lower left corner; lay_out sets these two
  int bottom = 0;

  [[nodiscard]] bool is_shaded() const;
};

// Any text may be a user's, and is never taken for markup.
struct Plot {
  std::string name;  // of its files
  std::string title;
  std::vector<std::string> caption;  // sentences under the title; lay_out makes them lines
  std::vector<Panel> panels;
  int columns = 1;
  int width = 0;  // lay_out sets these two
  int height = 0;
};

// Settles what a description leaves open: scales, ranges, ticks and places. It marks whatever falls outside the axes,
// and says so. Call it once, before a plot is drawn.
Plot lay_out(Plot plot, const TableSource& tables);

// A quantity in every row. It is NaN where a cell is empty, or if a column is missing or holds text.
std::vector<double> evaluate(const DataFrame& table, const Quantity& quantity);

// A column as text, which is empty where the column is, or if the table lacks it.
std::vector<std::string> cell_texts(const DataFrame& table, const std::string& column);

// In the order of the table's rows.
std::vector<Point> points_of(const Series& series, const TableSource& tables);

// At most `most` of them: evenly spaced, with both ends.
template <class T>
std::vector<T> few_of(const std::vector<T>& all, std::size_t most) {
  if (all.size() <= most) return all;
  std::vector<T> few;
  for (std::size_t i = 0; i < most; ++i) few.push_back(all[i * (all.size() - 1) / (most - 1)]);
  return few;
}

const char* colour_code(int colour);  // as #RRGGBB

struct Shape {
  const char* name;
  int pointtype;  // gnuplot's number for it
};

Shape shape_of(const Series& series);

// The room that a panel's colour bar takes at its right, before the legend.
inline constexpr int colour_bar_width = 100;

Json to_json(const std::vector<Plot>& plots);

}  // namespace qflip
