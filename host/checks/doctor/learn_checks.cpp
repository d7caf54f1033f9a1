#include "host/checks/doctor/learn_checks.hpp"

#include <algorithm>
#include <map>

#include "host/checks/doctor/learn_cases.hpp"
#include "host/checks/doctor/learn_reference.hpp"

namespace qflip {
namespace {

bool agrees(double found, double expected, double tolerance) {
  return std::isnan(expected) ? std::isnan(found) : std::abs(found - expected) <= tolerance * (1 + std::abs(expected));
}

// Holds a wave's results to those of the references, which are by setting and then agent.
class WaveVerifier {
 public:
  WaveVerifier(const LearnJob& job, Wave wave) : job_(job), wave_(wave) {
    for (int k = 0; k < wave.learners(); ++k)
      references_.push_back(reference_learner(job, wave.setting_of(k), wave.agent_of(k)));
  }

  void verify_weights(const LearnerSnapshot& learner) const {
    const std::vector<double>& expected =
        references_[Int64{learner.setting} * wave_.agents + learner.agent - wave_.first_agent].weights;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      verify(agrees(learner.weights[i], expected[i], tolerance_), "setting {}, agent {}: weight {} is {}, expected {}",
             learner.setting, learner.agent, i, learner.weights[i], expected[i]);
    }
  }

  void verify_tallies(const WaveTallies& tallies) const {
    for (int k = 0; k < wave_.learners(); ++k) {
      for (const auto part : {&LearnerScore::final_rmse, &LearnerScore::mean_rmse, &LearnerScore::final_episode_cost,
                              &LearnerScore::mean_episode_cost}) {
        const double found = tallies.scores[k].*part;
        const double expected = references_[k].score.*part;
        verify(agrees(found, expected, 10 * tolerance_), "learner {} scores {}, expected {}", k, found, expected);
      }
    }
    for (int setting = 0; setting < wave_.settings; ++setting) {
      const auto second_of = [&](const auto& columns) {
        return columns[columns.size() / wave_.settings * setting + 1];
      };
      const PointTally& last = tallies.points[tallies.points.size() - wave_.settings + setting];
      verify_spread("rmse", setting, last.rmse, [](auto& own) { return own.score.final_rmse; });
      verify_spread("the mean rmse", setting, last.rmse_run, [](auto& own) { return own.score.mean_rmse; });
      verify_spread("the mean cost", setting, last.episode_cost_run,
                    [](auto& own) { return own.score.mean_episode_cost; });
      verify_spread("rmspbe", setting, last.rmspbe, [](auto& own) { return own.rmspbe; });
      verify_spread("the second weight", setting, second_of(tallies.weights), [](auto& own) { return own.weights[1]; });
      if (job_.rules.hidden > 0)
        verify_spread("the second value", setting, second_of(tallies.values), [](auto& own) { return own.values[1]; });
    }
  }

 private:
  void verify_spread(const char* name, int setting, const RunningVariance& found,
                     double (*value_of)(const ReferenceLearner&)) const {
    RunningVariance expected;
    for (int agent = 0; agent < wave_.agents; ++agent) {
      if (const double value = value_of(references_[setting * wave_.agents + agent]); !std::isnan(value))
        expected += {1, value, 0};
    }
    verify(found.count == expected.count && agrees(found.mean, expected.mean, 10 * tolerance_) &&
               agrees(found.sq_deviations, expected.sq_deviations, 10 * tolerance_),
           "{}: {} learners have mean {}, expected {} with {}", name, found.count, found.mean, expected.count,
           expected.mean);
  }

  const LearnJob& job_;
  Wave wave_;
  double tolerance_ = job_.rules.precision == Precision::mixed ? 1e-5 : 1e-8;
  std::vector<ReferenceLearner> references_;
};

Check check_of_cases(std::string name, std::vector<LearnCase> cases) {
  return {std::move(name), [cases = std::move(cases)](Device& device) {
            for (std::size_t k = 0; k < cases.size(); ++k) {
              try {
                verify_learning(device, cases[k].job());
              } catch (const std::runtime_error& error) {
                throw std::runtime_error(fmt::format("case {}, {} on {}: {}", k, rule_info(cases[k].algorithm).name,
                                                     describe(cases[k].features), error.what()));
              }
            }
          }};
}

}  // namespace

void verify_learning(Device& device, const LearnJob& job) {
  verify_each_engine(device.learn_engines, job, [&](const LearnEngineType& type) { verify_learning(type, job); });
}

void verify_learning(const LearnEngineType& type, const LearnJob& job) {
  const Wave wave{0, static_cast<int>(job.settings.size()), 4, static_cast<int>(job.agents)};
  const WaveVerifier verifier(job, wave);
  WaveObserver observer;
  observer.watched_agents = [&](int point) { return point + 1 == std::ssize(job.points) ? INT64_MAX : 0; };
  std::map<std::pair<int, Int64>, std::vector<double>> unjudged;  // weights, by setting and agent
  observer.watch = [&](int, const std::vector<LearnerSnapshot>& learners) {
    for (const LearnerSnapshot& learner : learners) {
      verifier.verify_weights(learner);
      unjudged[{learner.setting, learner.agent}] = learner.weights;
    }
  };
  observer.judged_agents = observer.watched_agents;
  observer.judge = [&](const std::vector<GreedyPolicy>& policies) {
    for (const GreedyPolicy& policy : policies) {
      const auto learner = unjudged.extract({policy.setting, policy.agent});
      const double expected = learner ? reference_greedy_value(job, learner.mapped()) : NAN;
      verify(agrees(policy.outcome.value, expected, 1e-8), "agent {}: its greedy policy has value {}, expected {}",
             policy.agent, policy.outcome.value, expected);
    }
  };
  // A smaller wave goes first, so that whatever it leaves behind would show.
  const auto engine = type.open(job, {wave.settings, wave.agents});
  engine->run({0, 1, 0, 1}, {});
  verifier.verify_tallies(engine->run(wave, observer));
  verify(unjudged.empty() || !engine->evaluates_greedy(), "{} greedy policies were left out", unjudged.size());
}

std::vector<Check> learn_checks(bool thorough) {
  std::vector<Check> checks;
  for (const RuleInfo& rule : all_rules)
    checks.push_back(check_of_cases(fmt::format("learning by {}", rule.name), cases_of(rule.algorithm, thorough)));
  // So small a ridge ruins the recursion at once, and it has to be started afresh.
  const LearnCase ruined{.algorithm = Algorithm::rlstd,
                         .features = {.kind = FeatureKind::dense, .columns = 5},
                         .settings = {{}},
                         .length = 150,
                         .ridge = 1e-14};
  checks.push_back(check_of_cases("recursive LSTD's refresh", {ruined}));
  checks.push_back(check_of_cases("long episodes and many weights", long_learning_cases(thorough)));
  checks.push_back(check_of_cases("learners at the engines' limits", cases_at_engine_limits()));
  return checks;
}

void try_learn_engine(const LearnEngineType& type, const LearnJob& job) {
  const LearnJob small = small_case_like(job).job();
  if (type.suits(small)) verify_learning(type, small);
}

}  // namespace qflip
