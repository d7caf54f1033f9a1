#pragma once

#include <functional>

#include "api/experiments.hpp"
#include "host/checks/reproduce/claim.hpp"
#include "host/runs/options.hpp"
#include "host/runs/scheduler.hpp"

namespace qflip {

// Below this, standard errors are too rough for the stated false-alarm rate.
inline constexpr Int64 fewest_checked_trials = 200;

struct ReproduceSettings {
  Uint64 seed = 0;
  Int64 trials = 1000;
  std::function<Result(const Given&)> learn;  // runs that command
};

struct Figure {
  std::string name;
  std::vector<std::string> panels;  // each has a table and a plot of this name
  // Plans the work, and returns the function that does it.
  std::function<std::function<Exhibit()>(const ReproduceSettings&, const Executor&)> prepare;
};

// For a figure whose later work depends on its earlier results. It counts as one lump of progress, of about `seconds`
// on one core at the usual trials.
inline decltype(Figure::prepare) without_plan(
    const std::function<Exhibit(const ReproduceSettings&, const Executor&)>& make, double seconds) {
  return [=](const ReproduceSettings& settings, const Executor& executor) {
    const double work = 1e6 * seconds * static_cast<double>(settings.trials);
    executor.progress.expect(work);
    return [=] {
      Progress silent;
      Exhibit exhibit = make(settings, {executor.device, executor.threads, silent, executor.self_checks});
      executor.progress.advance(work);
      return exhibit;
    };
  };
}

}  // namespace qflip
