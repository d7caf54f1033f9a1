#include "host/experiments/mdp_fields.hpp"

#include "host/model/mdp/environment.hpp"

namespace qflip {

std::vector<Field> environment_fields() {
  return {{"env", FieldType::input, "NAME|FILE",
           fmt::format("{}, a track file, or a CSV of transitions", fmt::join(built_in_names, ", "))},
          number_field("gamma", "G", {0, 1}, "The discount; required with a CSV"),
          number_field("slip", "P", {0, 1}, "The chance that a car's acceleration fails (default: the file's, or 0.1)"),
          number_field("max-speed", "V", Range::counts(1, 1000),
                       "A car's top speed on each axis (default: none, but 4 on racetrack)"),
          {"start", FieldType::input, "LIST|uniform", "The start states of an MDP (default for a CSV: 0)"}};
}

Mdp read_environment(const Options& options) {
  return load_environment({.name = options.text("env"),
                           .gamma = options.optional_number("gamma"),
                           .slip = options.optional_number("slip"),
                           .max_speed = options.optional_number<int>("max-speed"),
                           .start = options.optional_text("start")});
}

Field coordinates_field() {
  return {"coordinates", FieldType::input, "FILE",
          "A row for each state, for rbf, tile, poly and fourier (default: the state's number)"};
}

void add_coordinates(const Options& options, const Mdp& mdp, std::span<FeatureSpec> specs) {
  if (!options.given("coordinates")) return;
  const auto coordinates = read_coordinates(mdp, options.text("coordinates"));
  const bool some_use_them = std::ranges::any_of(specs, &FeatureSpec::uses_coordinates);
  for (FeatureSpec& spec : specs) {
    if (some_use_them && !spec.uses_coordinates()) continue;
    spec.coordinates = coordinates;
    spec.check_coordinates();
    (void)count_features(mdp, spec, Domain::states);  // so that a bad table is refused before any work
  }
}

}  // namespace qflip
