#include "host/model/mdp/environment.hpp"

#include <algorithm>
#include <filesystem>

#include "host/errors.hpp"
#include "host/input/file.hpp"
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

Mdp built_in_chain(const std::string& name) {
  if (name == "two-state")
    return make_example({{0, 0, 0, 1, 1}, {0, 1, 1, 1, 2}, {1, 0, 1, 1, 1}, {1, 1, 0, 1, 2}}, false, {0, 1}, 0.5);
  if (name == "fork")
    return make_example({{0, 0, 0, 1, 1, true}, {1, 0, 0, 0.5, 0}, {1, 0, 2, 0.5, 0}, {2, 0, 2, 1, 0, true}}, false,
                        {1});
  if (name == "boyan") return boyan_chain();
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

std::vector<int> read_starts(const Mdp& mdp, const std::string& list) {
  std::vector<int> starts;
  if (lowercase(list) == "uniform") {
    for (int state = 0; state < mdp.states; ++state) {
      if (mdp.has_decision(state)) starts.push_back(state);
    }
    return starts;
  }
  for (const double id : parse_list("`start`", list, Range::counts(mdp.first_id, mdp.first_id + mdp.states - 1))) {
    starts.push_back(static_cast<int>(id) - mdp.first_id);
    if (mdp.is_terminal(starts.back())) {
      throw InputError("`start`: state {} of {} has no actions{}; list states that have, or say uniform", id, mdp.name,
                       std::ranges::count(mdp.blocked, starts.back()) > 0 ? " that avoid an infinite payoff" : "");
    }
  }
  return starts;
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
  if (std::error_code unreadable; !std::filesystem::exists(path, unreadable)) {
    throw InputError("`env`: expected {} or a file, but there is no file {}", fmt::join(built_in_names, ", "),
                     quote(settings.name));
  }
  const std::string text = read_file(path);
  if (!lists_transitions(text, path)) return load_track(parse_track(text, settings.name), settings, std::nullopt);
  Mdp mdp = parse_mdp(text, settings.name);
  if (!settings.gamma) throw InputError("`gamma` is required with an MDP file: the discount, from 0 to 1");
  if (!settings.start) mdp.starts = read_starts(mdp, "0");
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
  if (settings.start) mdp.starts = read_starts(mdp, *settings.start);
  mdp.gamma = settings.gamma.value_or(mdp.gamma);
  return mdp;
}

}  // namespace qflip
