#include "host/checks/doctor/learn_checks.hpp"

#include "host/checks/doctor/learn_reference.hpp"
#include "host/experiments/learn/problem.hpp"
#include "kernels/random/distributions.hpp"

namespace qflip {
namespace {

// Random costs and chances leave no ties that rounding could break differently. States offer 2 to 4 actions.
Mdp random_mdp(int states, double ending) {
  const RandomStream stream(2, Purpose::q_values, 0);
  std::vector<MdpTransition> transitions;
  for (int state = 0; state < states; ++state) {
    for (int outcome = 0; outcome < 3 * (2 + state % 3); ++outcome) {
      const RandomBlock bits = stream[transitions.size()];
      const bool ends = outcome % 3 == 0;
      transitions.push_back({state, outcome / 3, static_cast<int>(bits[0] % states),
                             ends ? ending : uniform_float(bits[1]), uniform_float(bits[2]), ends});
    }
  }
  Mdp mdp = assemble_mdp(transitions, false);
  mdp.gamma = 0.9;
  mdp.starts = {0, 3};
  return mdp;
}

void verify_case(Device& device, LearnSettings settings, const std::string& features, int states = 11,
                 double ending = 0.1) {
  settings.features = parse_feature_spec(features);
  settings.points = 3;
  if (settings.ridge == LearnSettings().ridge) settings.ridge = 1e-3;
  const Mdp mdp = random_mdp(states, ending);
  try {
    verify_learning(device, LearnProblem(mdp, settings).job);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{} with {}: {}", rule_info(settings.algorithm).name, features, error.what()));
  }
}

}  // namespace

void verify_learning(Device& device, const LearnJob& job) {
  verify_each_engine(device.learn_engines, job, [&](const LearnEngineType& type) { verify_learning(type, job); });
}

void verify_learning(const LearnEngineType& type, const LearnJob& job) {
  const int settings = static_cast<int>(job.settings.size());
  const Wave wave{0, settings, 4, static_cast<int>(job.agents)};
  std::vector<RunningVariance> errors(settings);
  std::vector<RunningVariance> second_weights(settings);
  WaveObserver observer;
  observer.watched_agents = [&](int point) { return point + 1 == std::ssize(job.points) ? INT64_MAX : 0; };
  const auto verify_learner = [&](const LearnerSnapshot& learner) {
    const ReferenceLearner reference = reference_learner(job, learner.setting, learner.agent);
    for (std::size_t i = 0; i < reference.weights.size(); ++i) {
      verify(std::abs(learner.weights[i] - reference.weights[i]) <= 1e-8 * (1 + std::abs(reference.weights[i])),
             "agent {}: weight {} is {}, expected {}", learner.agent, i, learner.weights[i], reference.weights[i]);
    }
    errors[learner.setting] += {1, reference.rmse, 0};
    second_weights[learner.setting] += {1, reference.weights[1], 0};
  };
  observer.watch = [&](int, const std::vector<LearnerSnapshot>& learners) {
    std::ranges::for_each(learners, verify_learner);
  };
  // A smaller wave goes first, so that whatever it leaves behind would show.
  const auto engine = type.open(job, {settings, wave.agents});
  engine->run({0, 1, 0, 1}, {});
  const WaveTallies tallies = engine->run(wave, observer);
  for (int setting = 0; setting < settings; ++setting) {
    const auto verify_spread = [&](const char* name, const RunningVariance& found, const RunningVariance& expected) {
      verify(found.count == wave.agents &&
                 std::abs(found.mean - expected.mean) <= 1e-7 * (1 + std::abs(expected.mean)) &&
                 std::abs(found.sq_deviations - expected.sq_deviations) <= 1e-7 * (1 + expected.sq_deviations),
             "{}: {} learners have mean {}, expected {} with {}", name, found.count, found.mean, wave.agents,
             expected.mean);
    };
    verify_spread("rmse", tallies.points[tallies.points.size() - settings + setting].rmse, errors[setting]);
    verify_spread("the second weight", tallies.weights[tallies.weights.size() / settings * setting + 1],
                  second_weights[setting]);
  }
}

std::vector<Check> learn_checks(bool thorough) {
  std::vector<Check> checks;
  static constexpr std::array families = {"tabular", "hat:d=4", "rbf:d=9,width=1", "tile:tilings=9,tiles=3",
                                          "random:d=5"};
  const Int64 agents = thorough ? 35 : 2;
  const auto add = [&](const char* name, const std::vector<LearnSettings>& cases) {
    checks.push_back({name, [=](Device& device) {
                        for (LearnSettings settings : cases) {
                          settings.agents = agents;
                          if (!settings.episodes) settings.steps = thorough ? 200 : 30;
                          for (const char* features : std::span(families).first(thorough ? 5 : 3))
                            verify_case(device, settings, features);
                        }
                      }});
  };
  using enum Algorithm;
  add("gradient evaluation", {{.algorithm = true_value, .policy = "random"},
                              {.algorithm = mc, .average = true, .episodes = 5},
                              {.algorithm = mc, .iid = true},
                              {.algorithm = residual, .epsilon = 0.3},
                              {.algorithm = td, .policy = "random", .episodes = 9},
                              {.algorithm = td, .alphas = {0.02}, .lambdas = {0.3, 1}},
                              {.algorithm = td,
                               .alphas = {0.02, 0.1},
                               .lambdas = {0, 0.8},
                               .alpha_decay = 30,
                               .average = true,
                               .max_episode_steps = 7},
                              {.algorithm = td, .iid = true, .replay = 5, .replay_size = 16}});
  add("value networks",
      {{.algorithm = td, .lambdas = {0, 0.7}, .average = true, .hidden = 5}, {.algorithm = mc, .hidden = 33}});
  add("LSTD", {{.algorithm = lstd, .policy = "random", .lambdas = {0, 0.6}},
               {.algorithm = rlstd, .policy = "random", .lambdas = {0, 0.6}}});
  // So small a ridge ruins the recursion at once, and it has to be started afresh.
  checks.push_back({"recursive LSTD's refresh", [](Device& device) {
                      for (const char* features : {"hat:d=4", "random:d=5"})
                        verify_case(device,
                                    {.algorithm = rlstd, .policy = "random", .ridge = 1e-14, .agents = 3, .steps = 150},
                                    features);
                    }});
  add("control", {{.algorithm = q, .epsilon = 0.3, .episodes = 5, .max_episode_steps = 20},
                  {.algorithm = q, .temperature = std::array{2.0, 0.1, 0.8}},
                  {.algorithm = sarsa, .lambdas = {0, 0.9}, .max_episode_steps = 9},
                  {.algorithm = sarsa},
                  {.algorithm = sarsa, .alphas = {0.02, 0.05}, .episodes = 7, .max_episode_steps = 5},
                  {.algorithm = sarsa, .alphas = {0.05}, .alpha_decay = 2, .decay_by_episode = true, .episodes = 7},
                  {.algorithm = residual_q, .alphas = {0.1}}});
  checks.push_back(
      {"long episodes and many weights", [thorough](Device& device) {
         verify_case(device, {.lambdas = {0.2}, .agents = 2, .steps = 150}, "tabular", 300, 1e-4);
         verify_case(device, {.lambdas = {0.2}, .hidden = 2, .agents = 1, .steps = 100}, "tabular", 300, 1e-4);
         verify_case(device, {.lambdas = {0.5}, .agents = 2, .steps = 300}, "tile:tilings=2,tiles=70", 300, 1e-4);
         verify_case(device, {.algorithm = mc, .agents = 2, .steps = 200}, "hat:d=4", 11, 0.003);
         if (!thorough) return;
         verify_case(device, {.algorithm = sarsa, .lambdas = {0.5}, .agents = 3, .steps = 60}, "random:d=3300");
         verify_case(device, {.algorithm = lstd, .policy = "random", .agents = 3, .steps = 2000}, "random:d=90", 150);
       }});
  return checks;
}

void try_learn_engine(const LearnEngineType& type, const LearnJob& job) {
  const Mdp mdp = random_mdp(11, 0.1);
  const std::string features = std::array{"tabular", "hat:d=4", "rbf:d=9,width=1"}[static_cast<int>(job.features.kind)];
  const LearnProblem problem(mdp, {.algorithm = job.algorithm,
                                   .features = parse_feature_spec(features),
                                   .hidden = std::min(job.rules.hidden, 4),
                                   .ridge = 1e-3,
                                   .agents = 3,
                                   .steps = 40,
                                   .points = 3});
  if (type.suits(problem.job)) verify_learning(type, problem.job);
}

}  // namespace qflip
