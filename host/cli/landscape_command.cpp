#include "host/cli/command.hpp"
#include "host/cli/feature_options.hpp"
#include "host/cli/mdp_options.hpp"
#include "host/experiments/landscape/outputs.hpp"

namespace qflip {
namespace {

ExitStatus execute_landscape(const Options& options, Run& run) {
  const auto starts = options.number<Int64>("starts", landscape_starts);
  FeatureSpec spec = parse_feature_spec(options.text("features"));
  const Mdp mdp = read_environment(options);
  add_coordinates(options, mdp, {&spec, 1});
  require_few_features(count_features(mdp, spec, Domain::pairs));
  const ErrorSurface surface(mdp, make_features(mdp, spec, Domain::pairs, options.seed()), options.seed());
  const bool pictures = surface.size() <= 2 && !options.flag("no-plots");
  const double cost = descent_cost(surface.job());
  run.expect({cost * static_cast<double>(starts), cost, /*gpu_slowdown=*/10});
  run.open_folder({"results.csv", "surface.csv"}, {"surface"});

  const Landscape landscape = find_minima(surface, starts, run.executor());
  if (landscape.minima.empty()) throw std::runtime_error("no descent came to rest; try fewer features");
  run.write_table("results.csv", minimum_table(mdp, landscape));
  if (pictures) {
    const SurfacePicture picture = picture_surface(surface, landscape, "surface", "The Bellman error E_2");
    run.write_table("surface.csv", tabulate(picture.grid, std::identity{}));
    run.draw({picture.plot});
  }
  run.print(describe_coordinates(mdp, spec));
  run.print(format_summary(minimum_table(mdp, landscape), {"e2", "share", "policy_value", "w0", "w1", "w2", "w3"}));
  run.print(fmt::format("Distinct minima: {}. Descents that had not come to rest, and are in no share: {}.\n",
                        landscape.minima.size(), landscape.unconverged));
  return ExitStatus::done;
}

}  // namespace

Command landscape_command() {
  return {"landscape", "Find the local minima of the Bellman error",
          "qflip landscape --env two-state --features random:d=2",
          concatenate({environment_options(),
                       {{"features", "SPEC|FILE", "As for learn's control; at most 500"},
                        coordinates_option(),
                        {"starts", "K", "Random starting weights", "1000"}}}),
          execute_landscape};
}

}  // namespace qflip
