#include "host/experiments/landscape/outputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numbers>

namespace qflip {
namespace {

const char* weight_name(std::size_t index) {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (int j = 0; j < most_landscape_features; ++j) all.push_back(fmt::format("w{}", j));
    return all;
  }();
  return names[index].c_str();
}

// Numbers the greedy policies in the order in which they are met.
class Cones {
 public:
  explicit Cones(const ErrorSurface& surface) : surface_(surface) {}

  int at(const std::vector<double>& weights) {
    const Mdp& mdp = surface_.mdp();
    const std::vector<double> q = surface_.q_values(weights);
    std::vector<Int64> policy(mdp.states);
    for (int state = 0; state < mdp.states; ++state) {
      policy[state] =
          std::min_element(q.begin() + mdp.first_pair[state], q.begin() + mdp.first_pair[state + 1]) - q.begin();
    }
    return numbers_.try_emplace(policy, numbers_.size()).first->second;
  }

 private:
  const ErrorSurface& surface_;
  std::map<std::vector<Int64>, int> numbers_;
};

// Each axis reaches past the origin, where the cones meet, and past every minimum.
std::vector<double> reach_of(const ErrorSurface& surface, const Landscape& landscape) {
  std::vector<double> reach = surface.from_engine(std::vector(surface.size(), surface.job().start_scale / 20));
  for (std::size_t j = 0; j < reach.size(); ++j) {
    for (const LocalMinimum& minimum : landscape.minima)
      reach[j] = std::max(reach[j], 2.2 * std::abs(minimum.weights[j]));
    if (reach[j] == 0) reach[j] = 1;
  }
  return reach;
}

std::string edges_between_cones(const Mdp& mdp, Cones& cones, const std::vector<double>& reach) {
  constexpr int directions = 1440;
  constexpr std::size_t most_drawn = 60;
  const auto toward = [&](double k) {
    const double angle = 2 * std::numbers::pi * k / directions;
    const double length = 1 / std::max(std::abs(std::cos(angle)), std::abs(std::sin(angle)));
    return std::vector{reach[0] * length * std::cos(angle), reach[1] * length * std::sin(angle)};
  };
  std::vector<std::string> arrows;
  for (int k = 0; k < directions; ++k) {
    if (cones.at(toward(k - 0.5)) == cones.at(toward(k + 0.5))) continue;
    arrows.push_back(
        fmt::format("set arrow {} from 0, 0 to {:.6g}, {:.6g} nohead front linetype 8 linewidth 0.7 dashtype 2\n",
                    arrows.size() + 1, mdp.shown(toward(k)[0]), mdp.shown(toward(k)[1])));
  }
  if (arrows.size() > most_drawn)
    return fmt::format("set label 1 \"{} or more cones, too many to draw\" at graph 0.02, 0.04 front\n", arrows.size());
  return fmt::format("{}", fmt::join(arrows, ""));
}

}  // namespace

Table minimum_table(const Mdp& mdp, const Landscape& landscape) {
  return tabulate(landscape.minima, [&](const LocalMinimum& minimum) {
    Row row = {{"e2", minimum.error},
               {"share", static_cast<double>(minimum.starts) / static_cast<double>(landscape.starts)},
               {"policy_value", mdp.shown(minimum.policy_value)}};
    for (std::size_t j = 0; j < minimum.weights.size(); ++j)
      row.emplace_back(weight_name(j), mdp.shown(minimum.weights[j]));
    return row;
  });
}

SurfacePicture picture_surface(const ErrorSurface& surface, const Landscape& landscape, const std::string& name,
                               const std::string& title) {
  const Mdp& mdp = surface.mdp();
  const bool is_curve = surface.size() == 1;
  const std::vector<double> reach = reach_of(surface, landscape);
  const int side = is_curve ? 400 : (mdp.pairs() > 50'000 ? 30 : 100);
  Cones cones(surface);
  SurfacePicture picture{.plot = {name}};
  const auto add = [&](const char* kind, const std::vector<double>& weights) {
    picture.grid.push_back({{"kind", kind},
                            {"w0", mdp.shown(weights[0])},
                            {"w1", is_curve ? Cell() : Cell(mdp.shown(weights[1]))},
                            {"e2", surface.error(weights)},
                            {"cone", cones.at(weights)}});
  };
  for (int k = 0; k < (is_curve ? side : side * side); ++k) {
    const auto along = [&](int axis, int step) { return reach[axis] * ((2.0 * step + 1) / side - 1); };
    add("grid", is_curve ? std::vector{along(0, k)} : std::vector{along(0, k % side), along(1, k / side)});
  }
  for (const LocalMinimum& minimum : landscape.minima) add("minimum", minimum.weights);

  const std::string common = fmt::format(
      "set title \"{}\"\nset xrange [-{}:{}]\nonly(kind) = strcol(\"kind\") eq kind ? column(\"w0\") : NaN\n", title,
      reach[0], reach[0]);
  picture.plot.commands = common + (is_curve ? fmt::format(R"gp(set xlabel "w"
set ylabel "E_2"
set yrange [0:*]
set key top center
set arrow 1 from 0, graph 0 to 0, graph 0.8 nohead linetype 8 linewidth 0.7 dashtype 2
plot "{}.csv" using (only("grid")):"e2":(column("cone") + 1) with lines linewidth 2 linecolor variable title "a colour for each policy cone", \
     "" using (only("minimum")):"e2" with points linetype 8 pointtype 7 pointsize 1 title "local minimum")gp",
                                                           name)
                                             : fmt::format(R"gp(set xlabel "w_0"
set ylabel "w_1"
set yrange [-{1}:{1}]
set cblabel "log_{{10}} E_2"
set palette defined (0 "#FDF6C3", 1 "#A6D9B7", 2 "#3FA6C4", 3 "#5B7FD0") maxcolors 24
set key below center
set style fill solid noborder
unset grid
{2}plot "{0}.csv" using (only("grid")):"w1":({3}):({4}):(log10(column("e2"))) with boxxyerror fillcolor palette notitle, \
     "" using (only("minimum")):"w1" with points linetype 2 pointtype 7 pointsize 1 title "local minimum", \
     keyentry with lines linetype 8 linewidth 0.7 dashtype 2 title "edge of a policy cone")gp",
                                                           name, reach[1], edges_between_cones(mdp, cones, reach),
                                                           1.15 * reach[0] / side, 1.15 * reach[1] / side));
  return picture;
}

}  // namespace qflip
