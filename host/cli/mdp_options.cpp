#include "host/cli/mdp_options.hpp"

namespace qflip {

std::vector<OptionSpec> environment_options() {
  return {
      {"env", "NAME|FILE", fmt::format("{}, a track file, or a CSV of transitions", fmt::join(built_in_names, ", "))},
      {"gamma", "G", "The discount; required with a CSV"},
      {"slip", "P", "The chance that a car's acceleration fails (default: the file's, or 0.1)"},
      {"max-speed", "V", "A car's top speed on each axis (default: none, but 4 on racetrack)"},
      {"start", "LIST|uniform", "The start states of an MDP (default for a CSV: 0)"}};
}

Mdp read_environment(const Options& options) {
  return load_environment({.name = options.text("env"),
                           .gamma = options.optional_number("gamma", {0, 1}),
                           .slip = options.optional_number("slip", {0, 1}),
                           .max_speed = options.optional_number<int>("max-speed", Range::counts(1, 1000)),
                           .start = options.optional_text("start")});
}

std::vector<OptionSpec> learner_options() {
  return {
      {"alpha", "LIST", "Step sizes (default: one that suits the features, and decays)"},
      {"lambda", "LIST", "Trace decays", "0"},
      {"alpha-decay", "TAU", "Multiply the step by TAU/(TAU+n); n counts a table entry's visits, or else all steps"},
      {"decay-by-episode", "", "For `alpha-decay`, n counts episodes"},
      {"average", "", "Report the mean of the iterates (Polyak-Ruppert)"},
      {"epsilon", "E", "The share of random actions (default: 0 for evaluation, 0.1 for control)"},
      {"explore", "NAME", "epsilon or boltzmann", "epsilon"},
      {"temperature", "START,END,DECAY", "For boltzmann: END + (START-END)*DECAY^episode", "75,0.05,0.9996"},
      {"episodes", "T", "Episodes for each learner (default: 1000, or 10000 steps if none ends)"},
      {"steps", "T", "Steps for each learner, instead of `episodes`"},
      {"max-episode-steps", "M", "Cut episodes here (default: only where they could go on for ever)"}};
}

LearnSettings read_learner(const Options& options) {
  constexpr std::array<std::string_view, 2> explorations = {"epsilon", "boltzmann"};
  LearnSettings settings{
      .decay_by_episode = options.flag("decay-by-episode"), .average = options.flag("average"), .seed = options.seed()};
  for_each_learn_number(settings, [&]<class Field>(const std::string& name, Field& field, Range range) {
    if (!options.given(name) && !options.defaults().contains(name)) return;
    if constexpr (std::is_arithmetic_v<Field>) {
      field = options.number<Field>(name, range);
    } else if constexpr (std::ranges::range<Field>) {
      field = options.list(name, range);
    } else {
      field = options.number<typename Field::value_type>(name, range);
    }
  });
  const bool boltzmann = options.choice<bool>("explore", explorations);
  options.allow_only_if(boltzmann, "temperature", "with `explore` boltzmann");
  if (boltzmann) {
    const std::vector<double> schedule = options.list("temperature", {0, 1e100});
    if (schedule.size() != 1 && schedule.size() != 3)
      throw InputError("`temperature`: expected START,END,DECAY, or one constant value");
    settings.temperature = schedule.size() == 1 ? std::array{schedule[0], schedule[0], 1.0}
                                                : std::array{schedule[0], schedule[1], schedule[2]};
  }
  return settings;
}

}  // namespace qflip
