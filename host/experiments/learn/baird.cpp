#include "host/experiments/learn/baird.hpp"

#include "host/model/features/families.hpp"

namespace qflip {

FeatureTable baird_features(Domain domain) {
  FeatureTable table = build_table(true, 7, 8, [](int state, auto emit) {
    emit(state, state < 6 ? 2 : 1);
    emit(7, state < 6 ? 1 : 2);
  });
  table.copies = domain == Domain::pairs ? 2 : 0;
  return table;
}

Policy baird_target(const Mdp& mdp) {
  return [&mdp](int state, std::vector<Choice>& choices) { choices = {{mdp.first_pair[state] + 1, 1}}; };
}

Policy baird_behaviour(const Mdp& mdp) {
  return [&mdp](int state, std::vector<Choice>& choices) {
    choices = {{mdp.first_pair[state], 6.0 / 7}, {mdp.first_pair[state] + 1, 1.0 / 7}};
  };
}

}  // namespace qflip
