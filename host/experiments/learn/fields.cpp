#include "host/experiments/learn/fields.hpp"

#include "host/experiments/mdp_fields.hpp"

namespace qflip {

const std::vector<Member<LearnSettings>>& learner_members() {
  using S = LearnSettings;
  constexpr Range length = Range::counts(1, 1e12);
  static const std::vector<Member<S>> members = {
      {list_field("alpha", Range::above(0, 1e100), "Step sizes (default: one that suits the features, and decays)"),
       &S::alphas},
      {list_field("lambda", {0, 1}, "Trace decays", "0"), &S::lambdas},
      {list_field("alpha-decay", learn_limits::decay,
                  "For each TAU, multiply the step by TAU/(TAU+n); n counts a table entry's visits, or else all steps"),
       &S::alpha_decays},
      {flag_field("decay-by-episode", "For `alpha-decay`, n counts episodes"), &S::decay_by_episode},
      {flag_field("average", "Report the mean of the iterates (Polyak-Ruppert)"), &S::average},
      {number_field("epsilon", "E", {0, 1}, "The share of random actions (default: 0 for evaluation, 0.1 for control)"),
       &S::epsilon},
      choice_field("explore", {"epsilon", "boltzmann"}, "How a learner of control explores", "epsilon"),
      list_field("temperature", {0, 1e100}, "For boltzmann, START,END,DECAY: END + (START-END)*DECAY^episode",
                 "75,0.05,0.9996"),
      {number_field("episodes", "T", length, "Episodes for each learner (default: 1000, or 10000 steps if none ends)"),
       &S::episodes},
      {number_field("steps", "T", length, "Steps for each learner, instead of `episodes`"), &S::steps},
      {number_field("max-episode-steps", "M", length,
                    "Cut episodes here (default: only where they could go on for ever)"),
       &S::max_episode_steps}};
  return members;
}

const std::vector<Member<LearnSettings>>& learn_members() {
  using S = LearnSettings;
  static const std::vector<Member<S>> members = [] {
    const Field behaviour{.name = "behaviour",
                          .type = FieldType::input,
                          .placeholder = "NAME|FILE",
                          .help = "The policy that acts while `policy` is evaluated: optimal, random, or a file",
                          .alias = "behavior"};
    std::vector<Member<S>> all = {
        choices_field("algo", rule_names(), "The learning rules to compare", "td"),
        Field{"features", FieldType::inputs, "SPEC|FILE",
              "tabular, aggregate:d=, hat:d=, rbf:d=,width=, tile:tilings=,tiles=, poly:degree=, fourier:order=, "
              "random:d=, or a matrix. It may be repeated, and a parameter may be a list",
              "tabular"},
        coordinates_field(),
        {Field{"policy", FieldType::input, "NAME|FILE",
               "The policy to evaluate: optimal (the default), random, or a file"},
         &S::policy},
        {behaviour, &S::behaviour},
        {number_field("behaviour-epsilon", "E", {0, 1}, "The share of random actions in the behaviour"),
         &S::behaviour_epsilon},
        {number_field("agents", "A", Range::counts(1, 1e9), "Independent learners for each setting", "1024"),
         &S::agents},
        {list_field("eta", Range::above(0, 1e100), "Steps of the second weights, as multiples of `alpha` (default: 1)"),
         &S::etas},
        {list_field("n-step", Range::counts(1, 10'000), "Steps that an n-step return looks ahead (default: 4)"),
         &S::n_steps},
        {Field{"init", FieldType::input, "V|FILE", "Every first weight, or one for each feature (default: 0)"},
         &S::init},
        choice_field("sampling", {"trajectory", "iid"}, "Follow trajectories, or draw from the visit distribution",
                     "trajectory"),
        {number_field("hidden", "H", Range::counts(0, 4096),
                      "Learn a network with H hidden units on top of the features"),
         &S::hidden},
        {number_field("replay", "K", Range::counts(0, 10'000), "Also relearn K stored transitions a step"), &S::replay},
        {number_field("replay-size", "M", Range::counts(1, 1e8), "The latest transitions that are stored", "10000"),
         &S::replay_size},
        {number_field("target-period", "K", Range::counts(1, 1e12),
                      "Steps between copies to a target network (default: no such network)"),
         &S::target_period},
        {number_field("batch-size", "M", Range::counts(1, 1e8),
                      "The latest transitions that a batch rule refits (default: 100000)"),
         &S::batch_size},
        {number_field("batch-period", "K", Range::counts(1, 1e12),
                      "Episodes or steps between a batch rule's refits (default: a 25th of the run)"),
         &S::batch_period},
        {number_field("batch-iterations", "K", Range::counts(1, 10'000),
                      "The most iterations in a refit (default: 20)"),
         &S::batch_iterations},
        {number_field("ridge", "R", {1e-14, 1e14}, "Least squares starts from R times each feature's mean square",
                      "1e-8"),
         &S::ridge},
        {choice_field("error-weighting", {"visits", "uniform"}, "How states count in the reported errors", "visits"),
         &S::error_weighting},
        {choice_field("criterion", {"final", "mean"}, "Rank by the last point, or by the mean over the points",
                      "final"),
         &S::criterion},
        {choice_field("precision", {"double", "mixed"},
                      "mixed lets a GPU take its steps in float32, with compensated weights", "double"),
         &S::precision},
        {flag_field("weight-curves", "Write the mean weights at every point, beside those of the expected update"),
         &S::weight_curves},
        {number_field("points", "K", Range::counts(1, 100'000), "Points on each curve", "25"), &S::points},
        {flag_field("log-points", "Space the points evenly on a logarithmic axis"), &S::log_points},
        {number_field(
             "greedy-agents", "K", Range::counts(0, 1e9),
             "Greedy policies evaluated before the last point (default: A/64, from 8 to 256); 0 for none at all"),
         &S::greedy_agents}};
    all.insert(all.begin() + 7, learner_members().begin(), learner_members().end());
    return all;
  }();
  return members;
}

LearnSettings read_learner(const Options& options, const std::vector<Member<LearnSettings>>& members) {
  LearnSettings settings{.seed = options.seed()};
  for (const auto& member : members) member.read(options, settings);
  const bool boltzmann = options.choice<bool>("explore");
  options.allow_only_if(boltzmann, "temperature", "with `explore` boltzmann");
  if (boltzmann) {
    const std::vector<double> schedule = options.list("temperature");
    if (schedule.size() != 1 && schedule.size() != 3)
      throw InputError("`temperature`: expected START,END,DECAY, or one constant value");
    settings.temperature = schedule.size() == 1 ? std::array{schedule[0], schedule[0], 1.0}
                                                : std::array{schedule[0], schedule[1], schedule[2]};
  }
  return settings;
}

}  // namespace qflip
