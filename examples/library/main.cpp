// A sweep and a learner through the library. It exits with 1 unless both come near their exact answers.
#include <cmath>
#include <cstdio>
#include <qflip.hpp>

int main() try {
  qflip::Machine machine("auto");
  std::printf("qflip %s on %s\n", qflip::version, machine.name().c_str());

  const qflip::Sweep sweep({.sizes = {100}, .ratios = {0.3}, .trials = 200}, machine.executor());
  const qflip::SweepCell cell = sweep.run().cells.front();
  std::printf("flips: %.4f ± %.4f, and %.4f as N grows\n", cell.flip.mean, *cell.flip.se, *cell.flip_limit);

  const qflip::Mdp walk = qflip::load_environment({.name = "walk5"});
  const qflip::LearnProblem problem(walk, {.algorithm = qflip::Algorithm::td, .agents = 64, .episodes = 500});
  const double rmse = qflip::Learning(problem, machine.executor()).run().front().points.back().rmse.mean;
  std::printf("TD(0) on walk5: RMSE %.4f\n", rmse);

  return std::abs(cell.flip.mean - *cell.flip_limit) < 0.02 && rmse < 0.1 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
