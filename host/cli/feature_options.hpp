// --coordinates, for the commands that take --features.
#pragma once

#include "host/cli/options.hpp"
#include "host/model/features/features.hpp"

namespace qflip {

inline OptionSpec coordinates_option() {
  return {"coordinates", "FILE", "A row for each state, for rbf, tile, poly and fourier (default: the state's number)"};
}

inline void add_coordinates(const Options& options, const Mdp& mdp, std::span<FeatureSpec> specs) {
  if (!options.given("coordinates")) return;
  const auto coordinates = read_coordinates(mdp, options.text("coordinates"));
  for (FeatureSpec& spec : specs) {
    spec.coordinates = coordinates;
    spec.check_coordinates();
    (void)count_features(mdp, spec, Domain::states);  // so that a bad table is refused before any work
  }
}

}  // namespace qflip
