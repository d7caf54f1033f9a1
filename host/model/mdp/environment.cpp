#include "host/model/mdp/environment.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "host/errors.hpp"
#include "host/input/file.hpp"
#include "host/input/matrix.hpp"
#include "host/input/text.hpp"
#include "host/model/mdp/mdp_file.hpp"
#include "host/model/mdp/racetrack.hpp"

namespace qflip {
namespace {

// Sabes does not print his track. This one has his 40 positions, and takes about his 5 steps.
constexpr std::string_view sabes_track = R"(
#########
#####FFF#
#####...#
#####...#
#####...#
#####...#
#S......#
#S......#
#S......#
#S......#
#########
)";

Mdp make_example(const std::vector<MdpTransition>& transitions, bool maximises, std::vector<int> starts,
                 double gamma = 1) {
  Mdp mdp = assemble_mdp(transitions, maximises);
  mdp.starts = std::move(starts);
  mdp.gamma = gamma;
  return mdp;
}

Mdp boyan_chain() {
  std::vector<MdpTransition> transitions = {{1, 0, 0, 1, -2}};
  for (int state = 2; state <= 12; ++state) {
    for (const int step : {1, 2}) transitions.push_back({state, 0, state - step, 0.5, -3});
  }
  return make_example(transitions, true, {12});
}

// States are called 1 to `size`. The right exit pays 1.
Mdp random_walk(int size, int longest_jump, double left_reward) {
  std::vector<MdpTransition> transitions;
  for (int state = 0; state < size; ++state) {
    for (int next = state - longest_jump; next <= state + longest_jump; ++next) {
      const bool exits = next < 0 || next >= size;
      const double reward = next < 0 ? left_reward : (exits ? 1 : 0);
      if (next != state) transitions.push_back({state, 0, exits ? state : next, 1, reward, exits});
    }
  }
  Mdp mdp = make_example(transitions, true, {(size - 1) / 2});
  mdp.first_id = 1;
  return mdp;
}

// Action 0 leads to one of the first six states, and action 1 to the last. Nothing pays.
Mdp baird_star() {
  std::vector<MdpTransition> transitions;
  for (int state = 0; state < 7; ++state) {
    for (int next = 0; next < 7; ++next) transitions.push_back({state, next == 6 ? 1 : 0, next, 1, 0});
  }
  return make_example(transitions, true, {0, 1, 2, 3, 4, 5, 6}, 0.99);
}

// Numbered as Gymnasium's CliffWalking is: cells by row from the top, and the actions up, right, down and left.
Mdp cliff_walk() {
  constexpr int rows = 4;
  constexpr int columns = 12;
  constexpr int start = (rows - 1) * columns;
  constexpr int goal = rows * columns - 1;
  constexpr std::array<std::array<int, 2>, 4> moves = {{{-1, 0}, {0, 1}, {1, 0}, {0, -1}}};
  std::vector<MdpTransition> transitions;
  for (int state = 0; state <= goal; ++state) {
    for (int action = 0; action < std::ssize(moves); ++action) {
      const int next = std::clamp(state / columns + moves[action][0], 0, rows - 1) * columns +
                       std::clamp(state % columns + moves[action][1], 0, columns - 1);
      const bool falls = next > start && next < goal;
      transitions.push_back({state, action, falls ? start : next, 1, falls ? -100.0 : -1.0, next == goal});
    }
  }
  return make_example(transitions, true, {start});
}

Mdp built_in_chain(const std::string& name) {
  if (name == "two-state")
    return make_example({{0, 0, 0, 1, 1}, {0, 1, 1, 1, 2}, {1, 0, 1, 1, 1}, {1, 1, 0, 1, 2}}, false, {0, 1}, 0.5);
  if (name == "fork")
    return make_example({{0, 0, 0, 1, 1, true}, {1, 0, 0, 0.5, 0}, {1, 0, 2, 0.5, 0}, {2, 0, 2, 1, 0, true}}, false,
                        {1});
  if (name == "boyan") return boyan_chain();
  if (name == "baird") return baird_star();
  if (name == "cliff") return cliff_walk();
  if (name == "walk5") return random_walk(5, 1, 0);
  return name == "walk19" ? random_walk(19, 1, -1) : random_walk(1000, 100, -1);
}

Mdp load_track(Track track, const EnvironmentSettings& settings, std::optional<int> usual_max_speed) {
  if (settings.start) throw InputError("`start` does not apply to a track, whose start cells say where cars begin");
  const double slip = settings.slip.value_or(track.slip.value_or(0.1));
  const double gamma = track.gamma.value_or(1);
  Mdp mdp = racetrack_mdp(std::move(track), slip, settings.max_speed ? settings.max_speed : usual_max_speed);
  mdp.gamma = gamma;
  return mdp;
}

void read_start_probabilities(Mdp& mdp, const std::string& source) {
  const std::vector<double> probabilities = read_vector(source, mdp.states);
  if (std::ssize(probabilities) != mdp.states) {
    throw InputError("`start`: expected a probability for each of the {} states of {}, but {} has {}", mdp.states,
                     mdp.name, source, probabilities.size());
  }
  const double total = std::accumulate(probabilities.begin(), probabilities.end(), 0.0);
  if (const double least = std::ranges::min(probabilities); least < 0 || std::abs(total - 1) > probability_tolerance) {
    throw InputError(
        "`start`: expected probabilities that sum to 1, but those of {} sum to {:.8g}, and the least is {}", source,
        total, least);
  }
  std::vector<double>& weights = mdp.start_weights;
  for (int state = 0; state < mdp.states; ++state) {
    if (probabilities[state] == 0) continue;
    mdp.starts.push_back(state);
    weights.push_back(probabilities[state] / total);
  }
  if (std::ranges::min(weights) == std::ranges::max(weights)) weights.clear();
  for (double& weight : weights) weight *= static_cast<double>(weights.size());
}

void read_starts(Mdp& mdp, const std::string& text) {
  mdp.starts.clear();
  mdp.start_weights.clear();
  if (lowercase(text) == "uniform") {
    for (int state = 0; state < mdp.states; ++state) {
      if (mdp.has_decision(state)) mdp.starts.push_back(state);
    }
  } else if (!to_number(text) && input_exists(text)) {
    read_start_probabilities(mdp, text);
  } else if (text.find_first_of(",:") == std::string::npos && !to_number(trim(text))) {
    throw InputError("`start`: expected a list of states, uniform or a file, but there is no file {}", quote(text));
  } else {
    for (const double id : parse_list("`start`", text, Range::counts(mdp.first_id, mdp.first_id + mdp.states - 1)))
      mdp.starts.push_back(static_cast<int>(id) - mdp.first_id);
  }
  for (const int start : mdp.starts) {
    if (!mdp.is_terminal(start)) continue;
    throw InputError("`start`: state {} of {} has no actions{}; list states that have, or say uniform",
                     start + mdp.first_id, mdp.name,
                     std::ranges::count(mdp.blocked, start) > 0 ? " that avoid an infinite payoff" : "");
  }
}

// The content decides, since a spreadsheet saves a track as .csv, and NumPy a table as .txt.
bool lists_transitions(std::string_view text, const std::filesystem::path& path) {
  const std::string opening = lowercase(text.substr(0, 4096));
  const auto mentions = [&](const char* word) { return opening.find(word) != std::string::npos; };
  if (mentions("action") && mentions("probability") && !mentions("errorprobability")) return true;
  if (trim(text).empty()) throw InputError("{}: is empty", path.string());
  std::string_view last;
  while (!text.empty() && last.find_first_not_of(" \t,;") == std::string_view::npos) last = take_last_line(text);
  const int least_digits = lowercase(path.extension().string()) == ".csv" ? 1 : 5;
  return !last.starts_with('#') && std::ranges::count_if(last.substr(0, 4096), is_digit) >= least_digits;
}

Mdp load_file(const EnvironmentSettings& settings) {
  const std::filesystem::path path = settings.name;
  if (!input_exists(path)) {
    throw InputError("`env`: expected {} or a file, but there is no file {}", fmt::join(built_in_names, ", "),
                     quote(settings.name));
  }
  Mdp mdp;
  if (is_array(path)) {
    mdp = mdp_of_transitions(read_array(path, {.gaps = Gaps::allowed, .takes_view = true}));
  } else if (const std::string text = read_file(path); lists_transitions(text, path)) {
    mdp = parse_mdp(text, settings.name);
  } else {
    return load_track(parse_track(text, settings.name), settings, std::nullopt);
  }
  if (!settings.gamma) throw InputError("`gamma` is required with an MDP file: the discount, from 0 to 1");
  if (!settings.start) read_starts(mdp, "0");
  return mdp;
}

Mdp load_built_in(const std::string& name, const EnvironmentSettings& settings) {
  Mdp mdp = name == "racetrack" ? load_track(parse_track(sabes_track, name), settings, 4) : built_in_chain(name);
  mdp.name = name;
  return mdp;
}

}  // namespace

Mdp load_environment(const EnvironmentSettings& settings) {
  Range{0, 1}.require("`gamma`", settings.gamma.value_or(1));
  Range{0, 1}.require("`slip`", settings.slip.value_or(0));
  Range::counts(1, 1000).require("`max-speed`", settings.max_speed.value_or(1));
  const std::string name = lowercase(settings.name);
  const bool built_in = std::ranges::find(built_in_names, name) != built_in_names.end();
  Mdp mdp = built_in ? load_built_in(name, settings) : load_file(settings);
  if (!mdp.track && (settings.slip || settings.max_speed))
    throw InputError("`slip` and `max-speed` apply only to tracks");
  if (settings.start) read_starts(mdp, *settings.start);
  mdp.gamma = settings.gamma.value_or(mdp.gamma);
  return mdp;
}

}  // namespace qflip
