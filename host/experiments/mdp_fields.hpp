// The fields that the commands on MDPs share.
#pragma once

#include "host/model/features/features.hpp"
#include "host/runs/options.hpp"

namespace qflip {

std::vector<Field> environment_fields();
Mdp read_environment(const Options& options);

Field coordinates_field();
void add_coordinates(const Options& options, const Mdp& mdp, std::span<FeatureSpec> specs);

}  // namespace qflip
