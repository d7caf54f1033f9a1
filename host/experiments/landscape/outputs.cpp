#include "host/experiments/landscape/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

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

std::vector<Row> surface_rows(const ErrorSurface& surface, const Landscape& landscape) {
  const Mdp& mdp = surface.mdp();
  const bool is_curve = surface.size() == 1;
  const std::vector<double> reach = reach_of(surface, landscape);
  const int side = is_curve ? 400 : (mdp.pairs() > 50'000 ? 30 : 100);
  Cones cones(surface);
  std::vector<Row> rows;
  const auto add = [&](const char* kind, const std::vector<double>& weights) {
    rows.push_back({{"kind", kind},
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
  return rows;
}

}  // namespace qflip
