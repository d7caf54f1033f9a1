#include "host/checks/doctor/landscape_checks.hpp"

#include "host/experiments/landscape/surface.hpp"
#include "host/model/features/features.hpp"
#include "host/model/mdp/environment.hpp"
#include "kernels/random/distributions.hpp"

namespace qflip {
namespace {

void verify_descents(const LandscapeEngineType& type, const EnvironmentSettings& environment,
                     const std::string& features, int starts) {
  const Mdp mdp = load_environment(environment);
  const ErrorSurface surface(mdp, make_features(mdp, parse_feature_spec(features), Domain::pairs, 1), 1);
  const int size = surface.size();
  const Descents descents = type.open(surface.job(), {starts})->run(3, starts, [] {});
  const RandomStream stream(0, Purpose::singularity_probe, 0);
  for (Int64 start = 0; start < starts; ++start) {
    const std::span end = std::span(descents.weights).subspan(start * size, size);
    const double error = surface.error(surface.from_engine(end));
    const double slack = 1e-9 * (1 + error);
    verify(std::abs(descents.errors[start] - error) <= slack, "{}, start {}: E2 is {}, expected {}", features, start,
           descents.errors[start], error);
    for (int probe = 0; probe < 40; ++probe) {
      std::vector<double> nearby(end.begin(), end.end());
      for (int j = 0; j < size; ++j)
        nearby[j] += 1e-6 * surface.job().start_scale * normal_doubles(stream[probe * size + j])[0];
      verify(surface.error(surface.from_engine(nearby)) >= error - slack, "{}, start {}: stopped on a slope", features,
             start);
    }
  }
}

}  // namespace

void try_landscape_engine(const LandscapeEngineType& type, const LandscapeJob& /*job*/) {
  verify_descents(type, {.name = "two-state"}, "random:d=2", 2);
}

std::vector<Check> landscape_checks(bool thorough) {
  return {{"descents", [thorough](Device& device) {
             for (const LandscapeEngineType& type : device.landscape_engines) {
               try_landscape_engine(type, {});
               if (!thorough) continue;
               for (const char* features : {"random:d=1", "random:d=2", "random:d=3", "tabular"})
                 verify_descents(type, {.name = "two-state"}, features, 77);
               verify_descents(type, {.name = "racetrack", .max_speed = 1}, "rbf:d=4,width=3", 8);
             }
           }}};
}

}  // namespace qflip
