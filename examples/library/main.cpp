// A sweep and a comparison of learners through the library. It exits with 1 unless they come near their exact answers.
#include <cmath>
#include <iostream>
#include <qflip.hpp>

int main() try {
  const qflip::Result flips = qflip::sweep({{"n", 100}, {"ratio", 0.3}, {"trials", 200}});
  const double gap = flips.table().numbers("flip_mean")[0] - flips.table().numbers("flip_limit")[0];

  const qflip::Result learned =
      qflip::learn({{"env", "walk5"}, {"algo", {"td", "mc"}}, {"agents", 64}, {"episodes", 500}});
  std::cout << "qflip " << qflip::version << '\n' << flips.summary << learned.summary;

  // The same sweep and TD learners, from structs.
  qflip::Machine machine("auto");
  const qflip::Sweep sweep({.sizes = {100}, .ratios = {0.3}, .trials = 200}, machine.executor());
  const bool agrees = std::abs(sweep.run().cells.front().flip.mean - flips.table().numbers("flip_mean")[0]) < 1e-5;
  const qflip::Mdp walk = qflip::load_environment({.name = "walk5"});
  const qflip::LearnProblem problem(walk, {.algorithm = qflip::Algorithm::td, .agents = 64, .episodes = 500});
  const double rmse = qflip::Learning(problem, machine.executor()).run().front().points.back().rmse.mean;

  return std::abs(gap) < 0.02 && agrees && rmse < 0.1 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
