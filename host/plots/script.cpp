#include "host/plots/script.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/checksum.hpp"

namespace qflip {
namespace {

// Between double quotes, gnuplot runs what is in backticks, and it expands @ in some places. It reads octal codes
// later.
std::string gnuplot_text(std::string_view text, bool is_format = false) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || (c == '%' && is_format)) quoted += c == '"' ? '\\' : '%';
    quoted += c == '`' || c == '@' || c == '\\' ? fmt::format("\\{:o}", c) : std::string(1, c);
  }
  return quoted + '"';
}

std::string expression(const Quantity& quantity) {
  std::vector<std::string> parts;
  if (quantity.constant != 0 || quantity.terms.empty()) parts.push_back(fmt::format("{}", quantity.constant));
  for (const auto& [column, factor] : quantity.terms) {
    const char* sign = factor < 0 ? "- " : (parts.empty() ? "" : "+ ");
    const std::string times = std::abs(factor) == 1 ? "" : fmt::format("{} * ", std::abs(factor));
    parts.push_back(fmt::format("{}{}column({})", sign, times, gnuplot_text(column)));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

std::string condition(const Filter& filter) {
  if (filter.text)
    return fmt::format("strcol({}) eq {}", gnuplot_text(filter.of.terms[0].first), gnuplot_text(*filter.text));
  if (filter.low == filter.high) return fmt::format("{} == {}", expression(filter.of), filter.low);
  return fmt::format("within({}, {}, {})", expression(filter.of), filter.low, filter.high);
}

// gnuplot parses the whole table for each series, and knows less of CSV's quoting than qflip writes.
bool suits_gnuplot(const DataFrame& table) {
  const auto is_awkward = [](const std::string& cell) {
    return cell.find_first_of("\"\r\n") != std::string::npos || cell.find_first_of(" =+-@'") == 0 ||
           cell.ends_with(' ');
  };
  return table.rows() <= 12'000 && std::ranges::none_of(table.columns, [&](const Column& column) {
           const auto* texts = std::get_if<std::vector<std::string>>(&column.cells);
           return texts != nullptr && std::ranges::any_of(*texts, is_awkward);
         });
}

class ScriptWriter {
 public:
  ScriptWriter(const Plot& plot, const TableSource& tables) : plot_(plot), tables_(tables) {}

  Script write() {
    const auto label = [&](const std::string& text, int depth, const char* style) {
      add("set label {} at {} left {}", gnuplot_text(text), on_screen(14, plot_.height - depth), style);
    };
    label(plot_.title, 20, R"(font sprintf("DejaVu Sans,%g", 1.22 * size))");
    for (int k = 0; k < std::ssize(plot_.caption); ++k) label(plot_.caption[k], 41 + 18 * k, R"(textcolor "#595959")");
    for (const Panel& panel : plot_.panels) add_panel(panel);
    const std::string body =
        fmt::format(R"(set encoding utf8
set datafile separator comma
set datafile commentschars ""
set datafile missing NaN
set clip two
set errorbars 0.6
set pointintervalbox 0.01
set format "%.8g"
within(value, low, high) = value >= low && value <= high
at_least(low, value) = value < low ? low : value
{data}
do for [format in "png svg pdf"] {{
size = format eq "svg" ? 12.5 : 9
dot = format eq "svg" ? 0.7 : 1
if (format eq "png") {{ set terminal pngcairo noenhanced size 2 * {width}, 2 * {height} font "DejaVu Sans,9" fontscale 2.08 linewidth 2 pointscale 2 dashlength 1.5 }}
if (format eq "svg") {{ set terminal svg noenhanced size {width}, {height} dynamic font "DejaVu Sans,12.5" background "white" }}
if (format eq "pdf") {{ set terminal pdfcairo noenhanced size {width} / 100.0, {height} / 100.0 font "DejaVu Sans,9" fontscale 0.75 linewidth 1.4 pointscale 0.8 }}
set output "{name}." . format
set multiplot
{commands}unset multiplot
}}
unset output
)",
                    fmt::arg("name", plot_.name), fmt::arg("width", plot_.width), fmt::arg("height", plot_.height),
                    fmt::arg("data", data_), fmt::arg("commands", commands_));
    return {heading_for(body) + body, files_};
  }

  static std::string heading_for(std::string_view body) {
    return fmt::format("# Edit this, and run gnuplot on it in its folder. The checksum before any edit: {:016x}\n",
                       checksum(body));
  }

 private:
  template <class... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    commands_ += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }

  [[nodiscard]] std::string on_screen(double x, double y) const {
    return fmt::format("screen {:.4f}, {:.4f}", x / plot_.width, y / plot_.height);
  }

  void add_axis(const char* name, const Axis& axis, bool shown) {
    std::vector<std::string> ticks;
    for (const auto& [place, label] : axis.ticks)
      ticks.push_back(fmt::format("{} {}", gnuplot_text(label, true), place));
    add("unset logscale {0}\nset {0}range [{1}:{2}]", name, *axis.from, *axis.to);
    if (axis.scale == Scale::log) add("set logscale {}", name);
    add("set {}label {}\nunset {}tics", name, gnuplot_text(shown ? axis.label : ""), name);
    if (!shown || ticks.empty()) return;
    add("set {}tics nomirror out scale 0.6, 0 {}", name,
        axis.step > 0 ? fmt::format("{:.8g}", axis.step) : fmt::format("({})", fmt::join(ticks, ", ")));
  }

  void add_panel(const Panel& panel) {
    const double width = plot_.width;
    const double height = plot_.height;
    const double right = panel.left + panel.width;
    const double top = panel.bottom + panel.height;
    add("\nset margins screen {:.4f}, screen {:.4f}, screen {:.4f}, screen {:.4f}", panel.left / width, right / width,
        panel.bottom / height, top / height);
    add("set key at {} left top Left reverse samplen 2.5 spacing 1.1 maxcolumns 1",
        on_screen(right + 4 + (panel.is_shaded() ? colour_bar_width : 0), top));
    add("set border {} linewidth 0.8", panel.shows_axes ? 3 : 0);
    add_axis("x", panel.x, panel.shows_axes);
    add_axis("y", panel.y, panel.shows_axes);
    if (panel.is_shaded()) {
      add_axis("cb", panel.shade, true);
      add("set cblabel offset 1, 0");
      add(R"(set palette defined (0 "#FDF6C3", 1 "#A6D9B7", 2 "#3FA6C4", 3 "#2A4E9E"))");
      add("set colorbox user origin {} size {} noborder", on_screen(right + 12, panel.bottom),
          on_screen(14, panel.height));
    }
    add("{}", panel.is_shaded() ? "unset grid" : R"(set grid linetype 1 linecolor "#E6E6E6" linewidth 0.7)");
    if (!panel.title.empty())
      add("set label {} at {} left", gnuplot_text(panel.title), on_screen(panel.left, top + 14));
    for (const auto& [x, y, text, colour] : panel.notes)
      add(R"(set label {} at {}, {} center front textcolor "{}")", gnuplot_text(text), x, y, colour_code(colour));
    std::vector<std::string> parts;
    for (const Series& series : panel.series) add_series(series, panel.y, parts);
    parts.emplace_back("NaN notitle");  // gnuplot cannot draw a key alone
    add("plot {}\nunset label", fmt::join(parts, ", \\\n     "));
  }

  // The start of a `using` clause. If gnuplot cannot take the points from their table, they go into the script, and
  // the series is changed to match.
  std::string source_of(Series& series, std::vector<Point> points) {
    const bool in_order = (series.mark != Mark::line && series.mark != Mark::joined) ||
                          std::ranges::is_sorted(points, {}, &Point::x) ||
                          std::ranges::is_sorted(points, std::greater{}, &Point::x);
    if (!series.table.empty() && in_order && suits_gnuplot(*tables_.table(series.table))) {
      std::vector<std::string> tests(series.where.size());
      std::ranges::transform(series.where, tests.begin(), condition);
      // A series of constants alone would take the header for a row.
      if (series.x.terms.empty() && series.y.terms.empty()) tests.emplace_back("column(0) > 0");
      const std::string x = expression(series.x);
      return fmt::format("{} using ({})", gnuplot_text(*files_.insert(series.table).first + ".csv"),
                         tests.empty() ? x : fmt::format("{} ? {} : NaN", fmt::join(tests, " && "), x));
    }
    if (!in_order) std::ranges::stable_sort(points, {}, &Point::x);
    data_ += fmt::format("$points{} << END\nx,y,dx,dy,shade,error\n", ++blocks_);
    for (const auto& [x, y, dx, dy, shade, error] : points)
      data_ += fmt::format("{},{},{:.6g},{:.6g},{:.6g},{:.6g}\n", x, y, dx, dy, shade, error);
    data_ += "END\n";
    series.take(points);
    return fmt::format(R"($points{} using "x")", blocks_);
  }

  void add_series(Series series, const Axis& y, std::vector<std::string>& parts) {
    const std::vector<Point> points = points_of(series, tables_);
    if (points.empty() && series.label.empty()) return;
    const std::string source = points.empty() ? "" : source_of(series, points);
    const auto with = [&](const std::vector<Quantity>& quantities, const std::string& style) {
      std::string part = source.empty() ? "keyentry" : source;
      for (const Quantity& quantity : quantities)
        part += source.empty() ? "" : fmt::format(":({})", expression(quantity));
      return fmt::format("{} with {}", part, style);
    };
    const std::string colour = fmt::format(R"(linecolor "{}")", colour_code(series.colour));
    if (std::ranges::any_of(points, [](const Point& point) { return point.error > 0; })) {
      // On a logarithmic axis, gnuplot would drop an interval that reaches zero.
      std::string low = expression(series.y - *series.error);
      if (y.scale == Scale::log) low = fmt::format("at_least({:.3g}, {})", *y.from / 2, low);
      const bool band = series.mark == Mark::line;
      parts.push_back(fmt::format(
          "{}{}:({}):({}) with {} {} notitle", source, band ? "" : ":(" + expression(series.y) + ")", low,
          expression(series.y + *series.error),
          band ? "filledcurves fillstyle transparent solid 0.15 noborder" : "yerrorbars pointtype -1", colour));
    }
    const std::string line =
        fmt::format("{} linewidth {} dashtype {}", colour, series.colour < most_colours ? 1.6 : 1.1,
                    std::array{"solid", "(10, 7)", "(2, 6)"}[static_cast<int>(series.dash)]);
    const std::string marker = fmt::format("pointtype {} pointsize {} * dot", shape_of(series).pointtype,
                                           series.marker != Marker::of_colour ? 1 : (points.size() > 60 ? 0.35 : 0.65));
    std::vector<Quantity> box = {series.y, series.dx, series.dy};
    if (series.shade) box.push_back(*series.shade);
    std::string part;
    switch (series.mark) {
      case Mark::line: part = with({series.y}, "lines " + line); break;
      case Mark::points: part = with({series.y}, fmt::format("points {} {}", colour, marker)); break;
      case Mark::joined: part = with({series.y}, fmt::format("linespoints {} {}", line, marker)); break;
      case Mark::boxes:
        // A border of the same colour closes the seams between cells.
        part = with(box, fmt::format("boxxyerror {} linewidth 0.7 fillstyle solid border",
                                     series.shade ? "linecolor palette" : colour));
        break;
      default:
        part = with(
            box, (series.mark == Mark::arrows ? "vectors head filled size screen 0.009,20 fixed " : "vectors nohead ") +
                     line);
    }
    parts.push_back(part + (series.label.empty() ? " notitle" : " title " + gnuplot_text(series.label)));
  }

  const Plot& plot_;
  const TableSource& tables_;
  std::string commands_;
  std::string data_;
  int blocks_ = 0;
  std::set<std::string> files_;
};

}  // namespace

Script gnuplot_script(const Plot& plot, const TableSource& tables) { return ScriptWriter(plot, tables).write(); }

ScriptState state_of_script(std::string_view text) {
  if (text.starts_with("# To redraw, run ")) return ScriptState::from_old_release;
  const std::string_view body = text.substr(text.find('\n') + 1);
  return text.starts_with(ScriptWriter::heading_for(body)) ? ScriptState::as_written : ScriptState::edited;
}

}  // namespace qflip
