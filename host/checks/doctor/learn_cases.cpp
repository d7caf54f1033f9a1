#include "host/checks/doctor/learn_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "kernels/learn/precision.hpp"
#include "kernels/learn/world.hpp"

namespace qflip {
namespace {

// Random costs and features leave no ties that rounding could break differently.
class CaseMaker {
 public:
  explicit CaseMaker(const LearnCase& asked) : asked_(asked), rule_(rule_info(asked.algorithm)) {}

  LearnJob make() {
    job_ = {.algorithm = asked_.algorithm, .rules = asked_.rules, .settings = asked_.settings, .agents = asked_.agents};
    job_.points = {0, asked_.length / 3, asked_.length - 1, asked_.length};
    keep_to_traits();
    add_dynamics();
    add_features();
    add_measures();
    if (rule_.has(Trait::controls) && asked_.most_actions <= 64) add_policy_dynamics();
    job_.rules.counts_visits =
        job_.features.kind == FeatureKind::tabular &&
        (job_.rules.counts_visits || std::ranges::any_of(job_.settings, &LearnerSetting::alpha_decay));
    return job_;
  }

 private:
  Uint32 word() { return stream_[drawn_++][0]; }
  double fraction() { return word() * 0x1p-32; }
  int any_state() { return pick_below(asked_.states, word()); }

  void keep_to_traits() {
    LearnerRules& rules = job_.rules;
    rules.average = rules.average && rule_.has(Trait::average);
    if (rule_.has(Trait::needs_ends)) rules.max_episode_steps = INT64_MAX;
    if (rules.iid) rules.max_episode_steps = 1;
    if (!rule_.has(Trait::target_period)) rules.target_period = 0;
    if (rule_.has(Trait::batch)) {
      rules.replay_size = 24;
      rules.batch_period = divide_up<Int64>(asked_.length, 4);
      rules.batch_iterations = 3;
    }
    for (LearnerSetting& setting : job_.settings) {
      if (!rule_.has(Trait::lambda)) setting.lambda = 0;
      if (asked_.features.ones > 3) setting.alpha *= 3.0 / asked_.features.ones;
      if (rules.hidden > 0) setting.alpha /= 1 + rules.hidden / 8.0;
    }
  }

  int add_row(std::initializer_list<AliasSlot> slots, Outcomes row = {}) {
    Dynamics& dynamics = job_.dynamics;
    row.first_slot = static_cast<int>(dynamics.slots.size());
    row.slots = static_cast<int>(slots.size());
    dynamics.slots.insert(dynamics.slots.end(), slots);
    dynamics.rows.push_back(row);
    return static_cast<int>(dynamics.rows.size()) - 1;
  }

  AliasSlot random_slot() { return {word(), {any_state(), any_state()}, {fraction(), fraction()}}; }

  // There is a row for each pair. Evaluation on the policy takes the first of them for its states.
  void add_dynamics() {
    Dynamics& dynamics = job_.dynamics;
    const int states = asked_.states;
    dynamics = {.states = states,
                .starts = {0, 3},
                .most_actions = asked_.most_actions,
                .skips_actions = asked_.skips_actions,
                .first_pair = {0}};
    for (int state = 0; state < states; ++state) {
      const int actions = larger(1, asked_.most_actions - state % 3);
      for (int action = 0; action < actions; ++action) {
        dynamics.action.push_back(action + (asked_.skips_actions ? asked_.most_actions - actions : 0));
        const AliasSlot ending{static_cast<Uint32>(asked_.ending * 0x1p33),
                               {states, state % 4 == 0 && !asked_.uneven_starts ? states + 1 : any_state()},
                               {fraction(), fraction()}};
        const AliasSlot other = random_slot();
        add_row({ending, other}, {state % 2 == 0 ? 1U << 30 : 0, any_state(), fraction()});
      }
      dynamics.first_pair.push_back(static_cast<int>(dynamics.action.size()));
    }
    dynamics.iid_row = add_row({random_slot(), random_slot(), random_slot(), random_slot()});
    if (asked_.uneven_starts) dynamics.start_row = add_row({random_slot(), random_slot()});
    if (!asked_.off_policy || !rule_.has(Trait::behaviour)) return;
    dynamics.behaviour_row = static_cast<int>(dynamics.rows.size());
    for (int state = 0; state < states; ++state) {
      const std::array pairs = {dynamics.first_pair[state], dynamics.first_pair[state + 1] - 1};
      add_row({{3U << 30, pairs, state % 4 == 1 ? std::array{4.0 / 3, 0.0} : std::array{0.6, 2.2}}});
    }
  }

  void add_features() {
    const FeatureShape& shape = asked_.features;
    FeatureTable& features = job_.features;
    const bool controls = rule_.has(Trait::controls);
    const bool by_pair = controls && (shape.pairs || shape.kind == FeatureKind::tabular);
    features = {.kind = shape.kind,
                .rows = by_pair ? job_.dynamics.first_pair.back() : asked_.states,
                .columns = shape.columns,
                .copies = controls && !by_pair ? asked_.most_actions : 0};
    if (shape.kind == FeatureKind::tabular) features.columns = features.rows;
    for (int row = 0; row < features.rows && shape.kind == FeatureKind::dense; ++row) {
      for (int j = 0; j < features.stride(); ++j)
        features.values.push_back(j < features.columns ? (3 * fraction() - 1) / std::sqrt(features.columns) : 0);
    }
    for (int row = 0; row < features.rows && shape.kind == FeatureKind::sparse; ++row) {
      const int part = features.columns / larger(shape.ones, 3);
      for (int k = 0; k < (shape.ones > 0 ? shape.ones : 2 + row % 2); ++k) {
        features.column.push_back(k * part + pick_below(part, word()));
        features.values.push_back(shape.ones > 0 ? 1 : 0.2 + fraction() / 2);
      }
      features.first_entry.push_back(static_cast<int>(features.column.size()));
    }
    if (rule_.has(Trait::least_squares)) job_.ridge.assign(features.columns, asked_.ridge);
    if (!asked_.has_first_weights || job_.rules.hidden > 0 || (rule_.has(Trait::least_squares) && !controls)) return;
    for (int i = 0; i < features.blocks() * features.stride(); ++i)
      job_.first_weights.push_back(i % features.stride() < features.columns ? fraction() : 0);
  }

  void add_measures() {
    const FeatureTable& features = job_.features;
    for (int state = 0; state < asked_.states; ++state) job_.true_values.push_back(fraction());
    for (int k = 0; k < 7; ++k) job_.probes.push_back({{any_state(), k % features.blocks()}, fraction(), fraction()});
    job_.sq_error_floor = 0.01;
    job_.divergence_limit = 1e15;
    if (rule_.has(Trait::controls) || job_.rules.hidden > 0) return;
    BellmanError& form = job_.bellman_error;
    form.agents = 5;
    for (int row = 0; row < 3; ++row) {
      for (int j = 0; j < features.columns; j += 1 + row) {
        form.column.push_back(j);
        form.values.push_back(fraction());
      }
      form.first_entry.push_back(static_cast<int>(form.column.size()));
      form.target.push_back(fraction());
    }
  }

  // They need not be the dynamics that the learners meet. Some outcomes end the episode, and some restart it.
  void add_policy_dynamics() {
    FitDynamics& dynamics = job_.policy_dynamics;
    dynamics = {.gamma = 0.9, .starts = {0, 3}, .start_probabilities = {0.25, 0.75}, .first_outcome = {0}};
    for (int pair = 0; pair < job_.dynamics.first_pair.back(); ++pair) {
      const double chance = fraction();
      dynamics.outcomes.push_back({chance, any_state()});
      dynamics.outcomes.push_back({1 - chance, pick_below(asked_.states + 2, word())});
      dynamics.first_outcome.push_back(2 * pair + 2);
      dynamics.costs.push_back(fraction());
    }
  }

  const LearnCase& asked_;
  const RuleInfo& rule_;
  RandomStream stream_{2, Purpose::q_values, 0};
  Uint64 drawn_ = 0;
  LearnJob job_;
};

// One for each group of options that the rule takes. The first has none.
std::vector<LearnCase> variants_of(const RuleInfo& rule) {
  std::vector<LearnCase> variants;
  const auto add = [&](bool applies, auto change) {
    if (applies) change(variants.emplace_back(LearnCase{.algorithm = rule.algorithm}));
  };
  const auto by_episodes = [](LearnCase& own) {
    own.rules.counts_steps = false;
    own.rules.max_episode_steps = 8;
    own.length = 6;
  };
  const auto with_traces = [](LearnCase& own, double decay) {
    own.settings = {{0.05, 0.5, decay, 2, 3}, {0.02, 0.5, decay, 0.5, 3}, {0.02, 1, decay, 1, 12}};
  };
  add(true, [](LearnCase&) {});
  add(true, [&](LearnCase& own) {
    by_episodes(own);
    with_traces(own, 0);
    own.has_first_weights = true;
  });
  add(rule.has(Trait::step_size), [&](LearnCase& own) {
    own.settings = {{0.1, 0, 5}, {0.03, 0, 5}, {0.05, 0.8, 20, 3, 2}};
    own.uneven_starts = true;
  });
  add(rule.has(Trait::step_size), [&](LearnCase& own) {
    by_episodes(own);
    with_traces(own, 2);
    own.rules.decays_by_episode = own.rules.average = own.off_policy = own.has_first_weights = own.skips_actions = true;
  });
  add(rule.has(Trait::behaviour), [&](LearnCase& own) {
    with_traces(own, 0);
    own.off_policy = true;
  });
  add(rule.has(Trait::iid), [](LearnCase& own) { own.rules.iid = own.off_policy = true; });
  add(rule.has(Trait::controls), [](LearnCase& own) {
    own.settings = {{0.1, 0.7}};
    own.rules.boltzmann = true;
    own.rules.start_temperature = 2;
    own.rules.end_temperature = 0.1;
    own.rules.temperature_decay = 0.8;
    own.most_actions = is_least_squares(own.algorithm) ? 3 : 18;
  });
  const auto with_replay = [](LearnCase& own) {
    own.settings.resize(1);
    own.rules.replay = 5;
    own.rules.replay_size = 16;
  };
  add(rule.has(Trait::replay), [&](LearnCase& own) {
    with_replay(own);
    own.off_policy = true;
  });
  add(rule.has(Trait::network), [](LearnCase& own) {
    own.settings = {{0.1}, {0.05, 0.7}};
    own.rules.hidden = 5;
    own.rules.average = own.off_policy = true;
  });
  add(rule.has(Trait::network) && rule.has(Trait::replay), [&](LearnCase& own) {
    with_replay(own);
    own.rules.replay = 2;
    own.rules.hidden = 33;
    own.rules.target_period = 7;
  });
  return variants;
}

}  // namespace

LearnJob LearnCase::job() const { return CaseMaker(*this).make(); }

std::string describe(const FeatureShape& features) {
  if (features.kind == FeatureKind::tabular) return "a table";
  const char* kind = features.kind == FeatureKind::dense ? "dense" : features.ones > 0 ? "binary" : "sparse";
  return fmt::format("{} {} features{}", features.columns, kind, features.pairs ? " of pairs" : "");
}

LearnCase small_case_like(const LearnJob& job) {
  const bool ones = std::ranges::all_of(job.features.values, [](double x) { return x == 1; });
  LearnCase small{.algorithm = job.algorithm,
                  .features = {.kind = job.features.kind, .ones = ones ? 3 : 0, .pairs = job.features.copies == 0},
                  .rules = job.rules,
                  .settings = {},
                  .agents = 3,
                  .length = job.rules.counts_steps ? 40 : 6,
                  .most_actions = std::clamp(job.dynamics.most_actions, 2, is_least_squares(job.algorithm) ? 4 : 40),
                  .off_policy = job.dynamics.behaviour_row >= 0,
                  .uneven_starts = job.dynamics.start_row >= 0,
                  .skips_actions = job.dynamics.skips_actions,
                  .has_first_weights = !job.first_weights.empty()};
  // Sizes shrink until the short run meets them. Other numbers are ones at which rounding stays small.
  LearnerRules& rules = small.rules;
  rules.seed = 0;
  rules.gamma = 0.9;
  rules.epsilon = 0.3;
  rules.start_temperature = 2;
  rules.end_temperature = 0.1;
  rules.temperature_decay = 0.8;
  rules.input_scale = 1;
  if (rules.max_episode_steps != INT64_MAX) rules.max_episode_steps = 8;
  rules.replay = smaller(rules.replay, 5);
  rules.replay_size = smaller(rules.replay_size, 16);
  rules.target_period = smaller<Int64>(rules.target_period, 7);
  rules.hidden = smaller(rules.hidden, 4);
  // A GPU's kernels are compiled for each precision, and for several widths of dense features.
  rules.precision = may_use_floats(job) ? Precision::mixed : Precision::float64;
  if (job.features.kind == FeatureKind::dense && rules.hidden == 0 && !is_least_squares(job.algorithm))
    small.features.columns = std::clamp(job.features.columns, 9, 520);
  std::set<std::pair<bool, bool>> kinds;
  for (const LearnerSetting& setting : job.settings) kinds.insert({setting.lambda > 0, setting.alpha_decay > 0});
  for (const auto& [traces, decays] : kinds) {
    for (const double alpha : {0.05, 0.02}) small.settings.push_back({alpha, traces ? 0.7 : 0, decays ? 5.0 : 0, 2, 3});
  }
  return small;
}

std::vector<LearnCase> long_learning_cases(bool thorough) {
  const FeatureShape table;
  const FeatureShape tiles{.kind = FeatureKind::sparse, .columns = 150, .ones = 3};
  const FeatureShape dense{.kind = FeatureKind::dense, .columns = 90};
  std::vector<LearnCase> cases;
  const auto add = [&](Algorithm algorithm, FeatureShape features, double lambda, Int64 length) -> LearnCase& {
    return cases.emplace_back(LearnCase{.algorithm = algorithm,
                                        .features = features,
                                        .settings = {{0.05, lambda}},
                                        .agents = 1,
                                        .length = length,
                                        .states = 300,
                                        .ending = 1e-4});
  };
  add(Algorithm::td, table, 0.2, 150);
  add(Algorithm::td, tiles, 0.5, 300);
  add(Algorithm::td, tiles, 0.2, 100).rules.hidden = 2;
  add(Algorithm::etd, tiles, 0.9, 300).off_policy = true;
  add(Algorithm::tdc, tiles, 0.7, 200).off_policy = true;
  add(Algorithm::td, table, 0, 200).settings = {{0.1, 0.7, 2}};
  cases.back().states = 11;
  add(Algorithm::true_online, tiles, 0.3, 70);
  add(Algorithm::lambda_return, table, 0.6, 150).ending = 0.1;
  add(Algorithm::mc, tiles, 0, 200).ending = 0.003;
  add(Algorithm::tdrc, tiles, 0.3, 200).settings = {{0.01, 0.3, 0, 100}, {0.01, 0.3, 0, 90}};
  cases.back().features.ones = 0;
  if (!thorough) return cases;
  add(Algorithm::sarsa, {.kind = FeatureKind::dense, .columns = 3300}, 0.5, 60).states = 11;
  add(Algorithm::lstd, dense, 0, 2000).states = 150;
  for (const FeatureShape& features : {table, tiles, dense}) {
    LearnCase& many = add(Algorithm::td, features, 0, 40);
    for (int k = 1; k < 14; ++k) many.settings.push_back({0.01 * k});
  }
  return cases;
}

std::vector<LearnCase> cases_at_engine_limits() {
  using enum Algorithm;
  std::vector<LearnCase> cases;
  const auto add = [&](Algorithm algorithm, FeatureShape features, double lambda = 0) -> LearnCase& {
    return cases.emplace_back(
        LearnCase{.algorithm = algorithm, .features = features, .settings = {{0.03, lambda, 20}}, .length = 40});
  };
  for (const int beyond : {0, 1}) {
    add(q, {}).most_actions = 12 + beyond;
    add(sarsa, {}).most_actions = 32 + beyond;
    add(sarsa, {.kind = FeatureKind::dense, .pairs = true}, 0.5).most_actions = 32 + beyond;
    add(expected_sarsa, {}).most_actions = 64 + beyond;
    for (const int columns : {32, 128, 512}) {
      for (const double lambda : {0.0, 0.5}) add(td, {.kind = FeatureKind::dense, .columns = columns + beyond}, lambda);
    }
    for (const int entries : {8, 32})
      add(td, {.kind = FeatureKind::sparse, .columns = 100, .ones = entries + beyond}, 0.5);
    add(td, {.kind = FeatureKind::dense, .columns = 248 + beyond}).rules.hidden = 32;
  }
  for (LearnCase mixed : std::vector(cases)) {
    mixed.rules.precision = Precision::mixed;
    cases.push_back(mixed);
  }
  return cases;
}

std::vector<LearnCase> cases_of(Algorithm algorithm, bool thorough) {
  const RuleInfo& rule = rule_info(algorithm);
  std::vector<LearnCase> cases;
  std::vector<LearnCase> variants = variants_of(rule);
  for (std::size_t k = 0; k < variants.size(); ++k) {
    LearnCase& variant = variants[k];
    std::vector<FeatureShape> shapes = {{.kind = FeatureKind::sparse},
                                        {.kind = FeatureKind::dense, .columns = 5},
                                        {.kind = FeatureKind::sparse, .ones = 3}};
    if (variant.rules.hidden == 0 && !rule.has(Trait::least_squares)) shapes.push_back({.kind = FeatureKind::tabular});
    if (rule.has(Trait::controls)) {
      shapes.push_back({.kind = FeatureKind::dense, .columns = 17, .pairs = true});
      shapes.push_back({.kind = FeatureKind::sparse, .pairs = true});
    }
    if (thorough) shapes.push_back({.kind = FeatureKind::sparse, .columns = 24, .ones = 8});
    if (thorough) variant.length *= 2;
    if (thorough && k == 0 && !rule.has(Trait::batch)) variant.agents = 33;  // more than a warp
    for (std::size_t s = 0; s < shapes.size(); ++s) {
      variant.features = shapes[s];
      if (thorough || (s + k) % 2 == 0) cases.push_back(variant);
    }
  }
  return cases;
}

}  // namespace qflip
