// Scales, ranges, ticks and places are settled here, so that gnuplot and matplotlib show the same picture.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "host/input/text.hpp"
#include "host/plots/plot.hpp"

namespace qflip {
namespace {

constexpr double letter_width = 7.5;  // on average, in hundredths of an inch
constexpr int line_height = 18;
constexpr std::size_t most_points = 4000;

bool starts_letter(char c) { return (static_cast<unsigned char>(c) & 0xC0) != 0x80; }  // in UTF-8

int text_width(std::string_view text) {
  return static_cast<int>(letter_width * static_cast<double>(std::ranges::count_if(text, starts_letter)));
}

// Valid UTF-8 on one line. A long text loses its middle.
void tidy_text(std::string& text, std::size_t most_letters) {
  text = Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  std::vector<std::size_t> starts;
  for (std::size_t k = 0; k < text.size(); ++k) {
    if (starts_letter(text[k])) starts.push_back(k);
  }
  if (starts.size() > most_letters)
    text = text.substr(0, starts[most_letters / 2]) + "…" + text.substr(starts[starts.size() - most_letters / 2]);
}

std::vector<std::string> wrap_sentences(const std::vector<std::string>& sentences, int width) {
  std::vector<std::string> lines;
  for (std::string sentence : sentences) {
    tidy_text(sentence, 400);
    if (!lines.empty() && !sentence.empty() && text_width(lines.back()) + text_width(sentence) > width)
      lines.emplace_back();
    for (const std::string_view word : split(sentence, ' ')) {
      if (word.empty()) continue;
      if (lines.empty() || text_width(lines.back()) + text_width(word) > width) lines.emplace_back();
      lines.back().append(lines.back().empty() ? "" : " ").append(word);
    }
  }
  return lines;
}

// Where a value lies on an axis that is straightened, and the inverse.
double straight(const Axis& axis, double value) { return axis.scale == Scale::log ? std::log10(value) : value; }
double bent(const Axis& axis, double place) { return axis.scale == Scale::log ? std::pow(10, place) : place; }

double at_share(const Axis& axis, double share) {
  return bent(axis, std::lerp(straight(axis, *axis.from), straight(axis, *axis.to), share));
}

// What an axis has to show.
struct AxisContents {
  std::vector<std::vector<double>> curves;  // the values of each series
  std::vector<double> extents;              // the ends of error bars and the like
  std::vector<double> references;
};

// Only if a linear axis would squeeze half the values against zero, and the curves would not then be flatter still.
bool suits_logarithm(const std::vector<std::vector<double>>& curves, const std::vector<double>& sorted,
                     double squeeze) {
  if (sorted.back() <= squeeze * sorted[(sorted.size() - 1) / 2]) return false;
  double gain = 0;
  for (std::vector<double> curve : curves) {
    if (curve.empty()) continue;
    std::ranges::sort(curve);
    const double low = curve[curve.size() / 4];
    const double high = curve[curve.size() * 3 / 4];
    gain += std::log(high / low) / std::log(sorted.back() / sorted.front()) - (high - low) / sorted.back();
  }
  return gain >= 0 || sorted.back() < 1000 * sorted.front();
}

// Round numbers from at most `low` to at least `high`.
std::vector<double> round_numbers(Axis& axis, double low, double high, int most, bool whole) {
  std::vector<double> ticks;
  if (axis.scale == Scale::linear) {
    const double rough = (high - low) / most;
    const double unit = std::pow(10, std::floor(std::log10(rough)));
    axis.step = unit * (rough > 5 * unit ? 10 : (rough > 2 * unit ? 5 : (rough > unit ? 2 : 1)));
    if (whole) axis.step = std::max(axis.step, 1.0);
    const double first = std::floor(low / axis.step + 1e-9);
    while (std::ssize(ticks) <= std::min(std::ceil(high / axis.step - 1e-9) - first, most + 2.0))
      ticks.push_back((first + static_cast<double>(ticks.size())) * axis.step + 0.0);
    return ticks.empty() ? std::vector{low, high} : ticks;
  }
  const double decades = std::log10(high) - std::log10(low);
  const std::vector<double> leads = 6 * decades <= most
                                        ? std::vector{1., 1.5, 2., 3., 5., 7.}
                                        : (3 * decades <= most + 2 ? std::vector{1., 2., 5.} : std::vector{1.});
  for (double power = std::floor(std::log10(low)); power < 309; power += std::ceil(decades / most)) {
    for (const double lead : leads) {
      const double tick = lead * std::pow(10, power);
      if (tick <= low * (1 + 1e-9)) ticks.clear();
      ticks.push_back(tick);
      if (tick >= high * (1 - 1e-9)) return ticks;
    }
  }
  return {low, high};
}

std::string tick_label(const Axis& axis, double value) {
  std::string plain = fmt::format("{:.{}g}", value, axis.scale == Scale::log ? 5 : 8);
  const std::size_t mark = plain.find('e');
  if (mark == std::string::npos) return plain;
  std::string label = plain.starts_with("1e") ? "10" : plain.substr(0, mark) + "×10";
  for (const char c : std::to_string(std::stoi(plain.substr(mark + 1))))
    label += c == '-' ? "⁻" : std::array{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"}[c - '0'];
  return label;
}

// An upright axis ends at ticks, and a level one at its values.
void settle_axis(Axis& axis, AxisContents contents, int most_ticks, bool upright) {
  const auto is_outlier = [&](double value) { return !(value >= axis.floor && value <= axis.ceiling); };
  std::vector<double> values;
  for (std::vector<double>& curve : contents.curves) {
    std::erase_if(curve, is_outlier);
    values.insert(values.end(), curve.begin(), curve.end());
  }
  std::ranges::sort(values);
  const bool whole = (!upright || (axis.from && axis.to > *axis.from + 1)) &&
                     std::ranges::all_of(values, [](double value) { return value == std::floor(value); });
  if (values.empty() ? axis.from.value_or(0) <= 0 : values.front() < 1e-250) axis.scale = Scale::linear;
  if (axis.scale == Scale::automatic)
    axis.scale =
        !values.empty() && suits_logarithm(contents.curves, values, upright ? 8 : 3) ? Scale::log : Scale::linear;
  const bool log = axis.scale == Scale::log;
  if (log && axis.from <= 0.0) axis.from.reset();

  const double least = values.empty() ? 0 : values.front();
  for (const double end : contents.extents) {
    if (!is_outlier(end) && (!log || end > least / 2)) values.push_back(least > 0 ? std::max(end, 0.0) : end);
  }
  for (const double level : contents.references) {
    if (!is_outlier(level) && (!log || level > least / 10)) values.push_back(level);
  }
  if (values.empty()) values = {axis.from.value_or(0), axis.to.value_or(1)};
  double low = axis.from.value_or(std::ranges::min(values));
  double high = axis.to.value_or(std::ranges::max(values));
  if (axis.from && axis.to && (!axis.ticks.empty() || low > high)) return;
  if (high - low <= 1e-7 * std::abs(high) + 1e-260) {
    const double room = std::abs(low) >= 1e-250 ? std::abs(low) / 4 : 1;
    high = low + room;
    low = axis.from.value_or(low - room);
  }
  const std::vector<double> ticks = round_numbers(axis, low, high, most_ticks, whole);
  axis.from = axis.from.value_or(upright ? ticks.front() : low);
  axis.to = axis.to > axis.from ? *axis.to : (upright ? ticks.back() : high);
  // Or rounding could cost gnuplot the ticks at the ends.
  if (log) std::tie(axis.from, axis.to) = std::pair(*axis.from * (1 - 1e-9), *axis.to * (1 + 1e-9));
  if (!axis.ticks.empty()) axis.step = 0;
  for (const double tick : axis.ticks.empty() ? ticks : std::vector<double>{}) {
    if (tick >= at_share(axis, -1e-6) && tick <= at_share(axis, 1 + 1e-6))
      axis.ticks.emplace_back(tick, tick_label(axis, tick));
  }
}

// Moves either end out a little if a value lies on it, where the border would hide it.
void clear_ends(Axis& axis, const std::vector<double>& values) {
  const auto room_at = [&](double end) {
    const auto is_near = [&](double value) {
      return value > at_share(axis, end - 0.015) && value < at_share(axis, end + 0.015);
    };
    return std::ranges::any_of(values, is_near) ? 0.03 : 0;
  };
  std::tie(axis.from, axis.to) = std::pair(at_share(axis, -room_at(0)), at_share(axis, 1 + room_at(1)));
}

bool is_curve(const Series& series) { return series.mark <= Mark::joined; }

// Flags the points beyond the top or the bottom, unless a line can be seen to lead there.
void flag_departures(Panel& panel, const std::vector<std::vector<Point>>& points, std::set<std::string>& remarks) {
  for (const Marker marker : {Marker::up, Marker::down}) {
    const auto is_out = [&](const Point& point) {
      return marker == Marker::up ? point.y > std::max(*panel.y.from, *panel.y.to)
                                  : point.y < std::min(*panel.y.from, *panel.y.to);
    };
    const std::size_t before = panel.series.size();
    for (std::size_t k = 0; k < points.size(); ++k) {
      if (!is_curve(panel.series[k]) || std::ranges::none_of(points[k], is_out)) continue;
      const bool is_line = panel.series[k].mark != Mark::points;
      if (is_line && !std::ranges::all_of(points[k], is_out)) {
        remarks.insert("Some curves run off the axis.");
        continue;
      }
      std::vector<std::vector<double>> places;
      for (const Point& point : is_line ? few_of(points[k], 25) : points[k]) {
        if (is_out(point)) places.push_back({point.x, 0});
      }
      panel.series.push_back(
          {.mark = Mark::flags, .colour = panel.series[k].colour, .marker = marker, .data = data_of(places)});
    }
    if (panel.series.size() == before) continue;
    panel.series.push_back({.mark = Mark::points,
                            .label = marker == Marker::up ? "above the axis" : "below the axis",
                            .colour = grey,
                            .marker = marker});
  }
}

// The legend says which curves lie wholly under a later one.
void name_hidden_curves(Panel& panel, const TableSource& tables) {
  std::vector<std::vector<Point>> points;
  for (const Series& series : panel.series)
    points.push_back(is_curve(series) && !series.label.empty() ? points_of(series, tables) : std::vector<Point>{});
  const auto gap = [](const Axis& axis, double one, double other) {
    return std::abs((straight(axis, one) - straight(axis, other)) /
                    (straight(axis, *axis.to) - straight(axis, *axis.from)));
  };
  const auto meet = [&](const Point& one, const Point& other) {
    return panel.width * gap(panel.x, one.x, other.x) + panel.height * gap(panel.y, one.y, other.y) < 1.5;
  };
  for (std::size_t k = 0; k < points.size(); ++k) {
    Series& series = panel.series[k];
    for (std::size_t over = points.size() - 1; over > k && !points[k].empty(); --over) {
      const Series& cover = panel.series[over];
      if (cover.mark != series.mark || (cover.dash != Dash::solid && cover.dash != series.dash) ||
          cover.marker != series.marker || !std::ranges::equal(points[k], points[over], meet))
        continue;
      series.label += cover.label.size() > 20 ? " (under another)" : fmt::format(" (under {})", cover.label);
      break;
    }
  }
}

// Flags stand beyond the last tick, in a row for each colour, so that none hides another.
void place_flags(Panel& panel) {
  const double row_height = 11.0 / panel.height;
  std::map<int, double> rows[2];
  const Axis axis = panel.y;
  for (Series& series : panel.series) {
    if (series.mark != Mark::flags) continue;
    const bool down = series.marker == Marker::down;
    const double offset = rows[down].try_emplace(series.colour, rows[down].size() + 1).first->second * row_height;
    series.mark = Mark::points;
    series.y = at_share(axis, down ? -offset : 1 + offset);
  }
  const auto depth = [&](bool down) { return (static_cast<double>(rows[down].size()) + 0.6) * row_height; };
  if (!rows[0].empty()) panel.y.to = at_share(axis, 1 + depth(false));
  if (!rows[1].empty()) panel.y.from = at_share(axis, -depth(true));
}

void place_references(Panel& panel) {
  for (Series& series : panel.series) {
    if (series.mark != Mark::horizontal && series.mark != Mark::vertical) continue;
    const double x = series.x.constant;
    const double y = series.y.constant;
    const bool level = series.mark == Mark::horizontal;
    if (level && !series.label.empty() && (y < *panel.y.from || y > *panel.y.to)) series.label += " (off the axis)";
    series.take(
        {{level ? *panel.x.from : x, level ? y : *panel.y.from}, {level ? *panel.x.to : x, level ? y : *panel.y.to}});
    series.mark = Mark::line;
  }
}

void settle_panel(Panel& panel, const TableSource& tables, std::set<std::string>& remarks) {
  AxisContents across, up, shades;
  std::vector<double> marked_x, drawn_y;
  std::vector<std::vector<Point>> points;
  for (Series& series : panel.series) {
    if (series.mark == Mark::flags) series.y = 0;
    if (series.mark == Mark::horizontal) up.references.push_back(series.y.constant);
    if (series.mark == Mark::vertical) across.references.push_back(series.x.constant);
    if (points.emplace_back(points_of(series, tables)).size() == 1 && series.mark == Mark::line)
      series.mark = Mark::joined;
    if (is_curve(series) && points.back().size() > most_points) {
      series.take(few_of(points.back(), most_points));
      remarks.insert(fmt::format("A long series shows {} of its points, evenly chosen.", most_points));
    }
    for (AxisContents* contents : {&across, &up, &shades}) contents->curves.emplace_back();
    for (const auto& [x, y, dx, dy, shade, error] : points.back()) {
      across.curves.back().push_back(x);
      if (series.mark != Mark::line && series.mark != Mark::boxes) marked_x.push_back(x);
      if (series.mark == Mark::flags) continue;
      up.curves.back().push_back(y);
      if (is_curve(series)) drawn_y.push_back(y);
      if (series.shade) shades.curves.back().push_back(shade);
      const double back = series.mark == Mark::boxes ? 1 : 0;
      across.extents.insert(across.extents.end(), {x - back * dx, x + dx});
      up.extents.insert(up.extents.end(), {y - back * dy, y + dy, y - error, y + error});
    }
  }
  settle_axis(panel.x, std::move(across), std::clamp(panel.width / 65, 4, 10), false);
  drawn_y.insert(drawn_y.end(), up.references.begin(), up.references.end());
  settle_axis(panel.y, std::move(up), std::clamp(panel.height / 45, 4, 8), true);
  if (panel.is_shaded()) {
    settle_axis(panel.shade, std::move(shades), 6, true);
  } else {
    flag_departures(panel, points, remarks);
    clear_ends(panel.x, marked_x);
    clear_ends(panel.y, drawn_y);
  }
  place_flags(panel);
  place_references(panel);

  tidy_text(panel.title, panel.width / 7);
  for (Series& series : panel.series) tidy_text(series.label, 70);
  name_hidden_curves(panel, tables);
  for (Axis* axis : {&panel.x, &panel.y, &panel.shade}) {
    tidy_text(axis->label, 80);
    for (auto& [place, label] : axis->ticks) tidy_text(label, 36);
  }
}

}  // namespace

Plot lay_out(Plot plot, const TableSource& tables) {
  int before = 20;  // the room that every panel has at its left, and from there to the next panel
  int after = 0;
  std::set<std::string> remarks;
  for (Panel& panel : plot.panels) {
    settle_panel(panel, tables, remarks);
    int legend = 0;
    int entries = 0;
    for (const Series& series : panel.series) {
      if (!series.label.empty()) legend = std::max(legend, text_width(series.label) + 45);
      entries += series.label.empty() ? 0 : 1;
    }
    panel.height = std::max(panel.height, entries * (line_height + 3));
    for (const auto& [place, label] : panel.y.ticks)
      before = std::max(before, panel.shows_axes ? text_width(label) + 52 : 0);
    after = std::max(after, panel.width + (panel.is_shaded() ? colour_bar_width : 0) + legend + 30);
  }
  plot.caption.insert(plot.caption.end(), remarks.begin(), remarks.end());
  const int count = static_cast<int>(plot.panels.size());
  // A panel whose axis has no label shares that of the one below.
  for (int k = 1; k < count && plot.columns == 1; ++k) {
    Axis& upper = plot.panels[k - 1].x;
    Axis& lower = plot.panels[k].x;
    if (!upper.label.empty()) continue;
    upper.from = lower.from = std::min(upper.from, lower.from);
    upper.to = lower.to = std::max(upper.to, lower.to);
  }
  plot.columns = std::min(plot.columns, count);
  tidy_text(plot.title, 100);
  plot.width = std::max(plot.columns * (before + after), text_width(plot.title) * 5 / 4 + 40);
  plot.caption = wrap_sentences(plot.caption, plot.width - 20);
  for (int first = (count - 1) / plot.columns * plot.columns; first >= 0; first -= plot.columns) {
    const int base = plot.height;
    for (int k = first; k < std::min(count, first + plot.columns); ++k) {
      Panel& panel = plot.panels[k];
      panel.left = (k - first) * (before + after) + before;
      panel.bottom = base + (panel.x.label.empty() || !panel.shows_axes ? 34 : 62);
      plot.height = std::max(plot.height, panel.bottom + panel.height + (panel.title.empty() ? 8 : 30));
    }
  }
  plot.height += 42 + line_height * static_cast<int>(plot.caption.size());
  return plot;
}

}  // namespace qflip
