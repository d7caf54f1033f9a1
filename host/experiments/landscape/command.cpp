#include "host/experiments/commands.hpp"
#include "host/experiments/landscape/outputs.hpp"
#include "host/experiments/mdp_fields.hpp"

namespace qflip {
namespace {

void execute_landscape(const Options& options, Run& run) {
  const auto starts = options.number<Int64>("starts");
  FeatureSpec spec = parse_feature_spec(options.text("features"));
  const Mdp mdp = read_environment(options);
  add_coordinates(options, mdp, {&spec, 1});
  require_few_features(count_features(mdp, spec, Domain::pairs));
  const ErrorSurface surface(mdp, make_features(mdp, spec, Domain::pairs, options.seed()), options.seed());
  const double cost = descent_cost(surface.job());
  run.expect({cost * static_cast<double>(starts), cost, /*gpu_slowdown=*/10});
  run.begin({"results.csv", "surface.csv"});

  const Landscape landscape = find_minima(surface, starts, run.executor());
  if (landscape.minima.empty()) throw std::runtime_error("no descent came to rest; try fewer features");
  run.add_table("results.csv", minimum_table(mdp, landscape));
  if (surface.size() <= 2) run.add_table("surface.csv", tabulate(surface_rows(surface, landscape), std::identity{}));
  run.add_summary(describe_coordinates(mdp, spec));
  run.add_summary(
      format_summary(minimum_table(mdp, landscape), {"e2", "share", "policy_value", "w0", "w1", "w2", "w3"}));
  run.add_summary(fmt::format("Distinct minima: {}. Descents that had not come to rest, and are in no share: {}.\n",
                              landscape.minima.size(), landscape.unconverged));
}

}  // namespace

Command landscape_command() {
  const std::vector<Field> fields = {{"features", FieldType::input, "SPEC|FILE", "As for learn's control; at most 500"},
                                     coordinates_field(),
                                     number_field("starts", "K", landscape_starts, "Random starting weights", "1000")};
  return {{"landscape", "Find the local minima of the Bellman error",
           "qflip landscape --env two-state --features random:d=2", concatenate({environment_fields(), fields})},
          execute_landscape};
}

}  // namespace qflip
