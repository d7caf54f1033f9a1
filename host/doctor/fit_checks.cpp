#include "host/doctor/fit_checks.hpp"

#include "host/mdp/environment.hpp"
#include "host/project/random_fits.hpp"

namespace qflip {
namespace {

// Rounding moves a fit by the features' condition number times 2⁻⁵³, most of all where the weights are least.
void verify_fits(Device& device, const EnvironmentSettings& environment, const std::string& features, int trials,
                 bool must_solve = true) {
  const Mdp mdp = load_environment(environment);
  const std::vector<QTable> tables = {exact_table(mdp, Weighting::uniform), exact_table(mdp, Weighting::visits)};
  RandomFits fits(mdp, tables, parse_feature_spec(features), 3);
  const FitBatch multiplied = fits.run(*device.fit_engines.back().open(fits.job(), {trials}), 5, trials);
  fits.tabulate();
  const FitBatch looked_up = fits.run(*device.fit_engines.back().open(fits.job(), {trials}), 5, trials);
  for (int turn = 0; turn < 2 * trials; ++turn) {
    const FitBatch& batch = turn < trials ? multiplied : looked_up;
    const int k = turn % trials;
    verify(batch.solved[k] != 0 || !must_solve, "{}, trial {}: not solved", features, 5 + k);
    const Fit found = fits.fit_of(batch, 5, k);
    const Fit expected = fits.reference(5 + k);
    double sq_distance = 0;
    double sq_norm = 0;
    for (int pair = 0; pair < mdp.pairs(); ++pair) {
      const double weight = tables[(5 + k) % 2].weights[mdp.state_of(pair)];
      sq_distance += weight * square(found.q[pair] - expected.q[pair]);
      sq_norm += weight * square(expected.q[pair]);
    }
    verify(found.rank == expected.rank && sq_distance <= square(1e-8) * sq_norm,
           "{}, trial {}: rank {} against {}, and off by {:.2g}", features, 5 + k, found.rank, expected.rank,
           std::sqrt(sq_distance / sq_norm));
  }
}

}  // namespace

Check quick_fit_check() {
  return {"weighted fits", [](Device& device) {
            verify_fits(device, {.name = "racetrack", .max_speed = 1}, "rbf:d=9,width=2/1/0.7", 2);
            verify_fits(device, {.name = "walk19"}, "random:d=5", 2);
          }};
}

std::vector<Check> fit_checks(bool thorough) {
  return {quick_fit_check(), {"ill-conditioned fits", [thorough](Device& device) {
                                verify_fits(device, {.name = "two-state"}, "rbf:d=1,width=1", 3);
                                verify_fits(device, {.name = "two-state"}, "random:d=5", 3, false);
                                verify_fits(device, {.name = "walk19"}, "rbf:d=12,width=4", 3, false);
                                if (!thorough) return;
                                for (const char* width : {"0.5", "1", "3", "6", "16"}) {
                                  verify_fits(device, {.name = "racetrack"}, std::string("rbf:d=100,width=") + width, 2,
                                              width[0] == '3');
                                }
                                verify_fits(device, {.name = "racetrack"}, "random:d=33", 2);
                              }}};
}

}  // namespace qflip
