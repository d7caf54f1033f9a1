#include "kernels/cpu/learners/tiles.hpp"

#include "kernels/cpu/loop_launcher.hpp"
#include "kernels/learn/advance.hpp"
#include "kernels/learn/layout.hpp"

namespace qflip::cpu {
namespace {

bool descends_linearly(const LearnJob& job) {
  return has_trait(job.algorithm, Trait::step_size) && job.rules.hidden == 0;
}

}  // namespace

bool has_usual_tilings(const LearnJob& job) {
  return descends_linearly(job) && ones_in_each_row(job.features) == usual_tilings;
}

bool advance_on_tiles(const LearnJob& job, const LearnView& view, Stretch stretch) {
  if (!descends_linearly(job) || view.features.ones != usual_tilings) return false;
  with_rule(job.algorithm, [&]<Algorithm A>(AlgorithmConstant<A>) {
    LoopLauncher launcher;
    if constexpr (rule_has<A, Trait::step_size>) launch_rule<A>(launcher, view, TileModel(view.features), stretch);
  });
  return true;
}

}  // namespace qflip::cpu
